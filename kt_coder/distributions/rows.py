"""One symbol from a row of weights, which is counted only that far; and a loop for long rows.

`short_rows` and `tiny_rows` write the same bytes, and are quicker when many such rows come at once.
"""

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
    TINY_ROW,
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
def _locate_in_tiny_row(
    mode: int, coder: RangeCoder, row: U8s, itemsize: int, scale: float, alphabet: int, wanted: int
) -> tuple[int, int]:
    """As `_locate`. Walking the whole row costs less than mispredicting where to stop."""
    symbol = below = after = index = 0
    while index < alphabet - 1:
        after += counts_of(float_at(row, itemsize, index), scale)
        passed = is_past(coder, after) if mode == DECODE else index < wanted
        symbol, below = symbol + passed, select(passed, after, below)
        index += 1
    return symbol, below


@inline
def code_summed_row(
    mode: int,
    coder: RangeCoder,
    row: U8s,
    itemsize: int,
    alphabet: int,
    reciprocal: float,
    symbol: int,
) -> int:
    """As `code_row`, for a sound row and a symbol of its alphabet."""
    scale = count_scale(reciprocal, alphabet)
    if mode == DECODE:
        widen(mode, coder)
    last = alphabet - 1 if mode == DECODE else symbol
    if alphabet <= TINY_ROW:
        symbol, below = _locate_in_tiny_row(mode, coder, row, itemsize, scale, alphabet, symbol)
    else:
        symbol, below = _locate(mode, coder, row, itemsize, scale, last)
    weight = float_at(row, itemsize, symbol)
    if unlikely(weight <= 0.0):
        return REFUSED
    if mode != DECODE:
        widen(mode, coder)
    code_interval(mode, coder, below, counts_of(weight, scale))
    record(coder, symbol, probability_of(weight, reciprocal))
    return symbol


@inline
def code_row(
    mode: int, coder: RangeCoder, row: U8s, itemsize: int, alphabet: int, symbol: int
) -> int:
    """Returns the symbol; or `REFUSED`, before writing anything."""
    reciprocal = reciprocal_sum(row, itemsize, alphabet)
    if unlikely(reciprocal <= 0.0) or unlikely(not 0 <= symbol < alphabet):
        return REFUSED
    return code_summed_row(mode, coder, row, itemsize, alphabet, reciprocal, symbol)


@kernel_for(itertools.product(DIRECTIONS, (4, 8)))
def code_long_rows(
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
    for index in range(count):
        symbol = 0 if mode == DECODE else integer_at(symbols, symbol_size, index)
        symbol = code_row(mode, coder, row, itemsize, alphabet, symbol)
        if unlikely(symbol == REFUSED):
            return index
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
        row += alphabet * itemsize
    write_back(shared, coder)
    return count
