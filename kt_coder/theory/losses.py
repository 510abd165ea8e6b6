"""The three losses of Freund (1996), for a prediction p that the next bit is 1.

Log loss is in nats here, as in the paper. Every function is elementwise.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory.code_lengths import Reals, best_coin_nats

_ENDLESS = 1e200  # for a certain miss: unlike infinity, it costs nothing if it never happens


class Loss(NamedTuple):
    name: str
    of: Callable[[Reals, int], Reals]  # given p and the bit
    best_coin: Callable[[Reals, Reals], Reals]  # a fixed p's least total, given k ones in n bits
    eta: float  # the usual learning rate of exponential weights

    def total(self, p: Reals, ones: Reals, zeros: Reals) -> Reals:
        """What a fixed p loses on so many ones and zeros."""
        on_one, on_zero = (np.minimum(self.of(p, bit), _ENDLESS) for bit in (1, 0))
        return ones * on_one + zeros * on_zero

    def scale(self, eta: float) -> float:
        """Freund's c: exponential weights at this rate lose at most -c ln(total weight)."""
        if self.name == "absolute" and 0 < eta < math.inf:
            return -0.5 / math.log1p(math.expm1(-eta) / 2)
        if 0 < eta <= self.eta:
            return 1 / eta
        limit = "finite" if self.name == "absolute" else f"at most {self.eta:g}"
        raise OptionError(f"under {self.name} loss, eta is above 0 and {limit}, not {eta!r}")


def _log_loss(p: Reals, bit: int) -> Reals:
    with np.errstate(divide="ignore"):  # a certain miss costs infinity
        return -np.log(p) if bit else -np.log1p(-p)


LOG = Loss("log", _log_loss, best_coin_nats, 1.0)
SQUARE = Loss("square", lambda p, bit: (bit - p) ** 2, lambda k, n: k * (1 - k / n), 2.0)
ABSOLUTE = Loss("absolute", lambda p, bit: abs(bit - p), lambda k, n: np.minimum(k, n - k), 1.0)


def loss_named(name: str) -> Loss:
    for loss in (LOG, SQUARE, ABSOLUTE):
        if loss.name == name:
            return loss
    raise OptionError(f"the loss is log, square or absolute, not {name!r}")
