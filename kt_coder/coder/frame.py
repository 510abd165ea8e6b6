"""The 12 bytes before an `Encoder`'s code, which let a `Decoder` notice that it has gone wrong."""

import struct
import zlib

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.errors import CorruptError, LimitError, TruncatedError

FRAME_BYTES = 12

_FIELDS = struct.Struct(">HBBII")  # the seal, the length, the symbols in two parts, the check
_SEAL_BYTES = 2
_VERSION = 1  # starts the CRC, so that a frame of another version fails it
_CHECK_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


def check_of(coder: RangeCoder) -> int:
    """Depends on every symbol so far and, through the range, on the probability of each."""
    return (coder.symbol_hash ^ coder.range) * _CHECK_MULTIPLIER >> 32 & 0xFFFFFFFF


def before(code: memoryview, symbols: int, check: int) -> bytes:
    """The frame that goes before `code`."""
    if symbols >> 40:
        raise LimitError("a framed stream holds fewer than 2**40 symbols")
    fields = _FIELDS.pack(0, len(code) & 0xFF, symbols >> 32, symbols & 0xFFFFFFFF, check)
    fields = fields[_SEAL_BYTES:]
    return (zlib.crc32(code, zlib.crc32(fields, _VERSION)) & 0xFFFF).to_bytes(2) + fields


def unwrap(blob: memoryview) -> tuple[int, int, memoryview]:
    """The number of symbols, their check, and the code."""
    code = blob[FRAME_BYTES:]
    if len(blob) < FRAME_BYTES or blob[_SEAL_BYTES] != len(code) & 0xFF:
        raise TruncatedError("the stream is cut short, has bytes added, or has no frame")
    seal, _, high, low, check = _FIELDS.unpack_from(blob)
    if seal != zlib.crc32(blob[_SEAL_BYTES:], _VERSION) & 0xFFFF:
        raise CorruptError("the stream is damaged, cut short, or not from this Encoder's version")
    return high << 32 | low, check, code
