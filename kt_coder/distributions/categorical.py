"""Symbols from 0 to n - 1, with rows of n weights."""

import functools
import math
from typing import Any, ClassVar

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import RangeCoder
from kt_coder.distributions.arrays import Array, as_array, kernel_floats
from kt_coder.distributions.cumulative import Cumulative
from kt_coder.distributions.distribution import Code, Distribution
from kt_coder.distributions.one_table import code_by_one_table
from kt_coder.distributions.parts import Part, Shape
from kt_coder.distributions.rows import code_long_rows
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

    def _weights(self, rows: Array) -> Array:
        """Some of the rows, as kernels read them."""
        return kernel_floats(rows)

    def _plan(self, count: int) -> tuple[int, Code]:
        rows, alphabet, size = math.prod(self.shape), self._alphabet, self._rows.size
        # Several tables must not outweigh both the symbols and a part's rows.
        is_affordable = rows == 1 or size <= max(count // 2, _PART_WEIGHTS)
        if count <= rows or not is_affordable or not is_worth_tables(count, alphabet, rows):
            return min(_PART_WEIGHTS // alphabet + 1, SLICE_SYMBOLS), self._code
        starts = np.arange(0, size + 1, alphabet, dtype=np.int64)
        tables = Cumulative(self._weights(self._rows), starts)
        if rows == 1:
            return SLICE_SYMBOLS, functools.partial(code_by_one_table, tables)
        indexes = np.arange(rows).reshape(self.shape)
        return SLICE_SYMBOLS, functools.partial(code_by_index, tables, indexes, None)

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        alphabet = self._alphabet
        rows = self._weights(part.of(self._rows, alphabet))
        arguments = coder, symbols, symbols.itemsize, symbols.size, rows, alphabet
        if alphabet <= TINY_ROW:
            return code_tiny_rows[mode, rows.itemsize](*arguments, new_columns())
        if alphabet <= SHORT_ROW:
            return code_short_rows[mode, rows.itemsize](*arguments, new_ring())
        return code_long_rows[mode, rows.itemsize](*arguments)

    def _row_fault(self, row: Shape) -> str | None:
        return weights_fault(self._rows[row].astype(np.float64))

    def _rescale(self) -> bool:
        rows = self._rows
        self._rows = rescaled(rows, rows.max(axis=-1, keepdims=True).astype(np.float64))
        return self._rows is not rows

    def _symbol_fault(self, symbol: int) -> str:
        if 0 <= symbol < self._alphabet:
            return super()._symbol_fault(symbol)
        return f"symbol {symbol} is outside the alphabet, 0 to {self._alphabet - 1}"
