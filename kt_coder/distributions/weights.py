"""How a row of weights becomes counts. A table and a row of equal values get equal counts.

Only the row's sum depends on the order of addition, and that order is fixed. Counts are integers,
so a kernel may add them in any order, and only as far as the symbol.
"""

import math

import numpy as np

from kt_coder.distributions.arrays import Array
from kt_coder.distributions.intervals import ALL_COUNTS, float_at
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import (
    Lanes,
    convert,
    lane_numbers,
    load,
    load_where,
    mask_bits,
    minimum,
    total,
)
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import float_bits, prefetch, select, unlikely, view

MAX_ALPHABET = 1 << 30
GROUP = 16  # weights that are read at once
TINY_ROW = 8  # a row up to this long is summed in order
# Outside these the reciprocal of a sum would overflow, or lose bits as a denormal.
MIN_SUM, MAX_SUM = 2.0**-1000, 2.0**1000
LEAST_WEIGHT = math.ulp(0.0)

_BITS_OF_ONE = 1023 << 52
_PREFETCH_BYTES = 2048


@inline
def group_at(row: U8s, itemsize: int, index: int) -> Lanes:
    """`GROUP` weights of a float32 or float64 row, as float64."""
    if itemsize == 4:
        return convert(load(view(row, "float32"), index, GROUP), "float64")
    return load(view(row, "float64"), index, GROUP)


@inline
def part_of_group(row: U8s, itemsize: int, index: int, mask: Lanes) -> Lanes:
    """As `group_at`, with zeros outside `mask`."""
    if itemsize == 4:
        return convert(load_where(view(row, "float32"), index, mask), "float64")
    return load_where(view(row, "float64"), index, mask)


@inline
def _sum_in_order(row: U8s, itemsize: int, alphabet: int) -> tuple[float, bool]:
    """The sum, and whether a weight is negative."""
    weight_sum, least, index = 0.0, 0.0, 0
    while index < alphabet:
        weight = float_at(row, itemsize, index)
        weight_sum += weight
        least = weight if weight < least else least
        index += 1
    return weight_sum, least < 0.0


@inline
def _sum_in_groups(row: U8s, itemsize: int, alphabet: int) -> tuple[float, bool]:
    whole_groups, index = alphabet & -GROUP, 0
    rest = lane_numbers(GROUP) < alphabet - whole_groups
    sums = least = part_of_group(row, itemsize, whole_groups, rest)
    while index < whole_groups:
        prefetch(row, index * itemsize + _PREFETCH_BYTES)
        weights = group_at(row, itemsize, index)
        sums += weights
        least = minimum(least, weights)
        index += GROUP
    return total(sums), mask_bits(least < 0.0) != 0


@inline
def reciprocal_sum(row: U8s, itemsize: int, alphabet: int) -> float:
    """1 / the sum of the weights; or 0 if one is negative or NaN, or the sum is out of range."""
    if alphabet <= TINY_ROW:
        weight_sum, has_negative = _sum_in_order(row, itemsize, alphabet)
    else:
        weight_sum, has_negative = _sum_in_groups(row, itemsize, alphabet)
    if unlikely(has_negative) or unlikely(not MIN_SUM <= weight_sum <= MAX_SUM):
        return 0.0
    return 1.0 / weight_sum


@inline
def count_scale(reciprocal: float, alphabet: int) -> float:
    """What to multiply weights by. It holds back two counts a symbol, for rounding up."""
    return reciprocal * (1.0 - (2 * alphabet + 8) / ALL_COUNTS)


@inline
def counts_of(weights: Lanes, scale: float) -> Lanes:
    """`round(weights * scale * 2**52) + 1`, for lanes or a scalar: adding 1.0 does the rounding."""
    return float_bits(weights * scale + 1.0) - (_BITS_OF_ONE - 1)


@inline
def probability_of(weights: Lanes, reciprocal: Lanes) -> Lanes:
    """For the log loss, of lanes or a scalar. It is 0 only if the weight is."""
    probabilities = weights * reciprocal
    above_zero = select(probabilities > LEAST_WEIGHT, probabilities, LEAST_WEIGHT)
    return select(weights > 0.0, above_zero, 0.0)


def weights_fault(row: Array) -> str | None:
    """What is wrong with a row of doubles, if anything."""
    if not (valid := np.isfinite(row) & (row >= 0)).all():
        return f"the probability of symbol {valid.argmin()} is {row[valid.argmin()]}"
    return None if row.any() else "every probability is 0"


def rescaled(weights: Array, largest: Array) -> Array:
    """With each sound row's sum in range, given its largest weight. The same array if all are."""
    tiny = (largest > 0) & (largest < MIN_SUM)
    huge = (largest > MAX_SUM / (2 * MAX_ALPHABET)) & np.isfinite(largest)
    if not (tiny | huge).any():
        return weights
    scaled = weights * np.select([tiny, huge], [2.0**200, 2.0**-200], 1.0)
    vanished = (scaled == 0) & (weights != 0)
    return np.where(vanished, np.copysign(LEAST_WEIGHT, scaled), scaled)
