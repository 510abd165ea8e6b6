"""Base-2 logarithms for kernels, good to a few roundings.

They use only + - * /, so they need no C library and are the same on every machine.
"""

import math

from kt_coder.native.kernel import inline
from kt_coder.native.scalars import float_bits, from_float_bits

_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_LOG2_E = 1.4426950408889634
_LOG2_ROOT_TAU = 1.3257480647361595
_ROOT_PI = 1.772453850905516
_STIRLING_FROM = 12  # where four terms of its series are good to 2e-13
_NEGLIGIBLE = -64.0


@inline
def log2(x: float) -> float:
    exponent = (float_bits(x * math.sqrt(2.0)) >> _FRACTION_BITS) - _EXPONENT_BIAS
    near_one = from_float_bits(float_bits(x) - (exponent << _FRACTION_BITS))
    z = (near_one - 1) / (near_one + 1)
    series = 0.0
    for power in range(19, 0, -2):  # of atanh
        series = series * (z * z) + 1 / power
    return exponent + 2 * _LOG2_E * z * series


@inline
def exp2(x: float) -> float:
    """For x up to 0. What is too small to change a sum with 1 is 0."""
    return 0.0 if x < _NEGLIGIBLE else full_exp2(x)


@inline
def full_exp2(x: float) -> float:
    """For x from -1000 to 0."""
    whole = int(x - 0.5)
    rest, series = (x - whole) / _LOG2_E, 1.0
    for term in range(13, 0, -1):
        series = 1 + series * (rest * (1 / term))
    return series * from_float_bits(whole + _EXPONENT_BIAS << _FRACTION_BITS)


@inline
def either_bits(first: float, second: float) -> float:
    """The length whose probability is the sum of those of two lengths."""
    return min(first, second) - log2(1 + exp2(-abs(first - second)))


@inline
def log2_gamma(halves: int) -> float:
    """Of `halves` / 2, which is above 0."""
    if halves < 2 * _STIRLING_FROM:
        gamma = _ROOT_PI if halves & 1 else 1.0
        for factor in range(halves - 2, 0, -2):
            gamma *= factor / 2
        return log2(gamma)
    x = halves / 2
    y = 1 / (x * x)
    series = (1 / 12 - y * (1 / 360 - y * (1 / 1260 - y / 1680))) / x
    return (x - 0.5) * log2(x) + (series - x) * _LOG2_E + _LOG2_ROOT_TAU


@inline
def kt_symbol_bits(count: int) -> float:
    """KT's code length is `kt_context_bits`, less this for each symbol."""
    return float(-count) if count < 2 else log2_gamma(2 * count + 1) - log2(_ROOT_PI)


@inline
def kt_context_bits(visits: int, alphabet: int) -> float:
    return log2_gamma(2 * visits + alphabet) - log2_gamma(alphabet)
