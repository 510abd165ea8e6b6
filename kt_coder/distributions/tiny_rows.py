"""Symbols with a row of a few weights each. Sixteen rows are counted at once, one in each lane."""

import itertools

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.intervals import code_interval, integer_at, is_past, record, widen
from kt_coder.distributions.weights import (
    GROUP,
    MAX_SUM,
    MIN_SUM,
    TINY_ROW,
    count_scale,
    counts_of,
    probability_of,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import Lanes, convert, gather, lane_numbers, load, minimum, store
from kt_coder.native.memory import Buffer, F64s, I32s, I64s, U8s, zeros
from kt_coder.native.scalars import local_copy, select, unlikely, view, write_back

_COLUMNS = GROUP * (TINY_ROW + 1)  # words in an array that has `GROUP` entries for each symbol


def new_columns() -> Buffer:
    return zeros(8 * (2 * _COLUMNS + GROUP))


@inline
def _arrays(columns: I64s) -> tuple[I64s, F64s, I32s]:
    """The counts below each symbol, its probability, and where each row starts."""
    return columns, view(columns + _COLUMNS, "float64"), view(columns + 2 * _COLUMNS, "int32")


@inline
def _column(weights: U8s, itemsize: int, symbol: int, row_starts: I32s) -> Lanes:
    if itemsize == 4:
        return convert(gather(view(weights, "float32") + symbol, row_starts, GROUP), "float64")
    return gather(view(weights, "float64") + symbol, row_starts, GROUP)


@inline
def _count(columns: I64s, weights: U8s, itemsize: int, alphabet: int, rows: int) -> None:
    """A row that is not valid gives every symbol probability 0."""
    below, probabilities, row_starts = _arrays(columns)
    store(row_starts, 0, minimum(lane_numbers(GROUP), rows - 1) * alphabet)
    counts = load(below, 0, GROUP)
    sums = least = convert(counts, "float64")
    for symbol in range(alphabet):
        column = _column(weights, itemsize, symbol, row_starts)
        store(probabilities, symbol * GROUP, column)
        sums, least = sums + column, minimum(least, column)
    is_valid = (least >= 0.0) & (sums >= MIN_SUM) & (sums <= MAX_SUM)
    reciprocals = 1.0 / sums
    scales = count_scale(reciprocals, alphabet)
    for symbol in range(alphabet):
        column = select(is_valid, load(probabilities, symbol * GROUP, GROUP), 0.0)
        counts += counts_of(column, scales)
        store(below, (symbol + 1) * GROUP, counts)
        store(probabilities, symbol * GROUP, probability_of(column, reciprocals))


@kernel_for(itertools.product(DIRECTIONS, (4, 8)))
def code_tiny_rows(
    mode: int,
    itemsize: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    rows: U8s,
    alphabet: int,
    columns: I64s,
) -> int:
    alphabet = min(alphabet, TINY_ROW)  # so that the compiler knows it too
    coder = local_copy(shared)
    all_below, probabilities, _ = _arrays(columns)
    widen(mode, coder)
    for first in range(0, count, GROUP):
        at_once = min(count - first, GROUP)
        _count(columns, rows + first * alphabet * itemsize, itemsize, alphabet, at_once)
        for lane in range(at_once):
            below = all_below + lane
            if mode == DECODE:
                symbol = 0
                for later in range(1, alphabet):
                    symbol += is_past(coder, below[later * GROUP])
                view(symbols, "int64")[first + lane] = symbol
            else:
                symbol = integer_at(symbols, symbol_size, first + lane)
                if unlikely(not 0 <= symbol < alphabet):
                    return first + lane
            place = symbol * GROUP
            probability = probabilities[place + lane]
            if unlikely(probability <= 0.0):
                return first + lane
            code_interval(mode, coder, below[place], below[place + GROUP] - below[place])
            record(coder, symbol, probability)
    write_back(shared, coder)
    return count
