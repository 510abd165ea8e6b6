"""Symbols with a short row of weights each.

Coding a short row is a chain of slow steps: its sum, its counts, and the coder's. So several rows
are under way at once, each at another step. Every row is counted to its end, which costs less than
mispredicting where to stop.
"""

import itertools

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.intervals import (
    code_interval,
    float_at,
    integer_at,
    is_past,
    record,
    rough_count,
    span,
    widen,
)
from kt_coder.distributions.weights import (
    GROUP,
    TINY_ROW,
    count_scale,
    counts_of,
    part_of_group,
    probability_of,
    reciprocal_sum,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import Lanes, lane_numbers, load, mask_bits, running_totals, store, total
from kt_coder.native.memory import Buffer, I64s, U8s, zeros
from kt_coder.native.scalars import count_ones, local_copy, prefetch, unlikely, view, write_back

SHORT_ROW = 128

_LEAD = 2  # rows between one step and the next
_RING = 8  # places that rows take by turns: a power of 2, above 2 * _LEAD
_PLACE = GROUP + SHORT_ROW  # a row's counts, after a group of zeros that keeps them aligned
_PREFETCH_BYTES = 2048


def new_ring() -> Buffer:
    return zeros(8 * _RING * (_PLACE + 1))


@inline
def _counts_in_group(row: U8s, itemsize: int, scale: float, start: int, stop: int) -> Lanes:
    """Symbols from `stop` on get the one count of a weight of 0."""
    return counts_of(part_of_group(row, itemsize, start, lane_numbers(GROUP) < stop - start), scale)


@inline
def _counts_before(row: U8s, itemsize: int, alphabet: int, scale: float, symbol: int) -> int:
    counts, start = _counts_in_group(row, itemsize, scale, 0, symbol), GROUP
    while start < alphabet:
        counts += _counts_in_group(row, itemsize, scale, start, symbol)
        start += GROUP
    return total(counts) - (start - symbol)


@inline
def _cumulate(row: U8s, itemsize: int, alphabet: int, scale: float, after: I64s) -> None:
    before = 0
    for start in range(0, alphabet, GROUP):
        counts = running_totals(_counts_in_group(row, itemsize, scale, start, alphabet))
        store(after, start, counts + before)
        before += counts[GROUP - 1]


@inline
def _decoded_symbol(coder: RangeCoder, target: int, after: I64s, alphabet: int) -> int:
    """The code points at count `target`, or a little later."""
    symbol = 0
    for start in range(0, alphabet, GROUP):
        symbol += count_ones(mask_bits(load(after, start, GROUP) <= target))
    symbol = min(symbol, alphabet - 1)
    while unlikely(is_past(coder, after[symbol]) and symbol < alphabet - 1):
        symbol += 1
    return symbol


@inline
def _place(ring: I64s, index: int) -> I64s:
    """A decoder's counts after each symbol, or an encoder's before its own."""
    return ring + ((index & _RING - 1) * _PLACE + GROUP)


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
    ring: I64s,
) -> int:
    alphabet = min(max(alphabet, TINY_ROW + 1), SHORT_ROW)  # so that the compiler knows it too
    coder, row_bytes = local_copy(shared), alphabet * itemsize
    reciprocals = view(ring + _RING * _PLACE, "float64")
    widen(mode, coder)
    target = rough_count(coder.low, coder.range)
    for index in range(-2 * _LEAD, count):
        ahead = index + 2 * _LEAD
        if ahead < count:
            row = rows + ahead * row_bytes
            prefetch(row, _PREFETCH_BYTES)
            reciprocals[ahead & _RING - 1] = reciprocal_sum(row, itemsize, alphabet)
        ahead = index + _LEAD
        if 0 <= ahead < count:
            row, place = rows + ahead * row_bytes, _place(ring, ahead)
            scale = count_scale(reciprocals[ahead & _RING - 1], alphabet)
            if mode == DECODE:
                _cumulate(row, itemsize, alphabet, scale, place)
            else:
                symbol = min(max(integer_at(symbols, symbol_size, ahead), 0), alphabet)
                place[0] = _counts_before(row, itemsize, alphabet, scale, symbol)
        if index < 0:
            continue
        reciprocal, place = reciprocals[index & _RING - 1], _place(ring, index)
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol = _decoded_symbol(coder, target, place, alphabet)
        else:
            symbol = integer_at(symbols, symbol_size, index)
        if unlikely(reciprocal <= 0.0) or unlikely(not 0 <= symbol < alphabet):
            return index
        weight = float_at(rows + index * row_bytes, itemsize, symbol)
        if unlikely(weight <= 0.0):
            return index
        if mode == DECODE:
            below, counts = place[symbol - 1], place[symbol] - place[symbol - 1]
            # The next row's target need not wait for the window to move.
            target = rough_count(coder.low - span(coder, below), span(coder, counts))
        else:
            below, counts = place[0], counts_of(weight, count_scale(reciprocal, alphabet))
        code_interval(mode, coder, below, counts)
        record(coder, symbol, probability_of(weight, reciprocal))
    write_back(shared, coder)
    return count
