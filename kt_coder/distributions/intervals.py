"""The steps that every kernel of `Encoder` and `Decoder` shares.

A symbol owns a run of the 2**52 counts that make up certainty. Counts are rounded up, never down,
so a symbol never costs more than its probability says, however small that is; what it pays
instead is its share of a tiny margin that makes room for the rounding.
"""

from kt_coder.coder.range_coder import (
    DECODE,
    MEASURE,
    RangeCoder,
    account,
    code_uniform,
    move_window,
    narrow,
)
from kt_coder.native.kernel import inline
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import divide, multiply_high, unlikely, view

COUNT_BITS = 52  # a double's fraction, and three bits less than the range after `move_window`
ALL_COUNTS = 1 << COUNT_BITS
ROUGH_BITS = 28  # half of the least range's, which is the most that a division gets right
REFUSED = -1  # in place of a symbol
OUTLIER_STEPS = 3  # the counts that announce it, and its two halves

_HALF_WORD = 1 << 32
_HASH_MULTIPLIER = 0x2545F491  # odd, well mixed, and short enough for an instruction to hold


@inline
def widen(mode: int, coder: RangeCoder) -> None:
    """Give every count a width of 8 or more. Only bits leave the range too short for that."""
    if unlikely(coder.range < 8 * ALL_COUNTS):
        move_window(mode, coder)


@inline
def span(coder: RangeCoder, counts: int) -> int:
    """How much of the range fewer than `ALL_COUNTS` counts take."""
    return multiply_high(coder.range, counts << (64 - COUNT_BITS))


@inline
def is_past(coder: RangeCoder, counts: int) -> bool:
    """Whether a decoder's code points past the first `counts` counts."""
    return span(coder, counts) <= coder.low


@inline
def rough_count(low: int, width: int) -> int:
    """The count that a decoder's code points at, or a little less, to `ROUGH_BITS` bits."""
    return divide(low, (width >> ROUGH_BITS) + 1) << COUNT_BITS - ROUGH_BITS


@inline
def code_interval(mode: int, coder: RangeCoder, below: int, counts: int) -> None:
    """Code the symbol that owns `counts` counts after `below` others."""
    width, start = span(coder, counts), span(coder, below)
    if mode == DECODE:
        coder.low = min(coder.low, start + width - 1)  # only a damaged code is outside
    narrow(mode, coder, start, width)


@inline
def record(coder: RangeCoder, symbol: int, probability: float) -> None:
    """Add a symbol to the frame's check and to the log loss."""
    coder.symbol_hash = (coder.symbol_hash ^ symbol) * _HASH_MULTIPLIER
    account(MEASURE, coder, probability)


@inline
def code_outlier(mode: int, coder: RangeCoder, symbol: int, announcing_counts: int) -> int:
    """Code and record all 64 bits of an integer, once some counts have announced it."""
    high = code_uniform(mode, coder, symbol >> 32 & (_HALF_WORD - 1), _HALF_WORD)
    symbol = high << 32 | code_uniform(mode, coder, symbol & (_HALF_WORD - 1), _HALF_WORD)
    record(coder, symbol, least_probability(announcing_counts) * 2.0**-64)
    return symbol


@inline
def least_probability(counts: int) -> float:
    """The least share of the range that `code_interval` gives them."""
    return (counts - 0.125) / ALL_COUNTS


@inline
def integer_at(array: U8s, itemsize: int, index: int) -> int:
    """An element of a uint8, int32 or int64 array."""
    if itemsize == 4:
        return view(array, "int32")[index]
    return view(array, "int64")[index] if itemsize == 8 else array[index]


@inline
def float_at(array: U8s, itemsize: int, index: int) -> float:
    """An element of a float32 or float64 array."""
    return view(array, "float32")[index] if itemsize == 4 else view(array, "float64")[index]
