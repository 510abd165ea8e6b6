"""Integers under a weighted sum of curves.

Each component has slots of its own, with their spare counts, and an integer owns the counts of all
its slots. So components may lie any distance apart: an integer that none reaches is an outlier.
"""

from typing import Annotated, Any

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.arrays import Array, as_array, common_shape, doubles
from kt_coder.distributions.curves import Curve, rough_cdf
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import ALL_COUNTS, OUTLIER_STEPS, integer_at, widen
from kt_coder.distributions.parts import Part, Shape
from kt_coder.distributions.rounded import Rounded
from kt_coder.distributions.slots import (
    SPARE_COUNTS,
    Slots,
    code_integer,
    counts_below,
    counts_left,
    is_sound,
    lay_out,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import convert, lane_numbers, mask_bits
from kt_coder.native.memory import F64s, Pointer, Struct, U8s, struct
from kt_coder.native.scalars import count_ones, local_copy, unlikely, view, write_back

# At both limits, the spare counts take a seventh of all.
_MAX_COMPONENTS = 256
_SCALE_DIGITS = 9
_MAX_SCALE = 10.0**_SCALE_DIGITS

_PROBE_BITS = 4  # a decoder tries 2**this places at once
_PROBES = 1 << _PROBE_BITS


@struct
class _Mixed(Struct):
    """One symbol's mixture. Its slots run from the least of any component to the greatest."""

    count: int
    components: Annotated[Any, Pointer(Slots)]
    weights: F64s
    means: F64s
    scales: F64s
    least: int
    outlier: int


@inline
def _lay_out(mixed: _Mixed, curve: Curve) -> bool:
    """Returns whether the parameters are sound."""
    weight_sum, spare_slots, least, end = 0.0, 0, ALL_COUNTS, -ALL_COUNTS
    for k in range(mixed.count):
        mean, scale, slots = mixed.means[k], mixed.scales[k], mixed.components[k]
        if unlikely(not (is_sound(mean, scale, _MAX_SCALE) and mixed.weights[k] >= 0.0)):
            return False
        lay_out(slots, curve, mean, scale)
        weight_sum += mixed.weights[k]
        spare_slots += slots.outlier + 1  # the one more covers the rounding of its share
        least, end = min(least, slots.least), max(end, slots.least + slots.outlier)
    for k in range(mixed.count):
        share = mixed.weights[k] / weight_sum
        mixed.components[k].shared_counts = share * counts_left(spare_slots)
    mixed.least, mixed.outlier = least, end - least
    return 0.0 < weight_sum < np.inf


@inline
def _counts_below(mixed: _Mixed, curve: Curve, slot: int) -> int:
    counts = SPARE_COUNTS * (slot > mixed.outlier)
    for k in range(mixed.count):
        slots = mixed.components[k]
        own_slot = min(max(mixed.least + slot - slots.least, 0), slots.outlier)
        counts += counts_below(slots, curve, own_slot)
    return counts


@inline
def _guess(coder: RangeCoder, mixed: _Mixed, curve: Curve) -> int:
    """Narrow the bulk of the mass down to one integer, by the rough CDF at evenly spaced probes."""
    low, high = np.inf, -np.inf
    for k in range(mixed.count):
        mean, distance = mixed.means[k], curve.bulk * mixed.scales[k]
        low = low if low < mean - distance else mean - distance
        high = high if high > mean + distance else mean + distance
    target = coder.low / coder.range * ALL_COUNTS
    first, step = int(low) - 1, int(high - low) + 3
    while step > 1:
        step = (step + _PROBES - 1) >> _PROBE_BITS
        edges = convert(lane_numbers(_PROBES) + 1, "float32") * step
        counts = edges * 0.0
        for k in range(mixed.count):
            slots = mixed.components[k]
            sharpness = slots.cells_per_slot / curve.cells_per_scale
            distances = (edges + (first - 0.5 - mixed.means[k])) * sharpness
            counts += rough_cdf(curve, distances) * slots.shared_counts
        first += step * count_ones(mask_bits(counts <= target))
    return first


@kernel_for(DIRECTIONS)
def _code(
    mode: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    standard: Curve,
    first: _Mixed,
) -> int:
    coder, curve, mixed = local_copy(shared), local_copy(standard), local_copy(first)
    widen(mode, coder)
    for index in range(count):
        if unlikely(not _lay_out(mixed, curve)):
            return index
        if mode == DECODE:
            symbol = _guess(coder, mixed, curve)
        else:
            symbol = integer_at(symbols, symbol_size, index)
        symbol = code_integer(mode, coder, _counts_below, mixed, curve, symbol)
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
        mixed.weights += mixed.count
        mixed.means += mixed.count
        mixed.scales += mixed.count
    write_back(shared, coder)
    return count


class Mixture(Distribution):
    """Integers under a weighted sum of `Gaussian`, `Laplace` or `Logistic` components.

    `weights` and the components' parameters broadcast together. Their last axis runs over the
    components, and the others broadcast against the symbols. Weights need not sum to 1.
    """

    _steps = OUTLIER_STEPS

    def __init__(self, weights: Any, components: Rounded) -> None:
        if not isinstance(components, Rounded):
            raise TypeError(
                "the components must be one Gaussian, Laplace or Logistic with an axis for them, "
                f"not {type(components).__name__}"
            )
        self._weights, self._components = as_array(weights, "weights"), components
        parameters = {"mean": components._mean, components._scale_name: components._scale}
        shape = common_shape(weights=self._weights, **parameters)
        if not shape or not 1 <= shape[-1] <= _MAX_COMPONENTS:
            raise ValueError(
                f"a mixture needs a last axis of 1 to {_MAX_COMPONENTS} components, "
                f"not shape {shape}"
            )
        self.shape, self._count = shape[:-1], shape[-1]

    def _part_symbols(self, count: int) -> int:
        return SLICE_SYMBOLS // self._count

    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        first = _Mixed(
            count=self._count,
            components=(Slots * self._count)(),
            weights=doubles(part.of(self._weights, self._count)),
            means=doubles(part.of(self._components._mean, self._count)),
            scales=doubles(part.of(self._components._scale, self._count)),
        )
        curve = type(self._components)._curve()
        return _code[mode](coder, symbols, symbols.itemsize, symbols.size, curve, first)

    def _row_fault(self, row: Shape) -> str | None:
        shape, weight_sum = (*self.shape, self._count), 0.0
        for k, weight in enumerate(map(float, np.broadcast_to(self._weights, shape)[row])):
            if not 0 <= weight < np.inf:
                return f"component {k}: weight is {weight}"
            if fault := self._components._fault_at(shape, (*row, k), _SCALE_DIGITS):
                return f"component {k}: {fault}"
            weight_sum += weight
        return None if 0 < weight_sum < np.inf else f"the weights sum to {weight_sum}"
