"""Symbols with a row of weights each. No cumulative table is built: a row is used once."""

from kt_coder.coder.intervals import (
    LANES,
    REFUSED,
    code_interval,
    float_at,
    floats_at,
    integer_at,
    is_past,
    record,
    widen,
)
from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.coder.weights import count_scale, counts_of, probability_of, reciprocal_sum
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import total
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import local_copy, unlikely, view, write_back


@inline
def _locate(
    mode: int, coder: RangeCoder, row: U8s, itemsize: int, scale: float, last: int
) -> tuple[int, int]:
    """Walk to symbol `last`, or to where a decoder's code points; and add the counts passed."""
    symbol = below = 0
    while symbol + LANES <= last:
        after = below + total(counts_of(floats_at(row, itemsize, symbol), scale))
        if mode == DECODE and not is_past(coder, after):
            break
        symbol, below = symbol + LANES, after
    while symbol < last:
        after = below + counts_of(float_at(row, itemsize, symbol), scale)
        if mode == DECODE and not is_past(coder, after):
            break
        symbol, below = symbol + 1, after
    return symbol, below


@inline
def code_row(
    mode: int, coder: RangeCoder, row: U8s, itemsize: int, alphabet: int, symbol: int
) -> int:
    """Returns the symbol; or `REFUSED`, before writing anything."""
    reciprocal = reciprocal_sum(row, itemsize, alphabet)
    if unlikely(reciprocal <= 0.0) or unlikely(not 0 <= symbol < alphabet):
        return REFUSED
    scale = count_scale(reciprocal, alphabet)
    if mode == DECODE:
        widen(mode, coder)
    last = alphabet - 1 if mode == DECODE else symbol
    symbol, below = _locate(mode, coder, row, itemsize, scale, last)
    weight = float_at(row, itemsize, symbol)
    if unlikely(weight <= 0.0):
        return REFUSED
    if mode != DECODE:
        widen(mode, coder)
    code_interval(mode, coder, below, counts_of(weight, scale))
    record(coder, symbol, probability_of(weight, reciprocal))
    return symbol


@kernel
def code_rows(
    mode: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    row: U8s,
    itemsize: int,
    alphabet: int,
    row_bytes: int,
) -> int:
    coder = local_copy(shared)
    for index in range(count):
        symbol = 0 if mode == DECODE else integer_at(symbols, symbol_size, index)
        symbol = code_row(mode, coder, row + index * row_bytes, itemsize, alphabet, symbol)
        if symbol == REFUSED:
            return index
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
    write_back(shared, coder)
    return count
