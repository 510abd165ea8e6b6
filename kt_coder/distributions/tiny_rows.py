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
from kt_coder.native.memory import F64s, I32s, I64s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import local_copy, select, unlikely, view, write_back


@struct
class Columns(Struct):
    """Each symbol has `GROUP` entries, one for each row."""

    row_starts: I32s
    below: I64s
    probabilities: F64s  # first the weights; 0 throughout a row that is not valid


def new_columns() -> Columns:
    size = 8 * GROUP * (TINY_ROW + 1)
    return Columns(row_starts=zeros(4 * GROUP), below=zeros(size), probabilities=zeros(size))


@inline
def _column(weights: U8s, itemsize: int, symbol: int, row_starts: I32s) -> Lanes:
    if itemsize == 4:
        return convert(gather(view(weights, "float32") + symbol, row_starts, GROUP), "float64")
    return gather(view(weights, "float64") + symbol, row_starts, GROUP)


@inline
def _count(columns: Columns, weights: U8s, itemsize: int, alphabet: int, rows: int) -> None:
    store(columns.row_starts, 0, minimum(lane_numbers(GROUP), rows - 1) * alphabet)
    below = load(columns.below, 0, GROUP)
    sums = least = convert(below, "float64")
    for symbol in range(alphabet):
        column = _column(weights, itemsize, symbol, columns.row_starts)
        store(columns.probabilities, symbol * GROUP, column)
        sums, least = sums + column, minimum(least, column)
    is_valid = (least >= 0.0) & (sums >= MIN_SUM) & (sums <= MAX_SUM)
    reciprocals = 1.0 / sums
    scales = count_scale(reciprocals, alphabet)
    for symbol in range(alphabet):
        column = select(is_valid, load(columns.probabilities, symbol * GROUP, GROUP), 0.0)
        below += counts_of(column, scales)
        store(columns.below, (symbol + 1) * GROUP, below)
        store(columns.probabilities, symbol * GROUP, probability_of(column, reciprocals))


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
    blank: Columns,
) -> int:
    coder, columns, alphabet = local_copy(shared), local_copy(blank), min(alphabet, TINY_ROW)
    widen(mode, coder)
    for first in range(0, count, GROUP):
        at_once = min(count - first, GROUP)
        _count(columns, rows + first * alphabet * itemsize, itemsize, alphabet, at_once)
        for lane in range(at_once):
            below = columns.below + lane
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
            probability = columns.probabilities[place + lane]
            if unlikely(probability <= 0.0):
                return first + lane
            code_interval(mode, coder, below[place], below[place + GROUP] - below[place])
            record(coder, symbol, probability)
    write_back(shared, coder)
    return count
