"""The 12 bytes before an `Encoder`'s code, which let a `Decoder` notice that it has gone wrong."""

import zlib
from typing import NamedTuple

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.errors import CorruptError, LimitError, TruncatedError

FRAME_BYTES = 12

_SEAL, _LENGTH, _SYMBOLS, _CHECK = slice(0, 2), 2, slice(3, 8), slice(8, FRAME_BYTES)
_VERSION = 1  # starts the CRC, so that a frame of another version fails it
_CHECK_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


class Frame(NamedTuple):
    symbols: int
    check: int


def check_of(coder: RangeCoder) -> int:
    """Depends on every symbol so far and, through the range, on the probability of each."""
    return (coder.symbol_hash ^ coder.range) * _CHECK_MULTIPLIER >> 32 & 0xFFFFFFFF


def wrap(frame: Frame, code: bytes) -> bytes:
    if frame.symbols >> 40:
        raise LimitError("a framed stream holds fewer than 2**40 symbols")
    fields = bytes([len(code) & 0xFF]) + frame.symbols.to_bytes(5) + frame.check.to_bytes(4)
    return _seal(fields, code) + fields + code


def unwrap(blob: memoryview) -> tuple[Frame, memoryview]:
    code = blob[FRAME_BYTES:]
    if len(blob) < FRAME_BYTES or blob[_LENGTH] != len(code) & 0xFF:
        raise TruncatedError("the stream is cut short, has bytes added, or has no frame")
    if blob[_SEAL] != _seal(blob[_LENGTH:FRAME_BYTES], code):
        raise CorruptError("the stream is damaged, cut short, or not from this Encoder's version")
    return Frame(int.from_bytes(blob[_SYMBOLS]), int.from_bytes(blob[_CHECK])), code


def _seal(fields: bytes | memoryview, code: bytes | memoryview) -> bytes:
    return (zlib.crc32(code, zlib.crc32(fields, _VERSION)) & 0xFFFF).to_bytes(2)
