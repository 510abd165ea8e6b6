"""The standard normal CDF as 2,048 cubic pieces, the same to the last bit on every machine.

Each piece matches the CDF's value and slope at both its ends, so the mass of any interval within
8 standard deviations is right to 2 parts in 10**6. Beyond those the CDF is flat.
"""

import functools

import numpy as np

from kt_coder.distributions.arrays import Array
from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, Struct, struct

CELLS_PER_STD = 128
_MIDDLE = 8 * CELLS_PER_STD
_QUANTILES = 4096
_DECAY = 1 - 2.0**-17 + 2.0**-35 - 2.0**-51 / 6  # exp(-z**2 / 2) at half a cell, z = 1/256


@struct
class Normal(Struct):
    cubics: F64s  # four coefficients a cell, lowest power first
    quantiles: F64s  # they only speed up the decoder's search, and shape no byte


@functools.cache
def standard_normal() -> Normal:
    cubics = _cubics()
    positions = np.arange(len(cubics)) - _MIDDLE
    quantiles = np.interp(np.arange(_QUANTILES + 2) / _QUANTILES, cubics[:, 0], positions)
    return Normal(cubics=cubics, quantiles=quantiles / CELLS_PER_STD)


def _cubics() -> Array:
    """Built from products and sums in a fixed order, since `exp` differs between machines."""
    # The density at k half cells is _DECAY ** (k * k), and squares are sums of odd numbers.
    odd_powers = np.cumprod([_DECAY] + [_DECAY * _DECAY] * (2 * _MIDDLE - 1))
    density = np.cumprod(np.append(1.0, odd_powers))[::-1]  # from -8 up to 0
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
def cdf(normal: Normal, cells_from_mean: float) -> float:
    position = min(max(cells_from_mean + _MIDDLE, 0.0), 2.0 * _MIDDLE)
    cell = int(position)
    t, cubic = position - cell, normal.cubics + 4 * cell
    return cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]))


@inline
def rough_quantile(normal: Normal, probability: float) -> float:
    position = probability * _QUANTILES
    index = int(position)
    before, after = normal.quantiles[index], normal.quantiles[index + 1]
    return before + (position - index) * (after - before)
