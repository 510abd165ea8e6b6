"""Exponential weights over a finite set of experts (Freund 1996, eq. 13 to 17).

An expert's weight is its prior times exp(-eta * its loss so far). Under log loss with eta = 1,
that is the Bayes mixture.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory.code_lengths import Reals
from kt_coder.theory.copying import CopiedWhole
from kt_coder.theory.losses import Loss, loss_named
from kt_coder.theory.machines import probabilities


def combine(loss: Loss, eta: float, log_weights: Reals, advice: Reals) -> Reals:
    """A prediction whose loss on either bit is at most the fall in -c ln(total weight).

    The first axis of `log_weights` runs over the experts, whose predictions are `advice`.
    """
    weights = np.exp(log_weights - log_weights.max(axis=0))
    if loss.name == "log":
        return np.minimum(advice @ weights / weights.sum(axis=0), 1.0)
    after_zero, after_one = (np.exp(-eta * loss.of(advice, bit)) @ weights for bit in (0, 1))
    with np.errstate(divide="ignore"):  # at a huge eta, one of them underflows
        return np.clip((1 + loss.scale(eta) * np.log(after_one / after_zero)) / 2, 0.0, 1.0)


def as_bit(symbol: Any) -> int:
    if symbol not in (0, 1):
        raise ValueError(f"a bit is 0 or 1, not {symbol!r}")
    return int(symbol)


class ExponentialWeights(CopiedWhole):
    """Predicts bits nearly as well as the best of `experts`, on every sequence.

    An expert is a fixed P(1), or any object with `predict()` and `update()`. `priors` are weights,
    equal by default. `eta` defaults to 1, or to 2 under square loss.
    """

    def __init__(
        self,
        experts: Sequence[Any],
        loss: str = "log",
        priors: Sequence[float] | None = None,
        eta: float | None = None,
    ) -> None:
        self.experts = list(experts)
        self._loss = loss_named(loss)
        self._eta = self._loss.eta if eta is None else eta
        self._scale = self._loss.scale(self._eta)
        weights = np.ones(len(self.experts)) if priors is None else np.array(priors, float)
        are_weights = np.all((weights > 0) & np.isfinite(weights))
        if not (self.experts and weights.shape == (len(self.experts),) and are_weights):
            raise OptionError("give at least one expert, and a prior above 0 for each")
        self._log_priors = np.log(weights / weights.sum())
        self.expert_losses = np.zeros(len(self.experts))
        self.total_loss = 0.0

    def predict(self) -> float:
        return self._combined(self._advice())

    def update(self, bit: int) -> None:
        bit, advice = as_bit(bit), self._advice()
        expert_losses = self.expert_losses + self._loss.of(advice, bit)
        if np.isinf(expert_losses).all():
            raise ValueError(f"every expert has ruled out the sequence, at the bit {bit}")
        self.total_loss += float(self._step_loss(advice, bit))
        self.expert_losses = expert_losses
        for expert in self.experts:
            if hasattr(expert, "predict"):
                expert.update(bit)

    def loss_bound(self) -> float:
        """What `total_loss` is proven not to exceed (eq. 15).

        With equal priors, under log or square loss, it is the best expert's loss plus ln(N)/eta.
        """
        return -self._scale * float(self._log_weights().max())

    def _log_weights(self) -> Reals:
        return self._log_priors - self._eta * self.expert_losses

    def _step_loss(self, advice: Reals, bit: int) -> Reals:
        if self._loss.name != "log":
            return self._loss.of(self._combined(advice), bit)
        # In logarithms, since a prediction within 1e-16 of certainty rounds to it.
        before = self._log_weights() - self._log_weights().max()
        after = before - self._loss.of(advice, bit)
        return np.logaddexp.reduce(before) - np.logaddexp.reduce(after)

    def _combined(self, advice: Reals) -> float:
        return float(combine(self._loss, self._eta, self._log_weights(), advice))

    def _advice(self) -> Reals:
        advice = np.empty(len(self.experts))
        for number, expert in enumerate(self.experts):
            prediction = expert.predict() if hasattr(expert, "predict") else expert
            try:
                _, advice[number] = probabilities(prediction)
            except ValueError:
                raise ValueError(
                    f"expert {number} must give one P(1), from 0 to 1, or a weight for each bit"
                ) from None
        return advice
