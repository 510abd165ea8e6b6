"""Normalised maximum likelihood on bits (Shtarkov 1987), without its sum over all sequences.

A sequence of T bits with k ones has probability proportional to (k/T)**k (1 - k/T)**(T - k).
Everything is built from three functions that stay near a power of n, so nothing overflows:

    s(n) = n**n e**-n / n!        g(n) = Gamma(n + 1/2) / n!        h(n) = sqrt(2 pi) s(n) / g(n)

`count_mass` shapes coded bytes, so it keeps to + - * / and square roots, in a fixed order.
"""

import functools
import math
from array import array

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import F64s, Struct, struct

_SERIES_FROM = 64  # where the series for s, g and h are good to 2e-13
LONG_HORIZON = 2 * _SERIES_FROM  # below it, conditionals are exact sums
_STRIDE_BITS = 7  # strides of 1/128 of the way to the nearer end keep sums good to 1e-11

# h(n) is close to the sum of c[i] / ((n - 1/2) (n - 3/2) ... (n - i + 1/2)).
H_SERIES = (
    1.0,
    1 / 24,
    -23 / 1152,
    11237 / 414720,
    -2482411 / 39813120,
    272785979 / 1337720832,
    -4175309343349 / 4815794995200,
    525035501918789 / 115579079884800,
)
_TERMS = len(H_SERIES)


@struct
class Series(Struct):
    coefficients: F64s
    errors: F64s  # h(n) less the series, below `_SERIES_FROM`


@inline
def s(n: float) -> float:
    if n < _SERIES_FROM:
        product = 1.0
        for factor in range(1, int(n) + 1):
            product *= n / (math.e * factor)
        return product
    x = 1 / n
    tail = 139 / 51840 - x * (571 / 2488320 + x * (163879 / 209018880))
    return (1 - x * (1 / 12 - x * (1 / 288 + x * tail))) / math.sqrt(2 * math.pi * n)


@inline
def g(n: int) -> float:
    if n < _SERIES_FROM:
        product = math.sqrt(math.pi)
        for factor in range(1, n + 1):
            product *= (factor - 0.5) / factor
        return product
    y = n + 0.25
    x = 1 / (y * y)
    return (1 - x * (1 / 64 - x * (21 / 8192 - x * (671 / 524288)))) / math.sqrt(y)


def h(n: int) -> float:
    return math.sqrt(2 * math.pi) * s(n) / g(n)


@inline
def count_mass(length: int, start: int, stop: int, others: int = 1) -> float:
    """The sum of NML's weights for a symbol's count k, over k from `start` up to `stop`.

    The terms are smooth away from both ends, so Gauss's two-point rule sums a stride at a time.
    """
    mass = 0.0
    while start < stop:
        stride = min(1 + (min(start, length - start) >> _STRIDE_BITS), stop - start)
        centre = start + (stride - 1) / 2
        spread = math.sqrt((stride - 1.0) * (stride + 1.0) / 12)
        below, above = centre - spread, centre + spread
        mass += stride / 2 * (_weight(length, below, others) + _weight(length, above, others))
        start += stride
    return mass


@inline
def _weight(length: int, count: float, others: int) -> float:
    """`others` is the number of symbols that share the rest."""
    return s(count) * s(length - count) * _normaliser(length - count, others)


@inline
def _normaliser(n: float, alphabet: int) -> float:
    """By Kontkanen and Myllymäki's recurrence, from Ramanujan's series for two symbols."""
    if alphabet == 1:
        return 1.0
    smaller = normaliser = term = 1.0
    if n < _SERIES_FROM:
        for step in range(int(n)):
            term *= 1 - step / n
            normaliser += term
    else:
        x = 1 / n
        normaliser = 1 / (2 * s(n)) + 2 / 3 - x * (4 / 135 - x * (8 / 2835 + x * (16 / 8505)))
    for size in range(1, alphabet - 1):
        smaller, normaliser = normaliser, normaliser + n / size * smaller
    return normaliser


def nml_p_one(horizon: int, ones: int, zeros: int) -> float:
    """NML's probability that the next bit is 1, in constant time."""
    if ones + zeros >= horizon:
        raise ValueError(f"nml's horizon of {horizon} bits has been reached")
    if horizon < LONG_HORIZON:
        one, zero = _completions(horizon, ones + 1, zeros), _completions(horizon, ones, zeros + 1)
        return one / (one + zero)
    return reweighted_kt(horizon, ones, zeros, h_series_table())


def _completions(horizon: int, ones: int, zeros: int) -> int:
    """The total weight of the sequences that start with these counts."""
    left = horizon - ones - zeros
    return sum(
        math.comb(left, k - ones) * k**k * (horizon - k) ** (horizon - k)
        for k in range(ones, ones + left + 1)
    )


@kernel
def reweighted_kt(horizon: int, ones: int, zeros: int, series: Series) -> float:
    """NML is KT with each final count k reweighted by h(k) h(horizon - k)."""
    one = (ones + 0.5) * _mean_weight(horizon, ones + 1, zeros, series)
    zero = (zeros + 0.5) * _mean_weight(horizon, ones, zeros + 1, series)
    return one / (one + zero)


@inline
def _mean_weight(horizon: int, ones: int, zeros: int, series: Series) -> float:
    """The mean of h(k) h(horizon - k) under KT's beta-binomial law for the final count k.

    By Vandermonde's identity, each product of two terms of the series has a closed-form mean.
    """
    seen, mean, outer = ones + zeros, 0.0, 1.0
    for i in range(_TERMS):
        inner = outer
        for j in range(_TERMS):
            mean += series.coefficients[i] * series.coefficients[j] * inner
            inner *= (seen - i - j) / ((horizon - i - j) * (zeros - j - 0.5))
        outer *= (seen - i) / ((horizon - i) * (ones - i - 0.5))
    return mean + _repair(horizon, ones, zeros, series) + _repair(horizon, zeros, ones, series)


@inline
def _repair(horizon: int, rare: int, common: int, series: Series) -> float:
    """What the series misses where one bit's final count, now `rare`, is too small for it."""
    if rare >= _SERIES_FROM:
        return 0.0
    chance = g(horizon - rare) / g(common)
    for j in range(rare):
        chance *= (rare + common - j) / (horizon - j)
    missed = 0.0
    for k in range(rare, min(_SERIES_FROM, horizon - common + 1)):
        missed += chance * series.errors[k] * _h_series(series.coefficients, horizon - k)
        chance *= (horizon - common - k) * (k + 0.5) / ((k - rare + 1) * (horizon - k - 0.5))
    return missed


@inline
def _h_series(coefficients: F64s, n: int) -> float:
    total, term = 0.0, 1.0
    for i in range(_TERMS):
        total += coefficients[i] * term
        term /= n - i - 0.5
    return total


@functools.cache
def h_series_table() -> Series:
    errors = [h(n) - _h_series(H_SERIES, n) for n in range(_SERIES_FROM)]
    return Series(coefficients=array("d", H_SERIES), errors=array("d", errors))
