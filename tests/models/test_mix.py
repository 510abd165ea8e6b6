"""What is particular to the mixer: its plans, filters, shortcuts and worst case."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import BLOCK_KINDS, noise, prose, table

from kt_coder import CorruptError
from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, ENCODE, MEASURE
from kt_coder.models.markov import Markov
from kt_coder.models.mix.byte_code import MAX_DEPTH, fitted_depths, new_byte_code
from kt_coder.models.mix.fallback import kt_lengths
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.plan import Kind, Plan, code_plan


def size_of(data, level=5):
    coded = Mix(level).encode(data, len(data))
    assert coded.model.decode(coded.payload, len(data)) == data
    return len(coded.payload)


def plan_of(data):
    channel = Channel(ENCODE)
    Mix()._code(channel, data, len(data))
    return code_plan(Channel(DECODE, channel.finish()), Plan(Kind.TEXT))


@pytest.mark.parametrize("name", BLOCK_KINDS)
def test_each_kind_of_data_is_recognised(name):
    kind, element, row, origin = BLOCK_KINDS[name].plan
    assert plan_of(BLOCK_KINDS[name].make(40_000))[:4] == (Kind[kind], element, row, origin)


@pytest.mark.parametrize(("brightness", "tint"), [(150, [30, 0, -30]), (60, [2, 0, -2])])
def test_bright_and_dull_photographs_are_read_as_rows_of_pixels(brightness, tint):
    rng = np.random.default_rng(0)
    light = np.cumsum(rng.normal(0, 2, 200)) + rng.normal(0, 1, (300, 200)).cumsum(axis=0) / 2
    pixels = brightness + light[..., None] + tint + rng.normal(0, 0.6, (300, 200, 3))
    assert plan_of(pixels.clip(0, 255).astype(np.uint8).tobytes())[:3] == (Kind.RECORDS, 3, 600)


def test_every_kind_has_a_sample():
    assert {sample.plan[0] for sample in BLOCK_KINDS.values()} == set(Kind.__members__)


@pytest.mark.parametrize("level", range(1, 10))
def test_every_level_restores_every_kind(level):
    for sample in BLOCK_KINDS.values():
        assert size_of(sample.make(12_001), level) < 12_001


def test_higher_levels_are_smaller():
    blocks = [sample.make(60_000) for sample in BLOCK_KINDS.values()]
    fast, default, best = (sum(size_of(data, level) for data in blocks) for level in (1, 5, 9))
    assert fast > default > best


FILTERS = [
    Plan(Kind.X86),
    Plan(Kind.X86_64),
    Plan(Kind.SAMPLES, 2, 0, 0),
    Plan(Kind.SAMPLES, 2, 10, 1),
    Plan(Kind.SAMPLES, 6, 60, 0),
    Plan(Kind.SAMPLES, 8, 0, 1),
]
TRIGGER_BYTES = st.sampled_from([0xE8, 0x8B, 0x8D, 0x05, 0x00, 0xFF, 0x7F, 0x80, 0x01])


@pytest.mark.parametrize("plan", FILTERS, ids=str)
@given(st.binary(max_size=300) | st.lists(TRIGGER_BYTES, max_size=300).map(bytes))
def test_filters_undo_themselves_on_any_bytes(plan, data):
    block = bytearray(data)
    plan.run_filter(block, undo=False)
    plan.run_filter(block, undo=True)
    assert block == data


def test_the_samples_filter_carries_its_state_past_a_slice():
    data = BLOCK_KINDS["image"].make(2_200_000)
    plan, block = Plan(Kind.SAMPLES, 2, 200), bytearray(data)
    plan.run_filter(block, undo=False)
    assert max(block[2 << 20 :: 2]) <= max(block[1 << 20 : 2 << 20 : 2])
    plan.run_filter(block, undo=True)
    assert block == data


@given(st.lists(st.integers(0, 40).map(lambda bits: 2**bits - 1), min_size=256, max_size=256))
def test_a_fitted_byte_code_reaches_every_byte(counts):
    depths = fitted_depths(counts)
    assert max(depths) <= MAX_DEPTH
    leaves = sorted(~child for child in new_byte_code(depths).children if child < 0)
    assert leaves == list(range(256))


@pytest.mark.parametrize(
    "plan",
    [Plan(Kind.TEXT, depths=(1,) * 256), Plan(Kind.SAMPLES, 3), Plan(Kind.SAMPLES, 4, 8)],
    ids=["overfull byte code", "odd element", "row too short"],
)
def test_impossible_plans_are_refused(plan):
    channel = Channel(ENCODE)
    with pytest.raises(CorruptError):
        code_plan(channel, plan)
        Mix().decode(channel.finish(), 100)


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
    assert str(coded.model) == f"markov:order={order}"
    assert coded.model.decode(coded.payload, len(data)) == data


@given(st.lists(st.sampled_from(b"\0\0ab\xff"), max_size=400).map(bytes))
def test_the_quick_kt_lengths_are_markovs(data):
    for order, length in enumerate(kt_lengths(data, 1 << 60)):
        exact = Markov(order).encode(data, len(data), measure=True).log_loss_bits
        assert abs(length - exact) <= 1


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
    channel = Channel(MEASURE)
    model._code(channel, data, len(data))
    plan_bits = 7
    return loss, channel.log_loss_bits - plan_bits


def test_stepwise_predictions_are_the_coders():
    """On a block the size of the first stepwise tables, with no match sure enough for a flag."""
    stepwise, coded = stepwise_and_coded_loss(5, noise(2048).hex().encode())
    # The coder learns a byte's first nibble before it predicts the second; a whole row cannot.
    assert stepwise == pytest.approx(coded, abs=0.1)


def test_stepwise_predictions_keep_what_a_refused_flag_wastes():
    stepwise, coded = stepwise_and_coded_loss(1, table(4096))
    assert 0.98 * coded < stepwise < coded
