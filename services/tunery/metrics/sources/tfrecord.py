"""The framing of TensorBoard's event files: a length, its checksum, the data and its checksum."""

import re
import struct
from typing import NamedTuple

from tunery.metrics.sources.open_files import OpenFile

_HEADER = struct.Struct("<QI")
_FOOTER_BYTES = 4
_MAX_RECORD_BYTES = 32 * 1024 * 1024
# The checksum is computed in Python. What is larger holds images, and protobuf's own checks must do.
_MAX_CHECKED_BYTES = 16 * 1024
_SEARCH_BYTES = 64 * 1024
_PLAUSIBLE_LENGTH = re.compile(rb"(?=(?!\0{4}).{4}\0{4}.{4})", re.DOTALL)


class Record(NamedTuple):
    data: bytes
    checksum: bytes
    end: int
    fault: str = ""

    @property
    def intact(self) -> bool:
        return len(self.data) > _MAX_CHECKED_BYTES or checksum(self.data) == int.from_bytes(
            self.checksum, "little"
        )


def read_record(file: OpenFile, offset: int, size: int) -> Record | None:
    """The record at `offset` in a file of `size` bytes, or the damage there. None if it is not whole yet."""
    header = file.read(offset, _HEADER.size)
    if len(header) < _HEADER.size:
        return None
    length = _length(header)
    if length is None:
        end = _next_record(file, offset, size)
        return Record(b"", b"", end, "is damaged") if end else None
    end = offset + _HEADER.size + length + _FOOTER_BYTES
    if end > size:
        return None
    if length > _MAX_RECORD_BYTES:
        return Record(b"", b"", end)
    body = file.read(offset + _HEADER.size, length + _FOOTER_BYTES)
    return Record(body[:length], body[length:], end)


def checksum(data: bytes) -> int:
    """CRC-32C, rotated and offset as the format asks."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_TABLE[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _length(header: bytes) -> int | None:
    length, expected = _HEADER.unpack(header)
    return int(length) if checksum(header[:8]) == expected else None


def _next_record(file: OpenFile, offset: int, size: int) -> int | None:
    """Where reading can go on after damage. Near the file's end, that may not have been written yet."""
    window = file.read(offset, _SEARCH_BYTES + _HEADER.size)
    for match in _PLAUSIBLE_LENGTH.finditer(window, 1):
        if _length(window[match.start() : match.start() + _HEADER.size]) is not None:
            return offset + match.start()
    return offset + _SEARCH_BYTES if offset + _SEARCH_BYTES + _HEADER.size <= size else None


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]
