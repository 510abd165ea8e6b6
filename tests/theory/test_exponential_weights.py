"""The step-by-step predictors: over a finite set of experts, and over all coins."""

import itertools
import math

import numpy as np
import pytest
from support.bit_strings import all_sequences, contrary_bits, fed, hard_sequences, stepwise_bits
from support.reference import close_to, each_row, real

from kt_coder import OptionError
from kt_coder.models import KT, Markov
from kt_coder.theory.code_lengths import kt_bits
from kt_coder.theory.exponential_weights import ExponentialWeights
from kt_coder.theory.predictors import AllCoins, KTEstimator
from kt_coder.theory.regret import exact_regrets
from kt_coder.theory.strategies import STRATEGIES

SETTINGS = [
    ("log", None),
    ("log", 0.3),
    ("square", None),
    ("square", 0.5),
    ("absolute", 0.05),
    ("absolute", None),
    ("absolute", 3),
]
STEPWISE = [strategy for strategy in STRATEGIES if strategy.rule]


def mixture(loss, eta):
    return ExponentialWeights([0, 0.3, 1, KT()], loss, [1, 2, 3, 2], eta)


@pytest.mark.parametrize(("loss", "eta"), SETTINGS)
def test_bound_on_all_short_and_hard_long_sequences(loss, eta):
    contrary = contrary_bits(mixture(loss, eta), 400)
    for bits in [*all_sequences(6), *hard_sequences(400).values(), contrary]:
        predictor = fed(mixture(loss, eta), bits)
        assert predictor.total_loss <= predictor.loss_bound() + 1e-9


@pytest.mark.parametrize(("loss", "c"), [("log", 1), ("square", 0.5)])
def test_the_bound_is_c_ln_n_over_the_best_expert(loss, c):
    predictor = fed(ExponentialWeights([0.1, 0.5, 0.8], loss), [1, 1, 0, 1])
    assert predictor.loss_bound() == pytest.approx(predictor.expert_losses.min() + c * math.log(3))


def test_log_loss_gives_the_bayes_mixture():
    bits, coins, priors = [1, 0, 1, 1, 1], np.array([0.2, 0.5, 1.0]), np.array([0.5, 0.3, 0.2])
    probability = priors @ (coins**4 * (1 - coins))
    predictor = ExponentialWeights(coins, priors=priors)
    assert 2 ** -stepwise_bits(predictor, bits) == pytest.approx(probability)
    assert predictor.total_loss == pytest.approx(-math.log(probability))


def test_bayes_recovers_from_near_certainty():
    predictor = fed(ExponentialWeights([0.5, 1]), [1] * 2000 + [0])
    assert predictor.total_loss == pytest.approx(2002 * math.log(2))
    assert predictor.predict() == 0.5


@pytest.mark.parametrize(
    "arguments",
    [
        {"experts": []},
        {"experts": [0.5], "priors": [1, 1]},
        {"experts": [0.5], "priors": [0]},
        {"experts": [0.5], "priors": [math.nan]},
        {"experts": [0.5], "loss": "hinge"},
        {"experts": [0.5], "loss": "square", "eta": 2.1},
        {"experts": [0.5], "loss": "absolute", "eta": 0},
    ],
)
def test_bad_settings_are_refused(arguments):
    with pytest.raises(OptionError):
        ExponentialWeights(**arguments)


def test_bad_advice_and_bad_bits_are_named_and_change_nothing():
    for expert in (1.5, math.nan, KTEstimator(3)):
        with pytest.raises(ValueError, match="expert 1"):
            ExponentialWeights([0.5, expert]).predict()
    predictor = ExponentialWeights([0.0])
    with pytest.raises(ValueError, match="ruled out"):
        predictor.update(1)
    with pytest.raises(ValueError, match="symbols are from 0 to 1, not 2"):
        predictor.update(2)
    assert (predictor.predict(), predictor.total_loss) == (0, 0)


@each_row("square_prediction")
def test_square_loss_predictions(row):
    p = fed(AllCoins("square"), [1] * row["a"] + [0] * (row["t"] - row["a"])).predict()
    assert p == close_to(row["prediction"])
    assert real(row["lowest_valid"]) <= p <= real(row["highest_valid_eq12"])


