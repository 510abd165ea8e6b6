"""The 12 bytes before an `Encoder`'s code, which let a `Decoder` notice that it has gone wrong."""

import struct
from zlib import crc32

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.errors import CorruptError, LimitError, TruncatedError

FRAME_BYTES = 12

_SEAL_BYTES = 2
_SEALED = struct.Struct(">BBII")  # the length, the number of symbols in two parts, the check
_VERSION = 1  # starts the CRC, so that a frame of another version fails it
_CHECK_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


def check_of(coder: RangeCoder) -> int:
    """Depends on every symbol so far and, through the range, on the probability of each."""
    return (coder.symbol_hash ^ coder.range) * _CHECK_MULTIPLIER >> 32 & 0xFFFFFFFF


def before(coder: RangeCoder, symbols: int, code: memoryview) -> bytes:
    """The frame that goes before `code`."""
    if symbols >> 40:
        raise LimitError("a framed stream holds fewer than 2**40 symbols")
    fields = _SEALED.pack(len(code) & 0xFF, symbols >> 32, symbols & 0xFFFFFFFF, check_of(coder))
    return (crc32(code, crc32(fields, _VERSION)) & 0xFFFF).to_bytes(_SEAL_BYTES) + fields


def unwrap(blob: memoryview) -> tuple[int, int, memoryview]:
    """The number of symbols, their check, and the code."""
    code = blob[FRAME_BYTES:]
    if len(blob) < FRAME_BYTES or blob[_SEAL_BYTES] != len(code) & 0xFF:
        raise TruncatedError("the stream is cut short, has bytes added, or has no frame")
    if blob[0] << 8 | blob[1] != crc32(blob[_SEAL_BYTES:], _VERSION) & 0xFFFF:
        raise CorruptError("the stream is damaged, cut short, or not from this Encoder's version")
    _, high, low, check = _SEALED.unpack_from(blob, _SEAL_BYTES)
    return high << 32 | low, check, code
