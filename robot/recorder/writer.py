"""Writing one log file. Free of numpy, since the recorder runs beside the loop."""

import platform
import zlib
from importlib.metadata import version
from typing import IO

import msgspec
from mcap.writer import Writer

from robot.core.records import Record, Snapshot, Tick
from robot.link.messages import Event
from robot.recorder import layout
from robot.recorder.schemas import viewer_schema
from robot.recorder.witness import Witness
from robot.settings.configuration import Configuration

CHUNK_S = 1.0  # a cut costs the chunk that it falls in, so none spans more than this
MOST_LABELS = 20
MOST_SIGNALS = 200  # in the schema; each that appears late costs another copy of it


class _Labelled(msgspec.Struct):
    label: str = ""


class _Signalling(msgspec.Struct):
    """Any level of a tick on the way to its signals, so that the rest need not be decoded."""

    outputs: "_Signalling | None" = None
    aims: "_Signalling | None" = None
    signals: dict[str, msgspec.Raw] = {}


def platform_in_use() -> dict[str, str]:
    """What decides the last bit of a sum, and so whether a replay can be exact."""
    return {
        "python": platform.python_version(),
        "numpy": version("numpy"),
        "machine": platform.machine(),
        "host": f"{zlib.crc32(platform.node().encode()):08x}",  # logs get shared, so not the name itself
    }


def describe(configuration: Configuration, simulated: bool) -> layout.Context:
    """The context of a log that is recorded here and now."""
    return layout.Context(
        software={"snakebot": version("snakebot"), **platform_in_use()},
        settings=msgspec.to_builtins(configuration.settings),
        calibration=msgspec.to_builtins(configuration.calibration),
        sim=msgspec.to_builtins(configuration.sim) if simulated else None,
    )


class TopicWriter:
    """Puts JSON messages on the topics of an MCAP stream."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._mcap = Writer(stream)
        self._mcap.start(library=layout.LIBRARY)
        self._channels: dict[str, int] = {}
        self._chunk_began_s: float | None = None
        self._labels: dict[str, None] = {}
        self._signals: list[str] = []

    def add(self, topic: str, time_s: float, data: bytes) -> None:
        if self._chunk_began_s is not None and time_s - self._chunk_began_s >= CHUNK_S:
            self.flush()
        if self._chunk_began_s is None:
            self._chunk_began_s = time_s
        if not self._channels:
            # All in the first chunk, so that damage to a later one cannot take a topic with it.
            for each in layout.TOPICS:
                self._register(each)
        if topic == layout.TICK:
            self._name_signals(data)
        time_ns = max(0, round(time_s * 1e9))
        self._mcap.add_message(self._channels[topic], time_ns, data, time_ns)
        if topic == layout.CONTEXT:
            self.flush()
        elif topic == layout.COMMAND and len(self._labels) < MOST_LABELS:
            self._labels[msgspec.json.decode(data, type=_Labelled).label] = None

    def flush(self) -> None:
        self._mcap.flush()  # type: ignore[no-untyped-call]
        self._chunk_began_s = None

    def finish(self) -> None:
        """Write the index. The stream is left open."""
        if labels := [label for label in self._labels if label]:
            self.flush()
            self._mcap.add_metadata(layout.LABELS, {str(at): label for at, label in enumerate(labels)})
        self._mcap.finish()  # type: ignore[no-untyped-call]

    def _register(self, topic: str, signals: tuple[str, ...] = ()) -> None:
        name = "snakebot." + topic[1:].title().replace("_", "")
        schema = self._mcap.register_schema(name, "jsonschema", viewer_schema(layout.TOPICS[topic], signals))
        self._channels[topic] = self._mcap.register_channel(topic, "json", schema)

    def _name_signals(self, tick: bytes) -> None:
        """A schema cannot be changed, so the ticks move to a new channel, whose schema has every name so far."""
        try:
            outputs = msgspec.json.decode(tick, type=_Signalling).outputs
        except (ValueError, RecursionError, msgspec.DecodeError):
            return  # a repair copies even the ticks that it cannot read
        names = outputs.aims.signals if outputs and outputs.aims else {}
        if new := [name for name in names if name not in self._signals][: MOST_SIGNALS - len(self._signals)]:
            self._signals += new
            self._register(layout.TICK, tuple(self._signals))


class RecordWriter:
    """Lays the loop's records out on topics, keeping only the snapshots that a replay needs."""

    def __init__(self, stream: IO[bytes], context: layout.Context, witness: Witness | None = None) -> None:
        self._topics = TopicWriter(stream)
        self._witness = witness
        self._unwritten_context: layout.Context | None = context
        self._next_number: int | None = None

    def write(self, record: Record) -> None:
        if isinstance(record, Tick):
            self.write_notices(record)
        self.write_bare(record)

    def write_notices(self, tick: Tick) -> None:
        """Only the tick's commands, refusals and events."""
        time_s = tick.inputs.time_s
        if self._witness:
            self._witness.follow(tick)
        for command in tick.inputs.commands:
            self._add(layout.COMMAND, time_s, command)
        for reply in tick.outputs.replies:
            if reply.refusal is not None:
                self._add(layout.REFUSAL, time_s, reply)
        for event in tick.outputs.events:
            self._add(layout.EVENT, time_s, event)

    def write_bare(self, record: Record | layout.Idle) -> None:
        """Only the record itself."""
        if isinstance(record, Tick):
            if self._witness and (truth := self._witness.truth_at(record.inputs.time_s)):
                self._add(layout.TRUTH, record.inputs.time_s, truth)
            self._add(layout.TICK, record.inputs.time_s, record)
            self._next_number = record.number + 1
        elif not isinstance(record, Snapshot):
            self._add(layout.IDLE, record.time_s, record)
        elif record.number != self._next_number:
            self._add(layout.SNAPSHOT, record.time_s, record)
            self._next_number = record.number

    def write_shutdown(self, time_s: float) -> None:
        note = Event(time_s=time_s, kind="note", text="The service ended", name=layout.SHUTDOWN)
        self._add(layout.EVENT, time_s, note)

    def flush(self) -> None:
        self._topics.flush()

    def finish(self) -> None:
        self._write_context(0.0)
        self._topics.finish()

    def _add(self, topic: str, time_s: float, message: msgspec.Struct) -> None:
        self._write_context(time_s)
        self._topics.add(topic, time_s, msgspec.json.encode(message))

    def _write_context(self, time_s: float) -> None:
        # It waits for the first record's time, or viewers would begin their time axis at boot.
        if self._unwritten_context is not None:
            self._topics.add(layout.CONTEXT, time_s, msgspec.json.encode(self._unwritten_context))
            self._unwritten_context = None
