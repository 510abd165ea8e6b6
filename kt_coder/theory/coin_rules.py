"""Predictions that compete with every fixed coin, and their regret bounds (Freund 1996).

A rule gives P(1) from the number of ones, the number of bits seen, and the horizon. It takes an
array of counts, so one call predicts after every history of a length. A bound is a function of
the final count of ones and the length. Equation numbers are the paper's, corrected.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kt_coder.theory.code_lengths import LN2, Reals, with_endpoint_coins

type Rule = Callable[[Any, int, int], Reals]
type Bound = Callable[[Any, int], Reals]

_ERF_IS_ONE = 6.0  # in doubles, from here on


def kt_rule(ones: Any, seen: int, horizon: int) -> Reals:
    """Exponential weights under log loss with Jeffreys' prior (eq. 11)."""
    return (ones + 0.5) / (seen + 1)


def kt_bound(ones: Any, length: int) -> Reals:
    """Eq. 29."""
    rarer = np.minimum(ones, length - ones)
    interior = math.log(math.pi * (length + 1) / 2) / 2
    return interior + 1 / (4 * rarer + 2) + 1 / (360 * (length + 1) ** 3)


def xie_barron_bound(ones: Any, length: int) -> Reals:
    return with_endpoint_coins(kt_bound(ones, length), ones, length)


def square_rule(ones: Any, seen: int, horizon: int) -> Reals:
    """Exponential weights under square loss with a uniform prior.

    Eq. 17 allows an interval. Eq. 12 is its upper end; this is the point that treats 0 and 1 alike.
    """
    ratio = _erf_sum(ones + 1, seen + 1) / _erf_sum(ones, seen + 1)
    return kt_rule(ones, seen, horizon) + np.log(ratio) / 4


def square_bound(ones: Any, length: int) -> Reals:
    """Eq. 33. Its largest value, for constant sequences, is below eq. 34: ln(length)/4 + 0.257."""
    return math.log(2 * length / math.pi) / 4 + np.log(2 / _erf_sum(ones, length)) / 2


def absolute_rule(ones: Any, seen: int, horizon: int) -> Reals:
    """Exponential weights over the coins 0 and 1, at the best rate for the horizon."""
    return _logistic(math.sqrt(8 * LN2 / horizon) * (2 * ones - seen))


def absolute_bound(ones: Any, length: int) -> Reals:
    return math.sqrt(length * LN2 / 2)


def anytime_rule(ones: Any, seen: int, horizon: int) -> Reals:
    """`absolute_rule` for an unknown horizon, at a falling rate."""
    return _logistic(math.sqrt(4 * LN2 / (seen + 1)) * (2 * ones - seen))


def anytime_bound(ones: Any, length: int) -> Reals:
    return math.sqrt(length * LN2)


def cover_rule(ones: Any, seen: int, horizon: int) -> Reals:
    """Minimax under absolute loss: the chance that ones win if the later bits are fair."""
    counts, chances = binomial(horizon - seen - 1, 0.5)
    at_least = np.cumsum(chances[::-1])[::-1]
    tie = (horizon - 1) / 2 - ones
    # Where `tie` is a whole count, interpolation gives it half of that count's chance.
    edges = np.append(counts, counts[-1] + 1) - 0.5
    return np.interp(tie, edges, np.append(np.minimum(at_least, 1.0), 0.0))


def cover_bound(ones: Any, length: int) -> Reals:
    """Exactly the regret of `cover_rule`, on every sequence. Near sqrt(length / 2 pi)."""
    return length / 2 * binomial(length - 1, 0.5)[1].max()


def binomial(trials: int, p: float) -> tuple[Any, Reals]:
    """The counts that have a chance above about 1e-22, and those chances."""
    if p in (0, 1):
        return np.array([round(p * trials)]), np.ones(1)
    reach = 10 * math.sqrt(trials * p * (1 - p)) + 40
    counts = np.arange(max(0, int(trials * p - reach)), min(trials, int(trials * p + reach)) + 1)
    log_ratios = np.log((trials - counts[:-1]) / counts[1:]) + math.log(p / (1 - p))
    logs = np.append(0.0, np.cumsum(log_ratios))
    chances = np.exp(logs - logs.max())
    return counts, chances / chances.sum()


def _logistic(x: Reals) -> Reals:
    return (1 + np.tanh(x / 2)) / 2


def _erf_sum(ones: Any, length: int) -> Reals:
    """How much of the weight's Gaussian lies between the coins 0 and 1, out of 2."""
    arguments = np.array([ones, length - ones]) * math.sqrt(2 / length)
    values, small = np.ones_like(arguments), arguments < _ERF_IS_ONE
    values[small] = list(map(math.erf, arguments[small].tolist()))  # NumPy has no erf
    return values[0] + values[1]
