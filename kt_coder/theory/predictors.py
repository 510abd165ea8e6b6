"""Step-by-step predictors that compete with every fixed distribution."""

import operator

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory.code_lengths import Reals
from kt_coder.theory.copying import CopiedWhole
from kt_coder.theory.strategies import strategies_for
from kt_coder.theory.symbols import checked_symbol


class AllCoins:
    """Predicts bits nearly as well as the best coin in hindsight, under any of the three losses.

    `strategy` is a name that `ktc regret` lists for the loss. The default is exponential weights
    over all coins, which needs no horizon. For `nml` and `xie-barron`, see `kt_coder.models`.
    """

    _p_one: float | None = None  # kept for `update`, since some rules are slow

    def __init__(
        self, loss: str = "log", strategy: str | None = None, horizon: int | None = None
    ) -> None:
        usable = {s.name: (s, s.rule) for s in strategies_for(loss) if s.rule}
        strategy = strategy or next(iter(usable))
        if strategy not in usable:
            raise OptionError(
                f"under {loss} loss, choose from {', '.join(usable)}, not {strategy!r}"
            )
        chosen, self._rule = usable[strategy]
        self._loss = chosen.loss
        if horizon is None and chosen.needs_horizon:
            raise OptionError(f"{strategy} must know how many bits will come: give a horizon")
        if horizon is not None and operator.index(horizon) < 1:
            raise OptionError(f"the horizon is at least 1, not {horizon}")
        self.horizon = horizon
        self.ones = self.seen = 0
        self.total_loss = 0.0

    def predict(self) -> float:
        if self.seen == self.horizon:
            raise ValueError(f"the horizon of {self.horizon} bits has been reached")
        if self._p_one is None:
            self._p_one = float(self._rule(self.ones, self.seen, self.horizon or 0))
        return self._p_one

    def update(self, bit: int) -> None:
        bit = checked_symbol(bit, 2)
        self.total_loss += float(self._loss.of(self.predict(), bit))
        self.ones += bit
        self.seen += 1
        self._p_one = None

    def regret(self) -> float:
        """`total_loss` less that of the best coin for the bits so far."""
        return self.total_loss - float(self._loss.best_coin(self.ones, self.seen or 1))


class KTEstimator(CopiedWhole):
    """KT on symbols from 0 to `alphabet` - 1: each has weight 1/2 more than its count."""

    def __init__(self, alphabet: int) -> None:
        if operator.index(alphabet) < 1:
            raise OptionError(f"an alphabet has at least 1 symbol, not {alphabet}")
        self.counts = np.zeros(alphabet, np.int64)

    def predict(self) -> Reals:
        weights = self.counts + 0.5
        return weights / weights.sum()

    def update(self, symbol: int) -> None:
        self.counts[checked_symbol(symbol, len(self.counts))] += 1
