"""Integers from a few tables, which an index picks for each.

A table has the counts that the same row would have. Those never include the very last count, so
that one announces an outlier, and costs the others nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.arrays import Array, as_array, as_integers, common_shape
from kt_coder.distributions.cumulative import Cumulative, Shelf, code_from_table, decoded_symbol, pick
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import (
    ALL_COUNTS,
    OUTLIER_STEPS,
    code_interval,
    code_outlier,
    integer_at,
    is_past,
    widen,
)
from kt_coder.distributions.parts import Part, Shape
from kt_coder.distributions.weights import MAX_ALPHABET, rescaled, weights_fault
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import I64s, U8s
from kt_coder.native.scalars import local_copy, unlikely, view, write_back

_LAST_COUNT = ALL_COUNTS - 1


@kernel_for(DIRECTIONS)
def _code(
    mode: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    indexes: I64s,
    offsets: I64s,
    has_outliers: int,
    filled: Shelf,
) -> int:
    coder, shelf, table = local_copy(shared), local_copy(filled), local_copy(filled.first)
    widen(mode, coder)
    for row in range(count):
        index, symbol = indexes[row], 0
        if unlikely(not 0 <= index < shelf.count):
            return row
        pick(table, shelf, index)
        if mode == DECODE:
            place = -1 if is_past(coder, _LAST_COUNT) else decoded_symbol(coder, table)
        else:
            symbol = integer_at(symbols, symbol_size, row)
            place = symbol - offsets[row]
        if unlikely(not 0 <= place < table.alphabet):
            if not has_outliers:
                return row
            code_interval(mode, coder, _LAST_COUNT, 1)
            symbol = code_outlier(mode, coder, symbol, 1)
        elif unlikely(table.probabilities[place] <= 0.0):
            return row
        else:
            symbol = offsets[row] + place
            code_from_table(mode, coder, table, place, symbol)
        if mode == DECODE:
            view(symbols, "int64")[row] = symbol
    write_back(shared, coder)
    return count


def code_by_index(
    mode: int,
    coder: RangeCoder,
    symbols: Array,
    part: Part,
    tables: Cumulative,
    indexes: Array,
    offset: Array | None = None,
) -> int:
    """As `Distribution._code`. With no offset, the tables are an alphabet that has no outliers."""
    lists = indexes, np.zeros((), np.int64) if offset is None else offset
    rows = (np.ascontiguousarray(part.of(each), np.int64) for each in lists)
    arguments = *rows, offset is not None, tables.shelf(mode)
    return _code[mode](coder, symbols, symbols.itemsize, symbols.size, *arguments)


class Tables(Distribution):
    """Integers from tables of weights: a symbol is `offset` plus its place in `tables[index]`.

    `tables` is a 2-D array, or a list of rows whose lengths may differ. It may also be an earlier
    `Tables`, which saves preparing them again. `indexes` and `offset` broadcast against the
    symbols. Any int64 outside its table codes too, in at most 117 bits.
    """

    _steps = OUTLIER_STEPS

    def __init__(self, tables: Any, indexes: Any, offset: Any = 0) -> None:
        self._tables: Cumulative = (
            tables._tables if isinstance(tables, Tables) else _checked(*_end_to_end(tables))
        )
        self._indexes = as_integers(indexes, "indexes", "index")
        self._offset = as_integers(offset, "offset", "offset")
        self.shape = common_shape(indexes=self._indexes, offset=self._offset)

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        return code_by_index(mode, coder, symbols, part, self._tables, self._indexes, self._offset)

    def _row_fault(self, row: Shape) -> str | None:
        index, last = int(np.broadcast_to(self._indexes, self.shape)[row]), len(self._tables) - 1
        return None if 0 <= index <= last else f"index is {index}, not from 0 to {last}"


def _end_to_end(tables: Any) -> tuple[Array, Array]:
    """A copy of all their weights, and each one's length."""
    if isinstance(tables, Sequence) and tables:
        rows = [as_array(row, "tables") for row in tables]
        for index, row in enumerate(rows):
            if row.ndim != 1 or not 1 <= row.size <= MAX_ALPHABET:
                raise ValueError(f"table {index} has shape {row.shape}, not 1 to 2**30 weights")
        return np.concatenate(rows, dtype=np.float64), np.array([row.size for row in rows])
    array = as_array(tables, "tables")
    if array.ndim != 2 or not array.size or array.shape[1] > MAX_ALPHABET:
        raise ValueError(f"tables must be rows of 1 to 2**30 weights, not shape {array.shape}")
    return array.astype(np.float64, order="C").ravel(), np.full(len(array), array.shape[1])


def _checked(weights: Array, lengths: Array) -> Cumulative:
    starts = np.cumulative_sum(lengths, dtype=np.int64, include_initial=True)
    least, largest = (pick.reduceat(weights, starts[:-1]) for pick in (np.minimum, np.maximum))
    if not (sound := (least >= 0) & (largest > 0) & (largest < np.inf)).all():
        index = sound.argmin()
        fault = weights_fault(weights[starts[index] : starts[index + 1]])
        raise ValueError(f"table {index}: {fault}")
    return Cumulative(rescaled(weights, np.repeat(largest, lengths)), starts)
