"""The class of binary machines with fixed parameters: coins, chains and noisy periodic patterns.

There are about 2**2560 machines, but only 401 shapes. A shape fixes what the context of a bit is,
and a menu of values for P(1); a machine of that shape picks one value for each context. Picks do
not affect each other, so a shape's best machine follows from counts, and the search is exact.
"""

import decimal
import functools
from typing import NamedTuple

from kt_coder.models.stubborn.race import Chain, Machine, Periodic

MAX_CHAIN_ORDER = 8
MAX_PRECISION = 10  # bits in a chain's probabilities
MAX_PERIOD = 32


class Shape(NamedTuple):
    size: int
    period: int  # the context is the position modulo this; or if 0, the last `order` bits
    order: int
    menu: tuple[float, ...]  # rising, and symmetric about 1/2

    @property
    def contexts(self) -> int:
        return self.period or 1 << self.order

    def machine(self, picks: list[int]) -> Machine:
        if self.period:
            return Periodic("".join(map(str, picks)), self.menu[0])
        return Chain(self.order, tuple(self.menu[pick] for pick in picks))


@functools.cache
def shapes() -> list[Shape]:
    """Every shape in the order of the class: by size, then chains first, then fewest contexts."""
    found = [Shape(0, 0, 0, (0.5, 0.5))]
    for precision in range(1, MAX_PRECISION + 1):
        values = 1 << precision
        grid = tuple((pick + 0.5) / values for pick in range(values))
        for order in range(MAX_CHAIN_ORDER + 1):
            found.append(Shape(order + 3 + (precision << order), 0, order, grid))
        # Bits flip with probability 2**-(precision + 1). Period 1 would only repeat a coin.
        for period in range(2, MAX_PERIOD + 1):
            found.append(Shape(precision + 4 + period, period, 0, (grid[0], grid[-1])))
    return sorted(found)


@functools.cache
def cost_bits(probability: float) -> float:
    """-log2, the same on every platform, which the C library's is not."""
    context = decimal.Context(prec=25)
    return -float(context.divide(context.ln(decimal.Decimal(probability)), _LN2))


_LN2 = decimal.Context(prec=25).ln(2)
