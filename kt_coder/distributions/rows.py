"""Symbols with a row of weights each. No cumulative table is built: a row is used once."""

import itertools

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.intervals import (
    ALL_COUNTS,
    REFUSED,
    code_interval,
    float_at,
    integer_at,
    is_past,
    record,
    widen,
)
from kt_coder.distributions.weights import (
    GROUP,
    count_scale,
    counts_of,
    group_at,
    part_of_group,
    probability_of,
    reciprocal_sum,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import lane_numbers, mask_bits, running_totals, total
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import count_ones, local_copy, select, unlikely, view, write_back


@inline
def _locate(
    mode: int, coder: RangeCoder, row: U8s, itemsize: int, scale: float, last: int
) -> tuple[int, int]:
    """Walk to symbol `last`, or to where a decoder's code points; and add the counts passed."""
    # Two less than the count that the code points at, so that rounding cannot overshoot it.
    target = int(coder.low / coder.range * ALL_COUNTS) - 2 if mode == DECODE else 0
    symbol = below = 0
    while symbol + GROUP <= last:
        after = below + total(counts_of(group_at(row, itemsize, symbol), scale))
        if mode == DECODE and after > target:
            break
        symbol, below = symbol + GROUP, after
    passed = lane_numbers(GROUP) < last - symbol
    counts = counts_of(part_of_group(row, itemsize, symbol, passed), scale)
    if mode == DECODE:
        passed &= running_totals(counts) <= target - below
    symbol += count_ones(mask_bits(passed))
    below += total(select(passed, counts, 0))
    while mode == DECODE and symbol < last:  # the exact test, for the counts that `target` missed
        after = below + counts_of(float_at(row, itemsize, symbol), scale)
        if not unlikely(is_past(coder, after)):
            break
        symbol, below = symbol + 1, after
    return symbol, below


@inline
def code_in_row(
    mode: int,
    coder: RangeCoder,
    row: U8s,
    itemsize: int,
    alphabet: int,
    reciprocal: float,
    symbol: int,
) -> int:
    """Returns the symbol, or `REFUSED` if a decoder's code points at a weight of 0."""
    scale = count_scale(reciprocal, alphabet)
    last = alphabet - 1 if mode == DECODE else symbol
    symbol, below = _locate(mode, coder, row, itemsize, scale, last)
    weight = float_at(row, itemsize, symbol)
    if unlikely(weight <= 0.0):
        return REFUSED
    code_interval(mode, coder, below, counts_of(weight, scale))
    record(coder, symbol, probability_of(weight, reciprocal))
    return symbol


@kernel_for(itertools.product(DIRECTIONS, (4, 8)))
def code_rows(
    mode: int,
    itemsize: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    row: U8s,
    alphabet: int,
) -> int:
    coder = local_copy(shared)
    widen(mode, coder)
    for index in range(count):
        symbol = 0 if mode == DECODE else integer_at(symbols, symbol_size, index)
        reciprocal = reciprocal_sum(row, itemsize, alphabet)
        if unlikely(reciprocal <= 0.0) or unlikely(not 0 <= symbol < alphabet):
            return index
        symbol = code_in_row(mode, coder, row, itemsize, alphabet, reciprocal, symbol)
        if unlikely(symbol == REFUSED):
            return index
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
        row += alphabet * itemsize
    write_back(shared, coder)
    return count
