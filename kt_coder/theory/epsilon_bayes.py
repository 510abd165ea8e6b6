"""The Bayes mixture of a finite class, with a threshold that an adversary may nudge."""

import math
from collections.abc import Sequence

import numpy as np

from kt_coder.theory.machines import Machine, loss_bits, probabilities
from kt_coder.theory.stubborn_rule import SIZE_COST, machine_size


class EpsilonBayes:
    """Mixes binary machines by their posterior. Its guesses are how Stubborn's are analysed.

    `priors` are weights, by default those that Stubborn gives the same class.
    """

    def __init__(
        self,
        machines: Sequence[Machine],
        epsilon: float = 0.0,
        priors: Sequence[float] | None = None,
    ) -> None:
        if priors is None:
            priors = [2.0 ** (-SIZE_COST * machine_size(index)) for index in range(len(machines))]
        if not 0 <= epsilon <= 1:
            raise ValueError(f"epsilon is from 0 to 1, not {epsilon!r}")
        if not 0 < len(machines) == len(priors) or not all(0 < p < math.inf for p in priors):
            raise ValueError("give at least one machine, and a prior above 0 for each")
        self.machines = list(machines)
        self.epsilon = epsilon
        self._scores = -np.log2(priors)

    def posterior(self) -> list[float]:
        """Each machine's share of the mixture."""
        weights = np.exp2(self._scores.min() - self._scores)
        return (weights / weights.sum()).tolist()

    def predict(self) -> float:
        """The mixture's P(1)."""
        rows = [probabilities(machine.predict()) for machine in self.machines]
        if any(len(row) != 2 for row in rows):
            raise ValueError("epsilon-Bayes takes binary machines only")
        return min(float(np.dot(self.posterior(), rows)[1]), 1.0)

    def guess(self, lean: int = 0) -> int:
        """0 if the mixture's P(0) is above (1 + lean * epsilon) / 2, else 1."""
        if lean not in (-1, 0, 1):
            raise ValueError(f"lean is -1, 0 or 1, not {lean!r}")
        return 0 if 1 - self.predict() > (1 + lean * self.epsilon) / 2 else 1

    def update(self, symbol: int) -> None:
        scores = self._scores + [loss_bits(each.predict(), symbol) for each in self.machines]
        if scores.min() == math.inf:
            raise ValueError(f"every machine has ruled out the sequence, at the symbol {symbol}")
        self._scores = scores
        for machine in self.machines:
            machine.update(int(symbol))
