"""Stubborn, Max and epsilon-Bayes over classes that a user supplies."""

import copy
import itertools
import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.machines import ByteKT, Chain, Pattern, eager_holdings, holdings
from support.reference import close_to, each_row, real
from support.samples import prose

from kt_coder import Decoder, Encoder, LimitError, models, redundancy
from kt_coder.theory.epsilon_bayes import EpsilonBayes
from kt_coder.theory.stubborn import Max, Stubborn
from kt_coder.theory.stubborn_bounds import excess_mistakes_bound, prior_sum, switches_bound

RULES = {"stubborn": Stubborn, "max": Max}
BUILDERS = {
    "coin": lambda spec: Chain(real(spec["p1"])),
    "markov1": lambda spec: Chain(*map(real, spec["p1_after"])),
    "periodic": lambda spec: Pattern(spec["pattern"], real(spec["flip"])),
    "kt": lambda spec: ByteKT(spec["order"], spec["stride"]),
}

BITS = st.lists(st.integers(0, 1), max_size=150)


def random_class(seed, count=9):
    rng = random.Random(seed)
    return [Chain(*(rng.uniform(0.02, 0.98) for _ in range(1 << i % 3))) for i in range(count)]


def every_coin():
    for precision in itertools.count(1):
        yield from (Chain(odd / 2**precision) for odd in range(1, 2**precision, 2))


@pytest.mark.parametrize("name", RULES)
@each_row("identification_traces")
def test_reference_traces(row, name):
    rule = RULES[name]([BUILDERS[spec["type"]](spec) for spec in row["machines"]], row["c"])
    expected = row[name]
    assert [index + 1 for index in holdings(rule, row["symbols"])] == expected["hypothesis"]
    assert [s.gap_bits for s in rule.switches] == list(map(close_to, expected["switch_gaps_bits"]))
    assert rule.log_loss_bits == close_to(expected["log_loss_bits"])
    assert rule.phi_bits == close_to(expected["final_phi_bits"][rule.held])
    if "mispredictions" in expected:  # not for bytes
        assert rule.mistakes == expected["mispredictions"]
    assert rule.certificate().best_phi_bits == close_to(min(expected["final_phi_bits"], key=real))


@each_row("identification_constants")
def test_reference_constants(row):
    c = row["c"]
    assert prior_sum(c) == close_to(row["prior_sum"])
    assert switches_bound(3, c) / 2 ** (3 * c) == close_to(row["switch_constant"])
    assert excess_mistakes_bound(1000, 3, c) / (100 * 2**c) == close_to(row["error_constant"])


@pytest.mark.parametrize("rule_class, margin", [(Stubborn, 1), (Max, 0)])
@given(bits=BITS, seed=st.integers(0, 99), c=st.sampled_from([0.25, 1, 4]))
def test_lazy_search_is_exact_and_certified(rule_class, margin, bits, seed, c):
    rule = rule_class(iter(random_class(seed)), c)
    assert holdings(rule, bits) == eager_holdings(random_class(seed), bits, c, margin)
    assert rule.certificate().admits(rule.log_loss_bits)


def test_an_adversary_forces_switches_but_not_past_the_certificate():
    rule = Stubborn([Chain(0.25), Chain(0.75)])
    for _ in range(1000):
        rule.update(1 - rule.guess())
    certificate = rule.certificate()
    assert (rule.mistakes, rule.log_loss_bits) == (1000, 2000)
    assert len(rule.switches) > 200 and certificate.best_phi_bits < 1220
    assert certificate.admits(2000)
    assert not certificate.admits(2002) and not certificate.admits(certificate.best_phi_bits)


def test_an_infinite_class_is_searched_exactly():
    bits = [1] * 12 + [0] + [1] * 25 + [0] + [1] * 40
    finite = list(itertools.islice(every_coin(), 512))
    assert holdings(Stubborn(every_coin()), bits) == eager_holdings(finite, bits)


def test_an_infinite_class_stops_at_its_limit():
    with pytest.raises(LimitError, match="more than 64 machines"):
        holdings(Stubborn(every_coin(), max_machines=64), [0, 1] * 20)
    holdings(Stubborn(itertools.islice(every_coin(), 64), max_machines=64), [0, 1] * 20)


