"""Just enough Matroska to hold JPEG frames at their true times.

Nothing is ever gone back to and filled in, and each frame stands alone, so a file that is cut off anywhere
plays up to the cut. The numbers are the element ids of RFC 9559.
"""

from collections.abc import Iterator
from typing import BinaryIO

WRITER = "snakebot video 2"  # the version of the format, which covers the file of frame times too
SEGMENT_OF_UNKNOWN_SIZE = bytes.fromhex("18538067 01ffffffffffffff")
SEGMENT, CLUSTER = 0x18538067, 0x1F43B675
MOST_FRAME_BYTES = 16_000_000


def _element(identity: int, *contents: bytes | str | int) -> bytes:
    body = b"".join(
        part.to_bytes(8) if isinstance(part, int) else part.encode() if isinstance(part, str) else part
        for part in contents
    )
    return identity.to_bytes((identity.bit_length() + 7) // 8) + (1 << 56 | len(body)).to_bytes(8) + body


def header(size_px: tuple[int, int], rate_hz: float, comment: bytes) -> bytes:
    kind = _element(0x1A45DFA3, _element(0x4282, "matroska"), _element(0x4287, 2), _element(0x4285, 2))
    milliseconds = _element(0x2AD7B1, 1_000_000)
    info = _element(0x1549A966, milliseconds, _element(0x4D80, "snakebot"), _element(0x5741, WRITER))
    track = _element(
        0xAE,
        _element(0xD7, 1),  # its number
        _element(0x73C5, 1),  # its unique id
        _element(0x83, 1),  # it is video
        _element(0x86, "V_MJPEG"),
        _element(0x23E383, round(1e9 / rate_hz)),  # nanoseconds a frame, nominally
        _element(0xE0, _element(0xB0, size_px[0]), _element(0xBA, size_px[1])),
    )
    tag = _element(
        0x7373, _element(0x63C0), _element(0x67C8, _element(0x45A3, "COMMENT"), _element(0x4487, comment))
    )
    return kind + SEGMENT_OF_UNKNOWN_SIZE + info + _element(0x1654AE6B, track) + _element(0x1254C367, tag)


def cluster(jpeg: bytes, elapsed_s: float) -> bytes:
    key_frame_of_track_1 = bytes.fromhex("81 0000 80")
    return _element(
        CLUSTER, _element(0xE7, round(elapsed_s * 1000)), _element(0xA3, key_frame_of_track_1, jpeg)
    )


def read_clusters(file: BinaryIO) -> Iterator[tuple[float, bytes]]:
    """The time and the JPEG of each frame of a file that was written here, up to any cut or damage."""
    while len(head := file.read(12)) == 12 and head[4] == 1:
        identity, size = int.from_bytes(head[:4]), int.from_bytes(head[5:])
        if identity == SEGMENT:
            continue
        if size > MOST_FRAME_BYTES or len(body := file.read(size)) < size:
            return
        if identity == CLUSTER:
            yield int.from_bytes(body[9:17]) / 1000, body[30:]
