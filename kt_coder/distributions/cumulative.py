"""Rows of weights that serve many symbols each, as tables of cumulative counts."""

from typing import Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.distributions.arrays import Array
from kt_coder.distributions.intervals import COUNT_BITS, code_interval, float_at, is_past, record, rough_count
from kt_coder.distributions.weights import GROUP, count_scale, counts_of, probability_of, reciprocal_sum
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import load, mask_bits
from kt_coder.native.memory import F64s, I32s, I64s, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, trailing_zeros, unlikely

SMALL_TABLE = 4096  # alone, one up to this size gets buckets so fine that few hold two symbols

_MOST_BUCKETS = 1 << 16  # in all the tables, to stay in cache


@struct
class Table(Struct):
    alphabet: int
    below: I64s  # the counts before each symbol, then all of them
    probabilities: F64s
    # A decoder cuts the range into equal buckets, and keeps the symbol at the start of each.
    bucket_bits: int
    first_symbols: I32s


@struct
class Shelf(Struct):
    """Tables whose arrays lie one after another."""

    count: int
    starts: I64s  # the symbols before each table, then all of them
    first: Table


@inline
def pick(table: Table, shelf: Shelf, index: int) -> None:
    """Turn a copy of one of the shelf's tables into another."""
    start = shelf.starts[index]
    table.alphabet = shelf.starts[index + 1] - start
    table.below = shelf.first.below + (start + index)
    table.probabilities = shelf.first.probabilities + start
    table.first_symbols = shelf.first.first_symbols + index * _bucket_edges(table.bucket_bits)


@inline
def _bucket_edges(bucket_bits: int) -> int:
    return (1 << bucket_bits) + 2


@inline
def _fill(table: Table, row: U8s, itemsize: int) -> None:
    """A row that is not valid gives every symbol probability 0."""
    reciprocal = reciprocal_sum(row, itemsize, table.alphabet)
    scale, below = count_scale(reciprocal, table.alphabet), 0
    for symbol in range(table.alphabet):
        weight = float_at(row, itemsize, symbol) if reciprocal else 0.0
        below += counts_of(weight, scale)
        table.below[symbol + 1] = below
        table.probabilities[symbol] = probability_of(weight, reciprocal)
    symbol = 0
    for bucket in range(_bucket_edges(table.bucket_bits)):
        start = bucket << (COUNT_BITS - table.bucket_bits)
        while symbol + 1 < table.alphabet and table.below[symbol + 1] <= start:
            symbol += 1
        table.first_symbols[bucket] = symbol


@kernel
def _fill_shelf(shelf: Shelf, weights: U8s, itemsize: int) -> None:
    table = local_copy(shelf.first)
    for index in range(shelf.count):
        pick(table, shelf, index)
        _fill(table, weights + shelf.starts[index] * itemsize, itemsize)


@inline
def decoded_symbol(coder: RangeCoder, table: Table) -> int:
    """It is nearly always in the group that starts its bucket."""
    target = rough_count(coder.low, coder.range)
    bucket = target >> COUNT_BITS - table.bucket_bits
    symbol = table.first_symbols[bucket]
    passed = mask_bits(load(table.below, symbol + 1, GROUP) <= target)
    symbol = min(symbol + trailing_zeros(~passed), table.alphabet - 1)
    if unlikely(is_past(coder, table.below[symbol + 1])):
        last = table.first_symbols[bucket + 2]  # since `target` may be a bucket too low
        while symbol < last:
            middle = (symbol + last + 1) >> 1
            if is_past(coder, table.below[middle]):
                symbol = middle
            else:
                last = middle - 1
    return symbol


@inline
def code_from_table(mode: int, coder: RangeCoder, table: Table, place: int, symbol: int) -> None:
    """Code the `symbol` that stands at `place` in the table."""
    below, probability = table.below[place], table.probabilities[place]
    code_interval(mode, coder, below, table.below[place + 1] - below)
    record(coder, symbol, probability)


class Cumulative:
    """Rows of float32 or float64, end to end. Each direction's tables are made on first use."""

    def __init__(self, weights: Array, starts: Array) -> None:
        self._weights, self._starts = weights, starts
        self._shelves: dict[int, Shelf] = {}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Cumulative, (self._weights, self._starts)

    def shelf(self, mode: int) -> Shelf:
        if mode not in self._shelves:
            count, symbols = len(self), self._weights.size
            is_small = count == 1 and symbols <= SMALL_TABLE
            buckets = min(16 * symbols + 2048 if is_small else symbols // 2, _MOST_BUCKETS) // count
            bucket_bits = (buckets // 2).bit_length() if mode == DECODE else 0
            first = Table(
                alphabet=int(self._starts[1]),
                below=np.zeros(symbols + count + GROUP, np.int64),
                probabilities=np.empty(symbols),
                bucket_bits=bucket_bits,
                first_symbols=np.empty(count * _bucket_edges(bucket_bits), np.int32),
            )
            shelf = Shelf(count=count, starts=self._starts, first=first)
            _fill_shelf(shelf, self._weights, self._weights.itemsize)
            self._shelves[mode] = shelf
        return self._shelves[mode]
