"""What is particular to the mixer: its shortcuts, its worst case and its log loss."""

import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import BLOCK_KINDS, noise, prose, table

from kt_coder.models.markov import Markov
from kt_coder.models.mix.byte_code import MAX_DEPTH, new_byte_code
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.fallback import kt_lengths
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.planning.byte_codes import fitted_depths


def size_of(data, level=5):
    coded = Mix(level).encode(data, len(data))
    assert coded.model.decode(coded.payload, len(data)) == data
    return len(coded.payload)


@pytest.mark.parametrize("level", range(1, 10))
def test_every_level_restores_every_kind(level):
    for sample in BLOCK_KINDS.values():
        assert size_of(sample.make(12_001), level) < 12_001


def test_higher_levels_are_smaller():
    blocks = [sample.make(60_000) for sample in BLOCK_KINDS.values()]
    fast, default, best = (sum(size_of(data, level) for data in blocks) for level in (1, 5, 9))
    assert fast > default > best


@given(st.lists(st.integers(0, 40).map(lambda bits: 2**bits - 1), min_size=256, max_size=256))
def test_a_fitted_byte_code_reaches_every_byte(counts):
    depths = fitted_depths(counts)
    assert max(depths) <= MAX_DEPTH
    leaves = sorted(~child for child in new_byte_code(depths).children if child < 0)
    assert leaves == list(range(256))


@pytest.mark.parametrize("level", [1, 5, 9])
def test_a_distant_repeat_costs_almost_nothing(level):
    half = noise(300_000)
    assert size_of(half + half, level) < len(half) * 1.005


def test_text_after_noise_is_still_compressed():
    text = prose(150_000)
    assert size_of(noise(150_000) + text) < 150_000 + 1.15 * size_of(text)


def test_noise_is_stored():
    data = noise(50_000)
    assert Mix().encode(data, len(data)).payload == data


@pytest.mark.parametrize("order", [0, 1])
def test_kt_takes_over_where_it_is_smaller(order):
    rng, data = random.Random(order), [0]
    for step in rng.choices(range(4), range(1, 5), k=2_000_000):
        data.append((order * data[-1] + step) % 4 + 48)
    data = bytes(data)
    coded = Mix(1).encode(data, len(data))
    assert str(coded.model) == f"markov-256:order={order}"
    assert coded.model.decode(coded.payload, len(data)) == data


@given(st.lists(st.sampled_from(b"\0\0ab\xff"), max_size=400).map(bytes))
def test_the_quick_kt_lengths_are_markovs(data):
    for order, length in enumerate(kt_lengths(data, 1 << 60)):
        exact = Markov(order, alphabet=256).encode(data, len(data), measure=True).log_loss_bits
        assert abs(length - exact) <= 1


@pytest.mark.parametrize(("alphabet", "length"), [(range(256), 1), (b"\0a", 9)])
def test_the_log_loss_pays_for_the_choice_of_code(alphabet, length):
    """Kraft's inequality. The least of four unpaid losses would break it at one byte."""
    model, blocks = Mix(), map(bytes, itertools.product(alphabet, repeat=length))
    losses = [model.encode(block, length, measure=True).log_loss_bits for block in blocks]
    assert sum(2**-loss for loss in losses) <= 4 / 256


def test_slices_do_not_change_the_code():
    data = prose(3000) + bytes(3000) + noise(20_000)

    def in_odd_slices(channel, _done):
        channel.slice_symbols = 77

    model = Mix()
    assert model.encode(data, len(data), watch=in_odd_slices) == model.encode(data, len(data))


def stepwise_and_coded_loss(level, data):
    model, loss = Mix(level), 0.0
    for byte in data:
        row = model.predict()
        assert np.sum(row) == pytest.approx(1)
        loss -= math.log2(row[byte])
        model.update(byte)
    coded = Described(preset(Kind.TEXT, level)).encode(data, len(data), measure=True)
    return loss, coded.log_loss_bits


def test_stepwise_predictions_are_the_coders():
    """On a block the size of the first stepwise tables, with no match sure enough for a flag."""
    stepwise, coded = stepwise_and_coded_loss(5, noise(2048).hex().encode())
    # The coder learns a byte's first nibble before it predicts the second; a whole row cannot.
    assert stepwise == pytest.approx(coded, abs=0.1)


def test_stepwise_predictions_keep_what_a_refused_flag_wastes():
    stepwise, coded = stepwise_and_coded_loss(1, table(4096))
    assert 0.98 * coded < stepwise < coded
