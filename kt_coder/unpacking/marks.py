"""Find the bytes that announce a deflate stream. Every long block is searched, so it is quick."""

from kt_coder.models.mix.deflate_marks import MARKS
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import load, mask_bits
from kt_coder.native.memory import Buffer, U8s
from kt_coder.native.scalars import load_big_endian, shift_right, trailing_zeros

ZIP, GZIP, PNG, PDF_LF, PDF_CR = MARKS

_ZIP, _GZIP, _PNG, _PDF_LF, _PDF_CR = (int.from_bytes(mark.ljust(4, b"\0")) for mark in MARKS)
_CR, _LF = b"\r\n"
_DEFLATE = 8
_GZIP_FLAGS, _GZIP_EFFORTS = 0x1F, 6
_ZLIB_KIND = 0x8F20  # the method, and the bits for too large a window and for a dictionary
_LANES = 32
_LEAST_AFTER = 16  # bytes from a mark's start; no stream fits in fewer


def next_mark(data: Buffer, start: int = 0) -> int:
    """Its place, or -1."""
    return _next_mark(data, start, len(data) - _LEAST_AFTER)


@kernel
def _next_mark(data: U8s, at: int, stop: int) -> int:
    while at + _LANES <= stop:
        likely = _starts(data + at, _ZIP) | _starts(data + at, _GZIP)
        likely |= _starts(data + at, _PNG) | _starts(data + at, _PDF_LF)
        while likely:
            if _is_mark(data, at + trailing_zeros(likely)):
                return at + trailing_zeros(likely)
            likely &= likely - 1
        at += _LANES
    while at < stop and not _is_mark(data, at):
        at += 1
    return at if at < stop else -1


@inline
def _starts(here: U8s, mark: int) -> int:
    """A bit for each lane where the mark's first three bytes lie."""
    first, second = load(here, 0, _LANES) == mark >> 24, load(here, 1, _LANES) == mark >> 16 & 0xFF
    return mask_bits(first & second & (load(here, 2, _LANES) == mark >> 8 & 0xFF))


@inline
def _is_mark(data: U8s, at: int) -> bool:
    """It looks past the mark too, since text and noise can hold some of them."""
    word = shift_right(load_big_endian(data, at), 32)
    if (word == _PDF_LF) | (word == _PDF_CR):
        at = after_pdf_mark(data, at)
        zlib_header = data[at] << 8 | data[at + 1]
        return zlib_header & _ZLIB_KIND == _DEFLATE << 8 and zlib_header % 31 == 0
    if word == _ZIP:
        return data[at + 8] == _DEFLATE
    if word & ~_GZIP_FLAGS == _GZIP:
        return data[at + 8] & ~_GZIP_EFFORTS == 0
    return word == _PNG and data[at + 4] == 0


@inline
def after_pdf_mark(data: U8s, at: int) -> int:
    return at + 4 + (data[at + 3] == _CR and data[at + 4] == _LF)
