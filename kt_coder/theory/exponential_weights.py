"""Exponential weights over a finite set of experts (Freund 1996, eq. 13 to 17).

An expert's weight is its prior times exp(-eta * its loss so far). Under log loss with eta = 1,
that is the Bayes mixture.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory.code_lengths import Reals
from kt_coder.theory.copying import CopiedWhole
from kt_coder.theory.losses import Loss, loss_named
from kt_coder.theory.machines import probabilities
from kt_coder.theory.symbols import checked_symbol


def combine(loss: Loss, eta: float, weights: Reals, advice: Reals) -> Reals:
    """A prediction whose loss on either bit is at most the fall in -c ln(total weight).

    The first axis of `weights` runs over the experts, whose predictions are `advice`.
    """
    if loss.name == "log":
        return np.minimum(advice @ weights / weights.sum(axis=0), 1.0)
    after_zero, after_one = (np.exp(-eta * loss.of(advice, bit)) @ weights for bit in (0, 1))
    with np.errstate(divide="ignore"):  # at a huge eta, one of them underflows
        return np.clip((1 + loss.scale(eta) * np.log(after_one / after_zero)) / 2, 0.0, 1.0)


class ExponentialWeights(CopiedWhole):
    """Predicts nearly as well as the best of `experts`, on every sequence.

    An expert is a fixed P(1) or row of weights, or any object with `predict()` and `update()`.
    More than two symbols need log loss. `priors` are weights, equal by default. `eta` defaults to
    1, or to 2 under square loss.

    With `switching`, it also competes with every way of changing experts now and then: after step
    t, a share 1/(t + 1) of each weight moves evenly to the others.
    """

    def __init__(
        self,
        experts: Sequence[Any],
        loss: str = "log",
        priors: Sequence[float] | None = None,
        eta: float | None = None,
        *,
        switching: bool = False,
    ) -> None:
        self.experts = list(experts)
        self._loss = loss_named(loss)
        self._eta = self._loss.eta if eta is None else eta
        self._scale = self._loss.scale(self._eta)
        weights = np.ones(len(self.experts)) if priors is None else np.array(priors, float)
        are_weights = np.all((weights > 0) & np.isfinite(weights))
        if not (self.experts and weights.shape == (len(self.experts),) and are_weights):
            raise OptionError("give at least one expert, and a prior above 0 for each")
        self.switching = switching and len(self.experts) > 1
        # An expert's weight sums those of all the paths that end in it.
        self._log_weights = self._log_heaviest = np.log(weights / weights.sum())
        self._steps = 0
        self.expert_losses = np.zeros(len(self.experts))
        self.total_loss = 0.0

    def predict(self) -> Any:
        """P(1) on two symbols, and otherwise a probability for each."""
        return self._combined(self._advice())

    def update(self, symbol: int) -> None:
        advice = self._advice()
        symbol = checked_symbol(symbol, advice.shape[1])
        losses = self._losses(advice, symbol)
        weights, heaviest = self._log_weights, self._log_heaviest
        if self.switching and self._steps:
            heaviest = _shared(heaviest, self._steps, np.maximum)
        if np.isinf(weights - losses).all():
            raise ValueError(f"every expert has ruled out the sequence, at the symbol {symbol}")
        if self._loss.name == "log":
            # In logarithms, since a prediction within 1e-16 of certainty rounds to it.
            step_loss = np.logaddexp.reduce(weights) - np.logaddexp.reduce(weights - losses)
        else:
            step_loss = self._loss.of(self._combined(advice), symbol)
        self.total_loss += float(step_loss)
        self.expert_losses = self.expert_losses + losses
        self._steps += 1
        self._log_heaviest, weights = heaviest - self._eta * losses, weights - self._eta * losses
        weights -= weights.max()
        self._log_weights = (
            _shared(weights, self._steps, np.logaddexp) if self.switching else weights
        )
        for expert in self.experts:
            if hasattr(expert, "predict"):
                expert.update(symbol)

    def loss_bound(self) -> float:
        """What `total_loss` is proven not to exceed (eq. 15).

        With equal priors, under log or square loss, it is the best expert's loss plus ln(N)/eta.
        With switching, it is the least that any path of experts proves.
        """
        return -self._scale * float(self._log_heaviest.max())

    def _losses(self, advice: Reals, symbol: int) -> Reals:
        if advice.shape[1] == 2:
            return self._loss.of(advice[:, 1], symbol)
        return self._loss.of(advice[:, symbol], 1)

    def _combined(self, advice: Reals) -> Any:
        weights = np.exp(self._log_weights - self._log_weights.max())
        if advice.shape[1] == 2:
            return float(combine(self._loss, self._eta, weights, advice[:, 1]))
        return combine(self._loss, self._eta, weights, advice.T)

    def _advice(self) -> Reals:
        """A row for each expert."""
        rows = []
        for number, expert in enumerate(self.experts):
            prediction = expert.predict() if hasattr(expert, "predict") else expert
            try:
                rows.append(probabilities(prediction))
            except ValueError:
                raise ValueError(
                    f"expert {number} must give one P(1), from 0 to 1, or a weight for each symbol"
                ) from None
            if len(rows[-1]) != len(rows[0]):
                sizes = f"{len(rows[-1])} symbols, but expert 0 has {len(rows[0])}"
                raise ValueError(f"expert {number} has {sizes}")
        if len(rows[0]) != 2 and self._loss.name != "log":
            raise ValueError(f"{self._loss.name} loss is for bits, not for {len(rows[0])} symbols")
        return np.array(rows)


def _shared(log_weights: Reals, step: int, join: np.ufunc) -> Reals:
    """After `step`. `join` combines what stays with an expert and what each other passes on."""
    padded = np.concatenate([[-np.inf], log_weights, [-np.inf]])
    others = join(join.accumulate(padded)[:-2], join.accumulate(padded[::-1])[::-1][2:])
    passed = others - math.log((step + 1) * (len(log_weights) - 1))
    return join(log_weights + math.log(step / (step + 1)), passed)
