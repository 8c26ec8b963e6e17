"""The rows of one log or of many, one log after another, each with the log and the drive that it came from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from robot.errors import InputError
from robot.text import printable
from tools.logs.arrays import Arrays, event_blocks, fix_blocks, join, read_blocks
from tools.logs.reader import Log

TABLES: dict[str, Callable[[Log], Iterable[Arrays]]] = {
    "ticks": lambda log: (block.signals for block in read_blocks(log)),
    "events": event_blocks,
    "fixes": fix_blocks,
}


class LogCollection:
    """With `labels`, only the drives that have one of them. With `named`, each row begins with its log's name."""

    def __init__(self, logs: Sequence[Log], labels: Sequence[str], *, named: bool) -> None:
        self._logs, self._labels, self._named = logs, labels, named
        self._namesakes = Counter(log.path.name for log in logs)

    def blocks(self, table: str) -> Iterator[Arrays]:
        found: set[str] = set()
        for log in self._logs:
            name = printable(log.path.name if self._namesakes[log.path.name] == 1 else str(log.path))
            drives = _drives(log) if table != "ticks" and (self._named or self._labels) else None
            found.update(drives["label"].tolist() if drives else ())
            for block in TABLES[table](log):
                if drives:
                    block |= _during(block, drives)
                if self._labels:
                    found.update(block["label"].tolist())
                    chosen = np.isin(block["label"], self._labels)
                    block = {key: values[chosen] for key, values in block.items()}
                if count := len(block["time_s"]):
                    yield {"log": np.full(count, name), **block} if self._named else block
        if missing := [label for label in self._labels if label not in found]:
            known = ", ".join(map(repr, sorted(found - {""}))) or "none"
            raise InputError(f"No drive has the label {missing[0]!r}. The labels are: {known}.")


def _drives(log: Log) -> Arrays:
    """Which drive is under way from each time on."""
    before = {"time_s": np.array([-np.inf]), "drive": np.array([0]), "label": np.array([""])}
    return join(
        [before, *({key: block.signals[key][:1].copy() for key in before} for block in read_blocks(log))]
    )


def _during(block: Arrays, drives: Arrays) -> Arrays:
    """Each row's drive and label. What ends a drive, such as a fault, comes on the tick after its last."""
    before, now = (np.searchsorted(drives["time_s"], block["time_s"], side) - 1 for side in ("left", "right"))
    rows = np.where((drives["drive"][now] == 0) | (block.get("kind") == "ended"), before, now)
    return {key: drives[key][rows] for key in ("drive", "label")}
