"""Bits, each with its probability of being 1."""

from typing import Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.distributions.arrays import Array, as_array, kernel_floats
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import REFUSED, float_at, integer_at, record
from kt_coder.distributions.parts import Part, Shape
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import local_copy, unlikely, write_back

# Each outcome gets 2**-45 on top of its share: four times what `code_bit` can round away.
_FLOOR = 1 << 18
_SHARED = PROBABILITY_ONE - 2 * _FLOOR


@inline
def code_checked_bit(mode: int, coder: RangeCoder, p_one: float, bit: int) -> int:
    if unlikely(not 0.0 <= p_one <= 1.0) or unlikely(bit >> 1):
        return REFUSED
    bit = code_bit(mode, coder, int(p_one * _SHARED) + _FLOOR, bit)
    probability = abs((1 - bit) - p_one)  # a choice between two floats would be a branch
    if unlikely(probability <= 0.0):
        return REFUSED
    record(coder, bit, probability)
    return bit


@kernel_for(DIRECTIONS)
def _code(
    mode: int,
    shared: RangeCoder,
    bits: U8s,
    bit_size: int,
    count: int,
    p_ones: U8s,
    p_size: int,
    stride: int,
) -> int:
    coder = local_copy(shared)
    for index in range(count):
        bit = 0 if mode == DECODE else integer_at(bits, bit_size, index)
        bit = code_checked_bit(mode, coder, float_at(p_ones, p_size, index * stride), bit)
        if bit == REFUSED:
            return index
        if mode == DECODE:
            bits[index] = bit
    write_back(shared, coder)
    return count


class Bernoulli(Distribution):
    _dtype = np.uint8

    def __init__(self, p_one: Any) -> None:
        self._p_one = as_array(p_one, "p_one")
        self.shape = self._p_one.shape

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        stride = int(self._p_one.size > 1)
        p_ones = kernel_floats(part.of(self._p_one) if stride else self._p_one)
        return _code[mode](
            coder, symbols, symbols.itemsize, symbols.size, p_ones, p_ones.itemsize, stride
        )

    def _row_fault(self, row: Shape) -> str | None:
        p_one = float(self._p_one[row])
        return None if 0 <= p_one <= 1 else f"p_one is {p_one}, not from 0 to 1"

    def _symbol_fault(self, symbol: int) -> str:
        if symbol in (0, 1):
            return super()._symbol_fault(symbol)
        return f"symbol {symbol} is not a bit"
