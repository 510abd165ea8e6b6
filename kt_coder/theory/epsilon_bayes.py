"""The Bayes mixture of a finite class, with a threshold that an adversary may nudge."""

from collections.abc import Sequence

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory.exponential_weights import ExponentialWeights
from kt_coder.theory.machines import Machine, is_binary
from kt_coder.theory.stubborn_rule import SIZE_COST, machine_size


class EpsilonBayes(ExponentialWeights):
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
            raise OptionError(f"epsilon is from 0 to 1, not {epsilon!r}")
        super().__init__(machines, "log", priors)
        self.epsilon = epsilon

    def posterior(self) -> list[float]:
        """Each machine's share of the mixture."""
        log_weights = self._log_weights
        return np.exp(log_weights - np.logaddexp.reduce(log_weights)).tolist()

    def predict(self) -> float:
        if not is_binary(p_one := super().predict()):
            raise ValueError(f"epsilon-Bayes mixes machines on bits, not on {len(p_one)} symbols")
        return p_one

    def guess(self, lean: int = 0) -> int:
        """0 if the mixture's P(0) is above (1 + lean * epsilon) / 2, else 1."""
        if lean not in (-1, 0, 1):
            raise ValueError(f"lean is -1, 0 or 1, not {lean!r}")
        return 0 if 1 - self.predict() > (1 + lean * self.epsilon) / 2 else 1
