"""Symbols from 0 to n - 1, with a row of n weights each or one for all."""

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.distributions.arrays import Array, kernel_floats
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.rows import code_rows
from kt_coder.distributions.table import (
    LARGE_ALPHABET,
    Table,
    code_from_table,
    empty_table,
    fill_table,
)
from kt_coder.distributions.weights import LEAST_WEIGHT, MAX_SUM, MIN_SUM, SHORT_ROW

MAX_ALPHABET = 1 << 30

_SLICE_WEIGHTS = 1 << 21


def _is_worth_a_table(count: int, alphabet: int) -> bool:
    """Both sides are rough times, in units of reading one weight. The bytes are the same."""
    each_walk, allocating = alphabet + 64, 1 << 15
    return count * each_walk > allocating + 16 * alphabet


class Categorical(Distribution):
    def __init__(self, weights: Array) -> None:
        if not weights.ndim or not 1 <= weights.shape[-1] <= MAX_ALPHABET:
            raise ValueError(
                f"probabilities need a last axis of 1 to 2**30 symbols, not shape {weights.shape}"
            )
        self.shape, self._alphabet = weights.shape[:-1], weights.shape[-1]
        self._rows = weights.reshape(-1, self._alphabet)
        self._table: Table | None = None
        if self.shape:
            self.slice_symbols = min(_SLICE_WEIGHTS // self._alphabet + 1, SLICE_SYMBOLS)

    def code(self, mode: int, coder: RangeCoder, symbols: Array, first_row: int) -> int:
        rows = self._rows[first_row : first_row + len(symbols)] if self.shape else self._rows
        count, alphabet = len(symbols), self._alphabet
        if self._table is None:
            rows = kernel_floats(rows)
            if self.shape or not _is_worth_a_table(count, alphabet):
                row_bytes = alphabet * rows.itemsize if self.shape else 0
                variant = code_rows[mode, rows.itemsize, alphabet <= SHORT_ROW]
                return variant(coder, symbols, symbols.itemsize, count, rows, alphabet, row_bytes)
            self._table = empty_table(mode, alphabet)
            fill_table(self._table, rows, rows.itemsize)
        is_large = mode != DECODE and alphabet > LARGE_ALPHABET
        return code_from_table[mode, symbols.itemsize, is_large](coder, symbols, count, self._table)

    def row_fault(self, row: int) -> str | None:
        weights = self._rows[row if self.shape else 0].astype(np.float64)
        valid = np.isfinite(weights) & (weights >= 0)
        if not valid.all():
            symbol = valid.argmin()
            return f"the probability of symbol {symbol} is {weights[symbol]}"
        return None if weights.any() else "every probability is 0"

    def rescale(self) -> bool:
        largest = self._rows.max(axis=1, keepdims=True).astype(np.float64)
        tiny = (largest > 0) & (largest < MIN_SUM)
        huge = (largest > MAX_SUM / (2 * MAX_ALPHABET)) & np.isfinite(largest)
        if not (tiny | huge).any():
            return False
        scaled = self._rows * np.select([tiny, huge], [2.0**200, 2.0**-200], 1.0)
        vanished = (scaled == 0) & (self._rows != 0)
        self._rows = np.where(vanished, np.copysign(LEAST_WEIGHT, scaled), scaled)
        self._table = None
        return True

    def symbol_fault(self, symbol: int) -> str:
        if 0 <= symbol < self._alphabet:
            return super().symbol_fault(symbol)
        return f"symbol {symbol} is outside the alphabet, 0 to {self._alphabet - 1}"
