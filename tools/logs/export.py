"""Exporting a log to CSV or NPZ, a block at a time."""

import csv
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tools.logs.arrays import Arrays, event_blocks, fix_blocks, read_blocks
from tools.logs.reader import Log

TABLES: dict[str, Callable[[Log], Iterable[Arrays]]] = {
    "ticks": lambda log: (block.signals for block in read_blocks(log)),
    "events": event_blocks,
    "fixes": fix_blocks,
}
VECTORS = ("gyro_rad_s", "acceleration_m_s2")
FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass
class _Spool:
    """A table in a temporary file. Both formats need the columns first, and a gait may add one late."""

    file: IO[bytes]
    rows: int = 0
    samples: Arrays = field(default_factory=dict)  # an empty array of each column's type and width
    places: list[dict[str, int]] = field(default_factory=list)  # of each column of each block

    def add(self, block: Arrays) -> None:
        self.rows += len(block["time_s"])
        self.places.append({})
        for name, values in block.items():
            self.samples[name] = np.concatenate([self.samples.get(name, values[:0]), values[:0]])
            self.places[-1][name] = self.file.tell()
            np.save(self.file, values)

    def read(self, places: dict[str, int], name: str) -> NDArray[Any]:
        if name not in places:
            return np.full(len(self.read(places, "time_s")), np.nan)
        self.file.seek(places[name])
        values: NDArray[Any] = np.load(self.file)
        return values


def export_csv(log: Log, path: Path, table: str) -> int:
    """Write one table, and return its number of rows."""
    with _spooled(log, table, path) as spool, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        names = [heading for name, sample in spool.samples.items() for heading in headings(name, sample)]
        writer.writerow(names or ["time_s"])
        for places in spool.places:
            columns = (spool.read(places, name) for name in spool.samples)
            cells = [_cells(one) for values in columns for one in values.reshape(len(values), -1).T]
            writer.writerows(zip(*cells, strict=True))
        return spool.rows


def export_npz(log: Log, path: Path) -> int:
    """Write every table, and return the number of ticks."""
    rows = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for table in TABLES:
            with _spooled(log, table, path) as spool:
                rows[table] = spool.rows
                for name in spool.samples:
                    key = name if table == "ticks" else f"{table}.{name}"
                    with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                        _write_array(member, spool, name)
    return rows["ticks"]


def headings(name: str, values: NDArray[Any]) -> list[str]:
    """A name for each column of a signal: joints count from 1 at the head."""
    if values.ndim == 1:
        return [name]
    parts = "xyz" if name in VECTORS else range(1, values.shape[1] + 1)
    return [f"{name}.{part}" for part in parts]


def as_text(text: str) -> str:
    """Users' text, such that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r")) else text


@contextmanager
def _spooled(log: Log, table: str, beside: Path) -> Iterator[_Spool]:
    # Beside the output where it can be, since /tmp is memory on many machines.
    with tempfile.TemporaryFile(
        dir=None if beside.exists() and not beside.is_file() else beside.parent
    ) as file:
        spool = _Spool(file)
        for block in TABLES[table](log):
            spool.add(block)
        yield spool


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind == "U":
        return [as_text(text) for text in values.tolist()]
    known = np.isfinite(values)
    whole = bool(np.all((values[known] % 1 == 0) & (np.abs(values[known]) < 2**53)))
    cells = (np.where(known, values, 0).astype(np.int64) if whole else values).astype(object)
    cells[~known] = ""
    return list(cells)


def _write_array(member: IO[bytes], spool: _Spool, name: str) -> None:
    sample = spool.samples[name]
    header = {"descr": sample.dtype.str, "fortran_order": False, "shape": (spool.rows, *sample.shape[1:])}
    np.lib.format.write_array_header_1_0(member, header)
    for places in spool.places:
        member.write(spool.read(places, name).astype(sample.dtype).tobytes())
