"""Symbols from 0 to n - 1, with rows of n weights."""

import math
from typing import Any, ClassVar

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.distributions.arrays import Array, as_array, kernel_floats
from kt_coder.distributions.cumulative import SMALL_TABLE, Cumulative
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.one_table import decode_from_table, encode_from_table
from kt_coder.distributions.parts import Part, Shape
from kt_coder.distributions.rows import code_rows
from kt_coder.distributions.short_rows import SHORT_ROW, code_short_rows, new_ring
from kt_coder.distributions.tables import code_by_index
from kt_coder.distributions.tiny_rows import code_tiny_rows, new_columns
from kt_coder.distributions.weights import MAX_ALPHABET, TINY_ROW, rescaled, weights_fault

_PART_WEIGHTS = 1 << 19


def is_worth_tables(count: int, alphabet: int, rows: int = 1) -> bool:
    """Both sides are rough times, in units of reading one weight. The bytes are the same."""
    each_walk, allocating = alphabet + 64, 1 << 15
    return count * each_walk > allocating + 16 * rows * alphabet


class Categorical(Distribution):
    _name: ClassVar[str] = "probabilities"

    def __init__(self, rows: Any) -> None:
        self._rows = as_array(rows, self._name)
        shape = self._rows.shape
        if not shape or not 1 <= shape[-1] <= MAX_ALPHABET:
            raise ValueError(
                f"{self._name} need a last axis of 1 to 2**30 symbols, not shape {shape}"
            )
        self.shape, self._alphabet = shape[:-1], shape[-1]
        self._tables: Cumulative | None = None

    def _weights(self, rows: Array) -> Array:
        """Some of the rows, as kernels read them."""
        return kernel_floats(rows)

    def _takes_tables(self, count: int) -> bool:
        """Several rows do so only if their tables are small beside the symbols, or a part."""
        rows = math.prod(self.shape)
        is_small = rows == 1 or self._rows.size <= max(count // 2, _PART_WEIGHTS)
        return count > rows and is_small and is_worth_tables(count, self._alphabet, rows)

    def _part_symbols(self, count: int) -> int:
        if self._takes_tables(count):
            return SLICE_SYMBOLS
        return min(_PART_WEIGHTS // self._alphabet + 1, SLICE_SYMBOLS)

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        alphabet = self._alphabet
        if self._takes_tables(math.prod(part.whole)):
            return self._code_by_tables(mode, coder, symbols, part)
        rows = self._weights(part.of(self._rows, alphabet))
        arguments = coder, symbols, symbols.itemsize, symbols.size, rows, alphabet
        if alphabet <= TINY_ROW:
            return code_tiny_rows[mode, rows.itemsize](*arguments, new_columns())
        if alphabet <= SHORT_ROW:
            return code_short_rows[mode, rows.itemsize](*arguments, new_ring())
        return code_rows[mode, rows.itemsize](*arguments)

    def _code_by_tables(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        if self._tables is None:
            starts = np.arange(0, self._rows.size + 1, self._alphabet, np.int64)
            self._tables = Cumulative(self._weights(self._rows), starts)
        tables = self._tables
        if len(tables) > 1 or (mode == DECODE and self._alphabet > SMALL_TABLE):
            indexes = np.arange(len(tables)).reshape(self.shape)
            return code_by_index(mode, coder, symbols, part, tables, indexes)
        arguments = coder, symbols, symbols.size, tables.shelf(mode)
        if mode == DECODE:
            return decode_from_table(*arguments, np.empty(self._alphabet, np.int64))
        return encode_from_table[symbols.itemsize](*arguments)

    def _row_fault(self, row: Shape) -> str | None:
        return weights_fault(self._rows[row].astype(np.float64))

    def _rescale(self) -> bool:
        rows = self._rows
        self._rows = rescaled(rows, rows.max(axis=-1, keepdims=True).astype(np.float64))
        self._tables = None
        return self._rows is not rows

    def _symbol_fault(self, symbol: int) -> str:
        if 0 <= symbol < self._alphabet:
            return super()._symbol_fault(symbol)
        return f"symbol {symbol} is outside the alphabet, 0 to {self._alphabet - 1}"
