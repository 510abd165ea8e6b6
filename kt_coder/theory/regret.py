"""Exact regret over all 2**T sequences of a length, with no sampling.

Every rule here depends only on counts, so a sequence is a path through the lattice of (bits, ones).
One sweep finds the worst and the mean loss of the paths to each point, in time T**2. Under log
loss all paths to a point lose the same, and a closed form takes time T.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from kt_coder.errors import LimitError, OptionError
from kt_coder.theory.code_lengths import Reals
from kt_coder.theory.coin_rules import Bound, Rule, binomial
from kt_coder.theory.losses import Loss
from kt_coder.theory.strategies import Strategy

MAX_CLOSED_FORM_LENGTH = 10**7
MAX_SWEEP_LENGTH = 30_000
TOLERANCE = 1e-6  # for rounding, since two strategies meet their bounds exactly

_SLICE = 1 << 13


class Regrets(NamedTuple):
    """A strategy's regret at one length. The arrays are indexed by the number of ones."""

    strategy: Strategy
    length: int
    worst: Reals  # the largest among the sequences with so many ones
    mean: Reals  # over those sequences
    bound: Reals | None

    def average(self, coin: float) -> float:
        """The expected loss on bits from a coin, less that of a predictor that knows the coin."""
        if not 0 <= coin <= 1:
            raise OptionError(f"a coin's P(1) is from 0 to 1, not {coin!r}")
        ones, chances = binomial(self.length, coin)
        loss = self.strategy.loss
        ideal = round(coin) if loss.name == "absolute" else coin
        rival_gap = self.strategy.best_loss(ones, self.length) - loss.total(
            float(ideal), ones, self.length - ones
        )
        return float(np.sum(chances * (self.mean[ones] + rival_gap)))  # `@` starts threads

    def within_bound(self, ones: Any = slice(None)) -> bool | None:
        """Whether the bound holds for every count of ones, or for those given."""
        if self.bound is None:
            return None
        return bool(np.all(self.worst[ones] <= self.bound[ones] + TOLERANCE))


def check_length(strategy: Strategy, length: int) -> None:
    if operator.index(length) < 1:
        raise OptionError(f"the length is at least 1, not {length}")
    limit = MAX_CLOSED_FORM_LENGTH if strategy.closed_form else MAX_SWEEP_LENGTH
    if length > limit:
        subject = f"{strategy.name} under {strategy.loss.name} loss"
        raise LimitError(f"the length is at most {limit:,} for {subject}, not {length:,}")


def exact_regrets(strategy: Strategy, length: int) -> Regrets:
    check_length(strategy, length)
    if strategy.closed_form:
        worst = mean = _by_ones(strategy.closed_form, length)
    else:
        assert strategy.rule
        best = _by_ones(strategy.best_loss, length)
        worst, mean = (total - best for total in _sweep(strategy.rule, strategy.loss, length))
    bound = strategy.bound and _by_ones(strategy.bound, length)
    return Regrets(strategy, length, worst, mean, bound)


def _by_ones(function: Bound, length: int) -> Reals:
    """A slice at a time, so that the formula's temporary arrays stay in the cache."""
    values = np.empty(length + 1)
    for start in range(0, length + 1, _SLICE):
        stop = min(start + _SLICE, length + 1)
        values[start:stop] = function(np.arange(start, stop), length)
    return values


def _sweep(rule: Rule, loss: Loss, length: int) -> tuple[Reals, Reals]:
    """The largest and the mean total loss for each final count of ones."""
    counts = np.arange(length + 1.0)
    worst, mean = np.zeros(length + 1), np.zeros(length + 1)
    for seen in range(length):
        ones = counts[: seen + 1]
        p = rule(ones, seen, length)
        on_zero, on_one = loss.of(p, 0), loss.of(p, 1)
        before, after_one = slice(seen + 1), slice(1, seen + 2)

        by_one = worst[before] + on_one
        worst[before] += on_zero
        np.maximum(worst[after_one], by_one, out=worst[after_one])

        # Of the paths to k ones in n bits, k / n end in a one.
        by_one = (mean[before] + on_one) * counts[after_one]
        mean[before] = (mean[before] + on_zero) * counts[seen + 1 : 0 : -1]
        mean[after_one] += by_one
        mean[: seen + 2] *= 1 / (seen + 1)
    return worst, mean
