"""A Gaussian, Laplace or logistic variable, rounded to an integer. One kernel serves them all."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions import curves
from kt_coder.distributions.arrays import Array, as_array, common_shape, doubles
from kt_coder.distributions.curves import Curve, rough_quantile
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import OUTLIER_STEPS, integer_at, widen
from kt_coder.distributions.parts import Part, Shape
from kt_coder.distributions.slots import (
    MAX_MEAN,
    Slots,
    code_integer,
    counts_below,
    counts_left,
    is_sound,
    lay_out,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import F64s, U8s
from kt_coder.native.scalars import local_copy, unlikely, view, write_back


@inline
def _guess(coder: RangeCoder, slots: Slots, curve: Curve, scale: float) -> int:
    distance = scale * rough_quantile(curve, coder.low / coder.range)
    return slots.least + int(distance + (0.5 * slots.outlier + slots.mean_fraction))


@kernel_for(DIRECTIONS)
def _code(
    mode: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    means: F64s,
    scales: F64s,
    max_scale: float,
    standard: Curve,
    blank: Slots,
) -> int:
    coder, curve, slots = local_copy(shared), local_copy(standard), local_copy(blank)
    widen(mode, coder)
    for index in range(count):
        mean, scale = means[index], scales[index]
        if unlikely(not is_sound(mean, scale, max_scale)):
            return index
        lay_out(slots, curve, mean, scale)
        slots.shared_counts = counts_left(slots.outlier + 1)
        if mode == DECODE:
            symbol = _guess(coder, slots, curve, scale)
        else:
            symbol = integer_at(symbols, symbol_size, index)
        symbol = code_integer(mode, coder, counts_below, slots, curve, symbol)
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
    write_back(shared, coder)
    return count


class Rounded(Distribution):
    """Each integer has the mass within 1/2 of it. Any int64 codes, in at most 113 bits."""

    _steps = OUTLIER_STEPS
    _curve: ClassVar[Callable[[], Curve]]
    _scale_name: ClassVar[str] = "scale"
    _scale_digits: ClassVar[int] = 11  # at a scale of 10**this, spare counts take under a tenth

    def __init__(self, mean: Any, scale: Any) -> None:
        self._mean, self._scale = as_array(mean, "mean"), as_array(scale, self._scale_name)
        self.shape = common_shape(mean=self._mean, **{self._scale_name: self._scale})

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        means, scales = doubles(part.of(self._mean)), doubles(part.of(self._scale))
        layout = 10.0**self._scale_digits, type(self)._curve(), Slots()
        return _code[mode](coder, symbols, symbols.itemsize, symbols.size, means, scales, *layout)

    def _row_fault(self, row: Shape) -> str | None:
        return self._fault_at(self.shape, row, self._scale_digits)

    def _fault_at(self, shape: Shape, index: Shape, digits: int) -> str | None:
        mean, scale = (float(np.broadcast_to(x, shape)[index]) for x in (self._mean, self._scale))
        if not abs(mean) <= MAX_MEAN:
            return f"mean is {mean}, not from -1e15 to 1e15"
        if not 0 < scale <= 10**digits:
            return f"{self._scale_name} is {scale}, not above 0 and at most 1e{digits}"
        return None


class Gaussian(Rounded):
    """Integers under a normal distribution. `mean` and `std` broadcast against the symbols."""

    _curve = curves.normal
    _scale_name = "std"
    _scale_digits = 12

    def __init__(self, mean: Any, std: Any) -> None:
        super().__init__(mean, std)


class Laplace(Rounded):
    """Integers under the density exp(-|x - mean| / scale) / (2 scale)."""

    _curve = curves.laplace


class Logistic(Rounded):
    """Integers under the distribution function 1 / (1 + exp((mean - x) / scale))."""

    _curve = curves.logistic
