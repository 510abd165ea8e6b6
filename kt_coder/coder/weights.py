"""How a row of weights becomes counts. A table and a row of equal values get equal counts.

Only the row's sum depends on the order of addition, and that order is fixed. Counts are integers,
so a kernel may add them in any order, and only as far as the symbol.
"""

import math

from kt_coder.coder.intervals import ALL_COUNTS, LANES, float_at, floats_at
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, mask_bits, minimum, total
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import float_bits, prefetch

# Outside these the reciprocal of a sum would overflow, or lose bits as a denormal.
MIN_SUM, MAX_SUM = 2.0**-1000, 2.0**1000
LEAST_WEIGHT = math.ulp(0.0)

_BITS_OF_ONE = 1023 << 52
_PREFETCH_BYTES = 2048


@inline
def reciprocal_sum(row: U8s, itemsize: int, alphabet: int) -> float:
    """1 / the sum of the weights; or 0 if one is negative or NaN, or the sum is out of range."""
    weight_sum, negative, index = 0.0, 0, 0
    if alphabet >= LANES:
        sums = least = floats_at(row, itemsize, 0)
        index = LANES
        while index + LANES <= alphabet:
            prefetch(row, index * itemsize + _PREFETCH_BYTES)
            weights = floats_at(row, itemsize, index)
            sums += weights
            least = minimum(least, weights)
            index += LANES
        weight_sum, negative = total(sums), mask_bits(least < 0.0)
    while index < alphabet:
        weight = float_at(row, itemsize, index)
        weight_sum += weight
        negative |= weight < 0.0
        index += 1
    return 1.0 / weight_sum if MIN_SUM <= weight_sum <= MAX_SUM and not negative else 0.0


@inline
def count_scale(reciprocal: float, alphabet: int) -> float:
    """What to multiply weights by. It holds back two counts a symbol, for rounding up."""
    return reciprocal * (1.0 - (2 * alphabet + 8) / ALL_COUNTS)


@inline
def counts_of(weights: Lanes, scale: float) -> Lanes:
    """`round(weights * scale * 2**52) + 1`, for lanes or a scalar: adding 1.0 does the rounding."""
    return float_bits(weights * scale + 1.0) - (_BITS_OF_ONE - 1)


@inline
def probability_of(weight: float, reciprocal: float) -> float:
    """For the log loss. It is 0 only if the weight is."""
    return max(weight * reciprocal, LEAST_WEIGHT) if weight > 0.0 else 0.0
