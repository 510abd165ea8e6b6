"""Rows of weights that serve many symbols each, as tables of cumulative counts."""

from typing import Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.distributions.arrays import Array
from kt_coder.distributions.intervals import COUNT_BITS, float_at, is_past
from kt_coder.distributions.weights import count_scale, counts_of, probability_of, reciprocal_sum
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import F64s, I32s, I64s, Struct, U8s, struct
from kt_coder.native.scalars import divide, local_copy

_BUCKETS_A_SYMBOL = 16  # a bucket's first symbol is then right about 97 times in 100
_MOST_BUCKETS = 1 << 17  # in all the tables: half a megabyte, to stay in cache


@struct
class Table(Struct):
    alphabet: int
    below: I64s  # the counts before each symbol, then all of them
    probabilities: F64s
    # A decoder cuts the range into equal buckets, and keeps the symbol at the start of each.
    bucket_bits: int
    first_symbols: I32s
    zooms: I64s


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
    table.zooms = shelf.first.zooms + start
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
        table.zooms[symbol] = int(min(2.0**68 * (1 << table.bucket_bits) / counts_of(weight, scale), 2.0**62))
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
    bucket = divide(coder.low, (coder.range >> table.bucket_bits) + 1)  # may be one too low
    symbol = table.first_symbols[bucket]
    if is_past(coder, table.below[symbol + 1]):
        last = table.first_symbols[bucket + 2]
        while symbol < last:
            middle = (symbol + last + 1) >> 1
            if is_past(coder, table.below[middle]):
                symbol = middle
            else:
                last = middle - 1
    return symbol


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
            buckets = min(_BUCKETS_A_SYMBOL * symbols, _MOST_BUCKETS) // count
            bucket_bits = max(buckets - 1, 0).bit_length() if mode == DECODE else 0
            first = Table(
                alphabet=int(self._starts[1]),
                below=np.zeros(symbols + count, np.int64),
                probabilities=np.empty(symbols),
                bucket_bits=bucket_bits,
                zooms=np.empty(symbols, np.int64),
                first_symbols=np.empty(count * _bucket_edges(bucket_bits), np.int32),
            )
            shelf = Shelf(count=count, starts=self._starts, first=first)
            _fill_shelf(shelf, self._weights, self._weights.itemsize)
            self._shelves[mode] = shelf
        return self._shelves[mode]
