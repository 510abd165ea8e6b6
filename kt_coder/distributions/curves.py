"""Symmetric CDFs as cubic pieces, the same to the last bit on every machine.

Each piece matches the CDF's value and slope at both its ends. So the mass of any interval is right
to 2 parts in 10**6 for the normal curve, and 3 in 10**7 for the others. A curve is flat where less
than three counts are left beyond it.

The pieces come from products and sums in a fixed order, since `exp` differs between machines.
"""

import functools

import numpy as np

from kt_coder.distributions.arrays import Array
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, maximum, minimum
from kt_coder.native.memory import F64s, Struct, struct
from kt_coder.native.scalars import select

_QUANTILES = 4096
_NORMAL_DECAY = 1 - 2.0**-17 + 2.0**-35 - 2.0**-51 / 6  # exp(-z**2 / 2) at half a cell, z = 1/256
_EXPONENTIAL_DECAY = 0.9844964370054085  # exp(-z) at half a cell, z = 1/64


@struct
class Curve(Struct):
    """Distances are in units of the scale, and from the mean."""

    cubics: F64s  # four coefficients a cell, lowest power first
    middle: float  # the cells on each side
    cells_per_scale: float
    reach: float  # beyond this, an integer's own price is over an outlier's
    # The rest only speeds up a decoder's search, and shapes no byte.
    quantiles: F64s
    bulk: float  # the distance within which nearly all the mass lies
    tail_fit: F64s  # see `rough_cdf`


@functools.cache
def normal() -> Curve:
    # The density at k half cells is the decay to the power k * k, and squares sum odd numbers.
    odd_powers = np.cumprod([_NORMAL_DECAY] + [_NORMAL_DECAY * _NORMAL_DECAY] * (8 * 256 - 1))
    return _curve(np.cumprod(np.append(1.0, odd_powers)), cells_per_scale=128, reach=13)


@functools.cache
def laplace() -> Curve:
    return _curve(_exponential(), cells_per_scale=32, reach=78)


@functools.cache
def logistic() -> Curve:
    powers = _exponential()
    return _curve(powers / ((1 + powers) * (1 + powers)), cells_per_scale=32, reach=78)


def _exponential() -> Array:
    return np.cumprod([1.0] + [_EXPONENTIAL_DECAY] * (36 * 64))


def _curve(density: Array, cells_per_scale: int, reach: int) -> Curve:
    """`density` is given at every half cell from the mean outwards, in any unit."""
    cubics, middle = _cubics(density[::-1]), len(density) // 2
    distances = (np.arange(len(cubics)) - middle) / cells_per_scale
    quantiles = np.interp(np.arange(_QUANTILES + 2) / _QUANTILES, cubics[:, 0], distances)
    lower_half = slice(1, _QUANTILES // 2)
    tails = np.arange(_QUANTILES)[lower_half] / _QUANTILES
    return Curve(
        cubics=cubics,
        middle=middle,
        cells_per_scale=cells_per_scale,
        reach=reach,
        quantiles=quantiles,
        bulk=-quantiles[1],
        tail_fit=np.polyfit(-quantiles[lower_half], tails**-0.25, 4, w=tails),
    )


def _cubics(density: Array) -> Array:
    edges, centres = density[::2], density[1::2]
    masses = (edges[:-1] + 4 * centres + edges[1:]) / 6  # Simpson's rule
    lower = np.cumsum(np.append(0.0, masses))
    whole = 2 * lower[-1]
    lower, masses, edges = lower / whole, masses / whole, edges / whole
    cdf = np.append(lower[:-1], 1 - lower[:0:-1])
    mass = np.append(masses, masses[::-1])
    slopes = np.append(edges, edges[-2::-1])
    left, right = slopes[:-1], slopes[1:]
    cells = np.stack([cdf, left, 3 * mass - 2 * left - right, left + right - 2 * mass], axis=1)
    return np.append(cells, [[1.0, 0, 0, 0]], axis=0)


@inline
def cdf(curve: Curve, cells_from_mean: float) -> float:
    position = cells_from_mean + curve.middle
    position = position if position > 0.0 else 0.0
    position = position if position < 2 * curve.middle else 2 * curve.middle
    cell = int(position)
    t, cubic = position - cell, curve.cubics + 4 * cell
    return cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]))


@inline
def rough_quantile(curve: Curve, probability: float) -> float:
    position = probability * _QUANTILES
    index = int(position)
    before, after = curve.quantiles[index], curve.quantiles[index + 1]
    return before + (position - index) * (after - before)


@inline
def rough_cdf(curve: Curve, distances: Lanes) -> Lanes:
    """With no look-up: a tail is about a quartic in the distance, to the power -4."""
    z, fit = minimum(maximum(distances, 0.0 - distances), curve.bulk), curve.tail_fit
    quartic = ((z * fit[0] + fit[1]) * z + fit[2]) * (z * z) + (z * fit[3] + fit[4])
    square = quartic * quartic
    tail = 1.0 / (square * square)
    return select(distances < 0.0, tail, 1.0 - tail)
