"""Each predictor of bits, with the loss that scores it and the bound that it meets."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.theory import coin_rules as rules
from kt_coder.theory.code_lengths import (
    LN2,
    Reals,
    kt_regrets_nats,
    nml_regret_bits,
    xie_barron_regrets_nats,
)
from kt_coder.theory.coin_rules import Bound, Rule
from kt_coder.theory.exponential_weights import combine
from kt_coder.theory.losses import ABSOLUTE, LOG, SQUARE, Loss, loss_named

MAX_EXPERTS = 16

_MOST_CELLS = 1 << 13
_FAR_BEHIND = -100.0  # such a weight changes no sum, and `exp` is ten times slower near underflow


class Strategy(NamedTuple):
    name: str
    loss: Loss
    description: str
    rule: Rule | None = None  # None for the two that are coding models
    bound: Bound | None = None
    source: str | None = None  # of the bound
    closed_form: Bound | None = None  # the regret itself, where the counts alone decide it
    needs_horizon: bool = False
    experts: tuple[float, ...] = ()  # the coins that it competes with, if not all

    def best_loss(self, ones: Any, length: int) -> Reals:
        """The total loss of the best rival in hindsight."""
        if not self.experts:
            return self.loss.best_coin(ones, length)
        totals = (self.loss.total(p, ones, length - ones) for p in self.experts)
        return functools.reduce(np.minimum, totals)


def _nml_regret(ones: Any, length: int) -> Reals:
    return np.full(np.shape(ones), nml_regret_bits(length) * LN2)


# Each loss's first entry is exponential weights over all coins, with no horizon.
STRATEGIES = (
    Strategy(
        "kt",
        LOG,
        "Krichevsky-Trofimov: exponential weights over all coins",
        rules.kt_rule,
        rules.kt_bound,
        "Freund 1996, eq. 29",
        kt_regrets_nats,
    ),
    Strategy(
        "xie-barron",
        LOG,
        "KT with two added coins near 0 and 1, for a known length",
        bound=rules.xie_barron_bound,
        source="eq. 29 for the mixture's KT part",
        closed_form=xie_barron_regrets_nats,
    ),
    Strategy(
        "nml",
        LOG,
        "Shtarkov's minimax code, for a known length",
        bound=_nml_regret,
        source="Shtarkov's sum, met exactly",
        closed_form=_nml_regret,
    ),
    Strategy(
        "weights",
        SQUARE,
        "exponential weights over all coins",
        rules.square_rule,
        rules.square_bound,
        "Freund 1996, eq. 33",
    ),
    Strategy("kt", SQUARE, "the Bayes mixture of all coins, with Jeffreys' prior", rules.kt_rule),
    Strategy(
        "anytime",
        ABSOLUTE,
        "exponential weights over the coins 0 and 1, at a falling rate",
        rules.anytime_rule,
        rules.anytime_bound,
        "sqrt(T ln 2)",
    ),
    Strategy(
        "weights",
        ABSOLUTE,
        "exponential weights over the coins 0 and 1, for a known length",
        rules.absolute_rule,
        rules.absolute_bound,
        "sqrt(T ln 2 / 2)",
        needs_horizon=True,
    ),
    Strategy(
        "cover",
        ABSOLUTE,
        "Cover's minimax rule, for a known length",
        rules.cover_rule,
        rules.cover_bound,
        "the minimax value, met exactly",
        needs_horizon=True,
    ),
)


def strategies_for(loss: str, experts: Sequence[float] = ()) -> list[Strategy]:
    """The predictors that compete with all coins, or with the given ones, under a loss."""
    scoring = loss_named(loss)
    if not len(experts):
        return [strategy for strategy in STRATEGIES if strategy.loss is scoring]
    if len(experts) > MAX_EXPERTS or not all(0 <= p <= 1 for p in experts):
        raise OptionError(f"experts are up to {MAX_EXPERTS} probabilities, each from 0 to 1")
    if not any(0 < p < 1 for p in experts):
        raise OptionError("Bayes needs an expert strictly between 0 and 1, to survive every bit")
    coins = tuple(map(float, experts))
    mixers = {"bayes": LOG} if scoring is LOG else {"weights": scoring, "bayes": LOG}
    return [_over_coins(name, coins, mixer, scoring) for name, mixer in mixers.items()]


def _over_coins(name: str, coins: tuple[float, ...], mixer: Loss, scoring: Loss) -> Strategy:
    """Exponential weights that learn under the loss `mixer`, and are judged under `scoring`."""
    advice = np.array(coins)

    def mixed(ones: Any, zeros: Any) -> Reals:
        losses = mixer.total(advice[:, None], ones, zeros)
        log_weights = np.maximum(mixer.eta * (losses.min(axis=0) - losses), _FAR_BEHIND)
        return combine(mixer, mixer.eta, np.exp(log_weights), advice)

    def rule(ones: Any, seen: int, horizon: int) -> Reals:
        # Larger tables would be mapped afresh at each step, which costs more than filling them.
        parts = np.array_split(ones, len(ones) * len(coins) // _MOST_CELLS + 1)
        return np.concatenate([mixed(part, seen - part) for part in parts])

    def bound(ones: Any, length: int) -> Reals:
        best = strategy.best_loss(ones, length)
        return mixer.scale(mixer.eta) * (math.log(len(coins)) + mixer.eta * best) - best

    def bayes_regret(ones: Any, length: int) -> Reals:
        best = strategy.best_loss(ones, length)
        leads = (best - LOG.total(p, ones, length - ones) for p in coins)
        return math.log(len(coins)) - functools.reduce(np.logaddexp, leads)

    method = "the Bayes mixture of" if mixer is LOG else "exponential weights over"
    strategy = Strategy(name, scoring, f"{method} the experts", rule, experts=coins)
    if mixer is not scoring:
        return strategy
    closed_form = bayes_regret if scoring is LOG else None
    return strategy._replace(bound=bound, source="Freund 1996, eq. 15", closed_form=closed_form)
