"""Reading a log from its start, a chunk at a time, however it was cut or damaged."""

import io
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, McapRecord, Message, Statistics
from mcap.stream_reader import MAGIC_SIZE, StreamReader, breakup_chunk

from robot.errors import InputError
from robot.recorder import layout
from robot.recorder.writer import TopicWriter

MOST_RECORD_BYTES = 64_000_000  # our own chunks stay near 1 MB
CHUNK_MARK, CHUNK_MARK_AT = b"\x04\0\0\0zstd", 37  # names a chunk's compression, this far into it
TICK_START = b'{"type":"tick"'  # tells a tick whose channel was opened in a chunk that is lost
DAMAGE = (McapError, zstandard.ZstdError, struct.error, ValueError, OverflowError, MemoryError)

_DECODERS = {topic: msgspec.json.Decoder(message_type) for topic, message_type in layout.TOPICS.items()}


class _Version(msgspec.Struct):
    format: int


class Log:
    """Each pass reads the file afresh. `complete` and `damaged` are known once one has reached the end."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.complete = False
        self.damaged = False  # something is missing from the middle, not only from the end
        self.context = self._read_context()

    @property
    def flaw(self) -> str | None:
        """What to tell the user about a file that is not whole."""
        if self.complete:
            return None
        cause = "parts of it are damaged" if self.damaged else "it was cut short, or is still being written"
        return f"{self.path.name} is incomplete: {cause}. All that is whole in it was read."

    def read(self, *topics: str) -> Iterator[tuple[float, Any]]:
        """The time and the decoded message, for each message on these topics."""
        unreadable = False
        for topic, time_s, data in self.messages():
            if topic in topics:
                try:
                    yield time_s, _DECODERS[topic].decode(data)
                except (ValueError, RecursionError, msgspec.DecodeError):
                    unreadable = True
        if unreadable:
            self.complete, self.damaged = False, True

    def messages(self) -> Iterator[tuple[str, float, bytes]]:
        topics: dict[int, str] = {}
        try:
            with self.path.open("rb") as file:
                for record in self._records(file):
                    if isinstance(record, Message) and record.channel_id in topics:
                        yield topics[record.channel_id], record.log_time / 1e9, record.data
                    elif isinstance(record, Message) and self.damaged and record.data.startswith(TICK_START):
                        yield layout.TICK, record.log_time / 1e9, record.data
                    elif isinstance(record, Channel) and record.topic in layout.TOPICS:
                        topics[record.id] = record.topic
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror or error}.") from error

    def _records(self, file: BinaryIO) -> Iterator[McapRecord]:
        self.complete = self.damaged = False
        chunks = 0
        position: int | None = MAGIC_SIZE  # all before it has been read, or given up
        searched = False
        while position is not None:
            file.seek(position)
            reader = StreamReader(
                file, skip_magic=True, emit_chunks=True, record_size_limit=MOST_RECORD_BYTES
            )
            try:
                for record in reader.records:
                    if isinstance(record, Chunk):
                        inside = _unpack(record)
                        chunks, position = chunks + 1, file.tell()
                        self.damaged |= searched  # a cut has no whole chunk after it
                        yield from inside
                    elif isinstance(record, Statistics):
                        self.damaged |= record.chunk_count != chunks
                    else:
                        yield record
            except DAMAGE:
                position, searched = _next_chunk(file, position), True
            else:
                self.complete = not self.damaged
                return

    def _read_context(self) -> layout.Context:
        if not self.path.is_file():
            cause = "is not a file" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {cause}. `snakebot log list` shows the logs.")
        opening = io.BytesIO()
        TopicWriter(opening)
        ours = opening.getvalue()
        try:
            with self.path.open("rb") as file:
                start = file.read(len(ours))
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        if not start:
            raise InputError(f"{self.path} is empty.")
        if not ours.startswith(start[:MAGIC_SIZE]):
            raise InputError(f"{self.path} is not a log: it is not an MCAP file.")
        data = next((data for topic, _, data in self.messages() if topic == layout.CONTEXT), None)
        if data is not None:
            return self._decode_context(data)
        if not ours.startswith(start):
            raise InputError(f"{self.path} is an MCAP file, but not a log of snakebot's.")
        if self.damaged:
            raise InputError(f"{self.path} is damaged at its start, which tells how to read the rest.")
        return layout.Context()  # cut before its first message

    def _decode_context(self, data: bytes) -> layout.Context:
        try:
            version = msgspec.json.decode(data, type=_Version).format
            if version > layout.FORMAT:
                raise InputError(
                    f"{self.path} has log format {version}, and this snakebot reads up to "
                    f"{layout.FORMAT}; upgrade it."
                )
            return msgspec.json.decode(data, type=layout.Context)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"{self.path} is not a log of snakebot's: in its context, {error}.") from error


def _unpack(chunk: Chunk) -> list[McapRecord]:
    stated = zstandard.frame_content_size(chunk.data) if chunk.compression == "zstd" else 0
    if max(stated, chunk.uncompressed_size) > MOST_RECORD_BYTES:
        raise ValueError("the chunk is too large to be one of ours")
    return breakup_chunk(chunk, validate_crc=True)


def _next_chunk(file: BinaryIO, after: int) -> int | None:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        found = content.find(CHUNK_MARK, after + CHUNK_MARK_AT + 1)
    return None if found < 0 else found - CHUNK_MARK_AT
