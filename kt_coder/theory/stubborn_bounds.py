"""What is proven about Stubborn, Max and epsilon-Bayes.

The certificate holds on every sequence. The other bounds are on expectations, when the data come
from the machine of the class whose size is `size`.
"""

import math
from typing import NamedTuple

from kt_coder.theory.stubborn_rule import MARGIN, SIZE_COST

_TOLERANCE_BITS = 1e-6


class Certificate(NamedTuple):
    """Coding with the held machine costs from `lower_bits` to `upper_bits`.

    The cost telescopes to the last machine's score plus the gap at each switch. That score is
    within the margin of the least, and each gap is at least the margin.
    """

    best_phi_bits: float  # the least score in the class
    gaps_bits: float
    lower_bits: float
    upper_bits: float

    @classmethod
    def of(
        cls, best_phi_bits: float, switches: int, gaps_bits: float, margin: float = MARGIN
    ) -> Certificate:
        lower_bits = best_phi_bits + switches * margin
        return cls(best_phi_bits, gaps_bits, lower_bits, best_phi_bits + margin + gaps_bits)

    def admits(self, log_loss_bits: float) -> bool:
        lower, upper = self.lower_bits - _TOLERANCE_BITS, self.upper_bits + _TOLERANCE_BITS
        return lower <= log_loss_bits <= upper


def prior_sum(c: float = SIZE_COST) -> float:
    """The most that a class's priors, 2**(-c * size), add up to. Infinite unless c > 1."""
    return 1 + 1 / (2**c - 2) if c > 1 else math.inf


def switches_bound(size: int, c: float = SIZE_COST) -> float:
    """On Stubborn's expected switches, however long it runs (Theorem 1A). Infinite unless c > 2."""
    return (6 / (2**c - 4) - 2 / (2**c - 2)) * 2 ** (c * size) if c > 2 else math.inf


def excess_mistakes_bound(length: int, size: int, c: float = SIZE_COST) -> float:
    """On the mistakes that Stubborn or Max is expected to make beyond the source's own.

    This is Theorem 1B, with its constant worked out. Infinite unless c > 3.
    """
    return 3.84 * prior_sum(c / 3) * (length**2 * 2 ** (c * size)) ** (1 / 3)


def bayes_excess_mistakes_bound(length: int, prior: float, epsilon: float = 0.0) -> float:
    """The same for epsilon-Bayes, where `prior` is the source's share of the total (Lemma 4)."""
    return length * epsilon + math.sqrt(2 * length * math.log(1 / prior))