@pytest.mark.parametrize("strategy", STEPWISE, ids=lambda s: f"{s.loss.name}-{s.name}")
def test_the_lattice_agrees_with_running_every_sequence(strategy):
    length, coin = 7, 0.3
    runs = [
        fed(AllCoins(strategy.loss.name, strategy.name, length), bits)
        for bits in all_sequences(length)
    ]
    regrets = exact_regrets(strategy, length)
    for ones in range(length + 1):
        worst = max(run.regret() for run in runs if run.ones == ones)
        assert regrets.worst[ones] == pytest.approx(worst)
    expected = sum(r.total_loss * coin**r.ones * (1 - coin) ** (length - r.ones) for r in runs)
    entropy = -coin * math.log(coin) - (1 - coin) * math.log(1 - coin)
    ideal = {"log": entropy, "square": coin * (1 - coin), "absolute": coin}[strategy.loss.name]
    assert regrets.average(coin) == pytest.approx(expected - length * ideal)


def test_horizons_are_enforced():
    with pytest.raises(OptionError, match="give a horizon"):
        AllCoins("absolute", "cover")
    with pytest.raises(OptionError, match="choose from kt"):
        AllCoins("log", "cover")
    with pytest.raises(ValueError, match="horizon of 2 bits"):
        fed(AllCoins("absolute", "cover", 2), [0, 1, 1])


@pytest.mark.parametrize("alphabet", [1, 2, 5, 1000])
def test_kt_over_any_alphabet(alphabet):
    symbols = np.random.default_rng(0).integers(alphabet, size=300)
    loss = stepwise_bits(KTEstimator(alphabet), symbols)
    assert loss == pytest.approx(kt_bits(np.bincount(symbols), alphabet), abs=1e-9)
    with pytest.raises(ValueError, match="symbols are from 0"):
        KTEstimator(alphabet).update(alphabet)


def test_experts_on_three_symbols_make_the_bayes_mixture():
    mixture = ExponentialWeights([[2, 1, 1], KTEstimator(3), Markov(1, alphabet=3)])
    spent = 0.0
    for symbol in [0, 1, 2] * 20:
        spent -= math.log(mixture.predict()[symbol])
        mixture.update(symbol)
    assert mixture.total_loss == pytest.approx(spent)
    assert spent == pytest.approx(-math.log(np.exp(-mixture.expert_losses).mean()))
    assert (
        spent - 1e-9
        <= mixture.loss_bound()
        == pytest.approx(mixture.expert_losses[2] + math.log(3))
    )


def test_switching_sums_to_1_and_meets_its_bound_against_every_path():
    rows, length, total = np.array([[8, 1, 1], [1, 9, 0], [1, 1, 8]]) / 10, 5, 0.0
    paths = np.array(list(itertools.product(range(3), repeat=length)))
    switches = (paths[:, 1:] != paths[:, :-1]).sum(axis=1)
    allowance = math.log(3) + (switches + 1) * math.log(length) + switches * math.log(2)
    for symbols in paths:
        mixture, probability = ExponentialWeights(rows, switching=True), 1.0
        for symbol in symbols:
            probability *= mixture.predict()[symbol]
            mixture.update(symbol)
        with np.errstate(divide="ignore"):
            losses = -np.log(rows[paths, symbols]).sum(axis=1)
        assert mixture.total_loss == pytest.approx(-math.log(probability))
        assert mixture.total_loss <= mixture.loss_bound() <= (losses + allowance).min() + 1e-9
        total += probability
    assert total == pytest.approx(1)


def test_switching_follows_a_change_that_fixed_weights_cannot():
    fixed, moving = (ExponentialWeights([0.1, 0.9], switching=flag) for flag in (False, True))
    for bit in [0] * 200 + [1] * 200:
        fixed.update(bit)
        moving.update(bit)
    assert moving.total_loss < 400 * -math.log(0.9) + 13 < 400 < fixed.total_loss


def test_experts_must_agree_on_the_alphabet_and_suit_the_loss():
    with pytest.raises(ValueError, match="expert 1 has 2 symbols"):
        ExponentialWeights([[1, 1, 1], 0.5]).predict()
    with pytest.raises(ValueError, match="square loss is for bits"):
        ExponentialWeights([[1, 1, 1]], "square").predict()
    with pytest.raises(ValueError, match="from 0 to 2, not 3"):
        ExponentialWeights([[1, 1, 1]]).update(3)