def test_built_in_models_are_machines():
    text = prose(1500)
    rule = Stubborn([models.Stored(), models.Markov(0), models.Markov(4)])
    holdings(rule, text)
    assert str(rule.hypothesis) == "markov:order=0"
    coded, _ = models.Markov(0, alphabet=256).measure(text, len(text))
    assert rule.phi_bits == pytest.approx(4 + coded.log_loss_bits)


def test_the_rule_is_itself_a_model():
    bits = np.random.default_rng(0).random(500) < 0.9
    rule, encoder = Stubborn([Chain(0.5), models.KT()]), Encoder()
    for_decoding, for_measuring = copy.deepcopy(rule), copy.deepcopy(rule)
    encoder.encode_with(bits, rule)
    assert (Decoder(encoder.finish()).decode_with(for_decoding, 500) == bits).all()
    assert redundancy(bits, for_measuring).log_loss_bits == pytest.approx(rule.log_loss_bits)
    assert rule.held == 1


@pytest.mark.parametrize("prediction", [1.5, -0.1, math.nan, [0, 0], [1, -1, 1], [1, math.inf]])
def test_a_bad_prediction_is_refused(prediction):
    with pytest.raises(ValueError, match="machine"):
        Stubborn([Chain(prediction)]).update(0)


@pytest.mark.parametrize("symbol", [2, -1, 0.5, "1"])
def test_a_bad_symbol_is_refused_and_changes_nothing(symbol):
    rule = Stubborn([Chain(0.5)])
    with pytest.raises(ValueError, match="symbols are from 0 to 1"):
        rule.update(symbol)
    rule.update(np.True_)
    assert rule.phi_bits == rule.log_loss_bits == 1


@pytest.mark.parametrize(
    "build",
    [
        lambda: Stubborn([]),
        lambda: Stubborn([Chain(0.5)], c=0),
        lambda: Stubborn(iter([])),
        lambda: EpsilonBayes([]),
        lambda: EpsilonBayes([Chain(0.5)], epsilon=2),
        lambda: EpsilonBayes([Chain(0.5)], priors=[0]),
        lambda: EpsilonBayes([Chain(1.0)]).update(0),
        lambda: EpsilonBayes([ByteKT(0, 1)]).predict(),
    ],
)
def test_bad_arguments_are_refused(build):
    with pytest.raises(ValueError):
        build()


@given(BITS, st.integers(0, 99))
def test_the_mixture_is_within_the_prior_sum_of_the_least_score(bits, seed):
    mixture, best, loss = EpsilonBayes(random_class(seed)), Max(random_class(seed)), 0
    for bit in bits:
        loss -= math.log2(mixture.predict() if bit else 1 - mixture.predict())
        mixture.update(bit)
        best.update(bit)
    assert best.phi_bits - math.log2(9) <= loss <= best.phi_bits + math.log2(prior_sum())


@given(BITS, st.integers(0, 99), st.sampled_from([2, 5, 40]))
def test_some_threshold_repeats_the_held_machines_guess(bits, seed, w):
    """The paper's Claim, against a source that is the second of four machines."""
    rule, priors = Stubborn(random_class(seed, 4), c=1), [1, 1 / 2, 1 / 4, 1 / 4]
    pairs = [[random_class(seed, 4)[index], random_class(seed, 4)[1]] for index in range(4)]
    mixtures = [
        EpsilonBayes(pair, 2 / w, [2 * w * prior, priors[1]])
        for pair, prior in zip(pairs, priors, strict=True)
    ]
    for bit in bits[:40]:
        mixture = mixtures[rule.held]
        assert abs(mixture.predict() - rule.predict()) <= 1 / (1 + w)
        assert rule.guess() in {mixture.guess(lean) for lean in (-1, 0, 1)}
        for learner in (rule, *mixtures):
            learner.update(bit)


def test_the_mixture_takes_a_weight_for_each_bit():
    machine = SimpleNamespace(predict=lambda: [1, 3], update=lambda bit: None)
    mixture = EpsilonBayes([machine, Chain(0.25)], priors=[1, 1])
    mixture.update(1)
    assert mixture.posterior() == pytest.approx([0.75, 0.25])


def test_leaning_moves_the_threshold():
    mixture = EpsilonBayes([Chain(0.45)], epsilon=0.2)
    assert [mixture.guess(lean) for lean in (-1, 0, 1)] == [0, 0, 1]
