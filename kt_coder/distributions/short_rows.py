"""Symbols with a short row of weights each.

A short row is a chain of slow steps: its sum, its counts, and the coder's. So three rows are under
way at once, each at another step. Every row is counted to its end, which costs less than
mispredicting where to stop.
"""

import itertools

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.intervals import (
    REFUSED,
    code_interval,
    float_at,
    foresight,
    integer_at,
    is_past,
    record,
    widen,
)
from kt_coder.distributions.weights import (
    BITS_OF_ONE,
    GROUP,
    TINY_ROW,
    count_scale,
    counts_of,
    part_of_group,
    probability_of,
    reciprocal_sum,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import (
    lane_numbers,
    load,
    mask_bits,
    repeat,
    running_totals,
    store,
    total,
)
from kt_coder.native.memory import I64s, U8s
from kt_coder.native.scalars import (
    count_ones,
    float_bits,
    from_float_bits,
    local_copy,
    unlikely,
    view,
    write_back,
)

SHORT_ROW = 128
_PLACE = GROUP + SHORT_ROW  # for one row's counts. The first group is zeros
SCRATCH_BYTES = 8 * 2 * _PLACE


@inline
def _counts_before(row: U8s, itemsize: int, alphabet: int, scale: float, symbol: int) -> int:
    counts = counts_of(part_of_group(row, itemsize, 0, lane_numbers(GROUP) < symbol), scale)
    index = GROUP
    while index < alphabet:
        weights = part_of_group(row, itemsize, index, lane_numbers(GROUP) < symbol - index)
        counts += counts_of(weights, scale)
        index += GROUP
    return total(counts) - (index - symbol)  # each weight that was left out got one count


@inline
def _cumulate(row: U8s, itemsize: int, alphabet: int, scale: float, after: I64s) -> None:
    index, before = 0, BITS_OF_ONE
    while index < alphabet:
        weights = part_of_group(row, itemsize, index, lane_numbers(GROUP) < alphabet - index)
        counts = running_totals(counts_of(weights, scale))
        store(after, index, counts + before)
        before += counts[GROUP - 1]
        index += GROUP


@inline
def _decoded_symbol(coder: RangeCoder, low: int, width: int, after: I64s, alphabet: int) -> int:
    symbol = index = 0
    while index < alphabet:
        shares = from_float_bits(load(after, index, GROUP)) - (1 - 2.0**-50)
        symbol += count_ones(mask_bits(shares * float(width) <= float(low)))
        index += GROUP
    while unlikely(symbol >= alphabet):
        symbol -= 1
    while unlikely(is_past(coder, after[symbol]) and symbol < alphabet - 1):
        symbol += 1
    return symbol


@kernel_for(itertools.product(DIRECTIONS, (4, 8)))
def code_short_rows(
    mode: int,
    itemsize: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    rows: U8s,
    alphabet: int,
    scratch: I64s,
) -> int:
    alphabet = min(max(alphabet, TINY_ROW + 1), SHORT_ROW)
    coder, row_bytes = local_copy(shared), alphabet * itemsize
    widen(mode, coder)
    low, width = coder.low, coder.range
    summed = counted = 0.0
    symbol = below = 0
    for index in range(-2, count):
        after = scratch + ((index & 1) * _PLACE + GROUP)
        if index >= 0:
            if mode == DECODE:
                symbol = _decoded_symbol(coder, low, width, after, alphabet)
                below = after[symbol - 1]
                view(symbols, "int64")[index] = symbol
            if unlikely(symbol == REFUSED):
                return index
            weight = float_at(rows + index * row_bytes, itemsize, symbol)
            if unlikely(counted <= 0.0) or unlikely(weight <= 0.0):
                return index
            if mode == DECODE:
                counts = after[symbol] - below
                low, width = foresight(coder, below, counts)
            else:
                counts = counts_of(weight, count_scale(counted, alphabet))
            code_interval(mode, coder, below, counts)
            record(coder, symbol, probability_of(weight, counted))
        counted = summed
        if 0 <= index + 1 < count:
            row, scale = rows + (index + 1) * row_bytes, count_scale(counted, alphabet)
            if mode == DECODE:
                _cumulate(row, itemsize, alphabet, scale, scratch + ((~index & 1) * _PLACE + GROUP))
            else:
                symbol = integer_at(symbols, symbol_size, index + 1)
                if unlikely(not 0 <= symbol < alphabet):
                    symbol = REFUSED
                below = _counts_before(row, itemsize, alphabet, scale, symbol)
        if index + 2 < count:
            summed = reciprocal_sum(rows + (index + 2) * row_bytes, itemsize, alphabet)
    write_back(shared, coder)
    return count
