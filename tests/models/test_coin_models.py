"""kt, nml and xie-barron: the models on bits that compete with the best coin."""

import math
import pickle

import numpy as np
import pytest
from support.bit_strings import (
    all_sequences,
    contrary_bits,
    fed,
    hard_sequences,
    packed,
    stepwise_bits,
)
from support.reference import close_to, each_row, rows

from kt_coder import OptionError
from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, FULL_RANGE, LEAD_BYTES, MEASURE
from kt_coder.models import KT, NML, XieBarron, nml
from kt_coder.models.bits import MAX_HORIZON
from kt_coder.theory.code_lengths import LN2, gamma_gap, xie_barron_regrets_nats

each_model = pytest.mark.parametrize("cls", [KT, NML, XieBarron])


def online(cls, horizon):
    return cls() if cls is KT else cls(horizon=horizon)


def log_loss(model, bits):
    return model.encode(*packed(bits), measure=True).log_loss_bits


def checked_regret(cls, bits):
    """The coder's regret, having checked the round trip, the code's length and the bound."""
    model, (data, count) = cls(), packed(bits)
    coded, guarantee = model.measure(data, count)
    assert model.decode(coded.payload, count) == data
    assert coded.coded_bits <= coded.log_loss_bits + 2
    regret = coded.log_loss_bits - guarantee.best_in_class_bits
    assert regret <= guarantee.bound_bits + 1e-8
    return regret


@pytest.mark.parametrize("row", [row for row in rows("log_loss") if row["T"] <= 10**6])
def test_reference_lengths(row):
    bits = np.random.default_rng(0).permutation(row["T"]) < row["k"]
    assert log_loss(KT(), bits) == close_to(row["kt_bits"], abs=1e-8)
    assert log_loss(NML(), bits) == close_to(row["nml_bits"], abs=1e-8)


@each_row("xie_barron")
def test_xie_barron_reference(row):
    length = row["T"]
    regrets = xie_barron_regrets_nats(np.arange(length // 2 + 1), length)
    assert regrets.argmax() == row["worst_k"]
    assert regrets.max() == close_to(row["worst_regret_nats"], abs=1e-11)
    assert XieBarron().worst_regret_bits(length) * LN2 == close_to(row["worst_regret_nats"])
    assert KT().worst_regret_bits(length) * LN2 == close_to(row["kt_worst_regret_nats"])
    assert NML().worst_regret_bits(length) * LN2 == close_to(row["nml_regret_nats"])
    assert log_loss(XieBarron(), np.zeros(length)) == close_to(row["all_zeros_bits"], abs=1e-8)
    model = fed(XieBarron(horizon=length).predictor(), [0] * (length // 2))
    assert model.predict() == close_to(row["p1_after_T_div_2_zeros"], rel=1e-9, abs=0)


@each_model
@pytest.mark.parametrize("length", range(10))
def test_the_bound_is_the_worst_case_of_all_short_sequences(cls, length):
    worst = max(checked_regret(cls, bits) for bits in all_sequences(length))
    assert worst == pytest.approx(cls().worst_regret_bits(length), abs=1e-12)


@pytest.mark.parametrize("length", [1, 2, 3, 9, 127, 128, 300, 100_003])
def test_nml_regret_is_constant_and_the_least_worst_case(length):
    sequences = all_sequences(length) if length < 10 else hard_sequences(length).values()
    minimax = NML().worst_regret_bits(length)
    for bits in sequences:
        assert checked_regret(NML, bits) == pytest.approx(minimax, abs=1e-8)
    for other in (KT(), XieBarron()):
        assert minimax <= other.worst_regret_bits(length) + 1e-12


@each_model
def test_hard_long_sequences(cls):
    for bits in [*hard_sequences(150_001).values(), contrary_bits(online(cls, 3001), 3001)]:
        checked_regret(cls, bits)


@each_model
@pytest.mark.parametrize("length", [7, 127, 128, 2000])
def test_stepwise_log_loss_is_the_coders(cls, length):
    for bits in hard_sequences(length).values():
        stepwise = stepwise_bits(online(cls, length), bits)
        assert stepwise == pytest.approx(log_loss(cls(), bits), abs=1e-9)


@each_model
def test_bits_past_the_count_are_ignored(cls):
    model = cls()
    assert model.measure(b"\x5a" * 9 + b"\x1f", 75) == model.measure(b"\x5a" * 9 + b"\0", 75)


def code_count(length, ones):
    """NML's first stage alone: its length in bits, and what it decodes to."""
    channel = Channel(MEASURE)
    nml.code_count(channel, length, ones)
    return channel.log_loss_bits, nml.code_count(Channel(DECODE, channel.finish()), length, 0)


@each_row("nml_two_stage")
def test_nml_stages(row):
    length, ones = row["T"], row["k"]
    count_bits, decoded = code_count(length, ones)
    assert decoded == ones
    assert 2**-count_bits == close_to(row["count_probability"], rel=1e-10, abs=0)
    bits = np.arange(length) < ones
    assert log_loss(NML(), bits) - count_bits == close_to(row["arrangement_bits"], abs=1e-8)


@pytest.mark.parametrize("length", [10**9, 2**33, 2**40])
def test_nml_codes_counts_of_long_sequences(length):
    for ones in (0, 1, 200, length // 3, length - 1, length):
        # ln C(T, k) less the best coin's loss, where the large terms cancel.
        spare = gamma_gap(ones, 1) + gamma_gap(length - ones, 1) - gamma_gap(length, 1)
        expected = NML().worst_regret_bits(length) - spare / LN2
        assert code_count(length, ones) == (pytest.approx(expected, abs=1e-8), ones)


def quantisation_bound(length, error):
    """The most that moving each of KT's probabilities by `error` can add to its code, in bits."""
    return 2 * length * (math.log(length) + 2) * error / ((1 - 2 * length * error) * LN2)


@each_row("coder")
def test_rounding_costs_less_than_its_bound(row):
    assert quantisation_bound(row["T"], 2.0 ** -row["p"] + 2.0**-56) == close_to(row["bits"])
    length = min(row["T"], 10**6)
    for data in (bytes(length // 8), b"\xff" * (length // 8)):
        channel = Channel(MEASURE)
        KT()._code(channel, data, length)
        written = 8 * (channel.coder.position - LEAD_BYTES)
        narrowed = written + math.log2(FULL_RANGE / channel.coder.range)
        assert narrowed - channel.log_loss_bits <= quantisation_bound(length, 2.0**-47)


@pytest.mark.parametrize("cls", [NML, XieBarron])
def test_stepping_needs_a_horizon(cls):
    with pytest.raises(OptionError, match=rf"{cls.__name__}\(horizon="):
        cls().predict()
    for horizon in (-1, MAX_HORIZON + 1):
        with pytest.raises(OptionError, match="horizon"):
            cls(horizon=horizon)
    copy = pickle.loads(pickle.dumps(fed(cls(horizon=5), [1, 1])))
    assert (copy.horizon, copy.predict()) == (5, fed(cls(horizon=5), [1, 1]).predict())


def test_nml_stops_at_its_horizon():
    with pytest.raises(ValueError, match="horizon of 2 bits"):
        fed(NML(horizon=2), [0, 1]).predict()
