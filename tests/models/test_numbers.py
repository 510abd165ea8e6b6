"""The model for numbers restores every bit, and finds what its values keep to."""

import itertools
import math
import random

import numpy as np
import pytest
from support.numbers import KINDS, field, in_digits, methods_for, random_numbers, stored_as
from support.samples import noise

from kt_coder import CorruptError, compress
from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models.numbers.layout import DTYPES, MAX_CHANNELS, Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers

PREDICTING = [Method.SHAPED, Method.COUNTED, Method.NEURAL]


def size_of(data, layout, method=Method.SHAPED):
    model = Numbers(layout, Effort(method, 3, 3, 4, 4))
    payload = model.encode(data, len(data)).payload
    assert model.decode(payload, len(data)) == data
    return len(payload)


def bits_a_value(array, method=Method.SHAPED, **grid):
    return 8 * size_of(array.tobytes(), Layout(array.dtype.str, **grid), method) / array.size


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_is_restored(dtype):
    rng, layout = np.random.default_rng(0), Layout(dtype, row=20)
    inputs = [stored_as(dtype, make(1500, rng)) for make in KINDS.values()]
    inputs += [noise(3001), b"".join(inputs), *(noise(size) for size in range(10))]
    inputs.append(bytes(random.Random(0).choices(b"\0\xff\x7f\x80", k=4000)))  # every extreme
    for method in methods_for(layout):
        for data in inputs:
            size_of(data, layout, method)


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_restores_any_slices_and_codes_its_log_loss(seed):
    rng = random.Random(seed)
    model, make = random_numbers(rng), rng.choice(list(KINDS.values()))
    data = stored_as(model.layout.dtype, make(6000, np.random.default_rng(seed))) + noise(500)

    def in_odd_slices(channel, _):
        channel.slice_symbols = rng.choice([1, 5, 999])

    coded = model.encode(data, len(data), measure=True, watch=in_odd_slices)
    assert coded.payload == model.encode(data, len(data)).payload
    assert model.decode(coded.payload, len(data), watch=in_odd_slices) == data
    assert 0 <= coded.coded_bits - coded.log_loss_bits < 1 + len(data) / 1000


@pytest.mark.parametrize("method", PREDICTING)
@pytest.mark.parametrize("shape", [(40_000,), (200, 200), (12, 60, 60)], ids=len)
def test_a_grid_costs_about_its_entropy(shape, method):
    values = np.random.default_rng(0).normal(0, 50, shape).round()
    for axis in range(len(shape)):
        values = values.cumsum(axis)
    grid = dict(zip(("row", "plane"), shape[:0:-1], strict=False))
    entropy = math.log2(50 * math.sqrt(2 * math.pi * math.e))
    learning = 0.15 if method is Method.NEURAL else 0.1  # a network has many more weights
    bits = bits_a_value(values.astype("i4"), method, **grid)
    assert entropy < bits < entropy + 0.9 * len(grid) + learning


def test_the_network_learns_what_no_regression_can():
    """Each value follows the size of the last, whatever its sign."""
    steps = np.random.default_rng(0).normal(0, 4, 100_000)
    values = np.array(
        [*itertools.accumulate(steps, lambda last, step: 100 - 1.7 * abs(last) + step)], "i2"
    )
    assert bits_a_value(values, Method.NEURAL) < bits_a_value(values, Method.SHAPED) - 0.2


def test_the_most_channels_each_keep_their_own_lattice():
    indexes = np.random.default_rng(0).integers(0, 16, (1500, MAX_CHANNELS))
    assert bits_a_value(indexes * np.arange(1, MAX_CHANNELS + 1), channels=MAX_CHANNELS) < 4.6


def test_a_channel_is_predicted_from_the_others():
    first = np.random.default_rng(0).integers(0, 1024, 20_000)
    both = np.stack([first, 3 * first + 7], axis=1).astype("i2")
    assert 2 * bits_a_value(both, channels=2) < 10.6


@pytest.mark.parametrize("method", PREDICTING)
@pytest.mark.parametrize(
    ("dress", "extra_bits"),
    [
        (lambda k: 1_700_000_000 * 10**9 + k * 60 * 10**9, 0.05),
        (lambda k: k / 100, 0.05),
        (lambda k: (k / 100).astype(">f4"), 0.05),
        (lambda k: (np.float32(251.3) + k / 256).astype("f4"), 0.1),
        (lambda k: np.append(k[:9000] / 1000, k[9000:] * 0.5), 0.2),
        (lambda k: k.astype("f4") * np.float32(0.0123) + np.float32(7.7), 2),
        (lambda k: (k + 90_000_000) * 1e-6, 1.5),
        (lambda k: (k / 2400 + 100).astype("f4"), 1.5),
    ],
    ids=[
        "divisor",
        "decimals",
        "short decimals",
        "binary steps",
        "two lattices",
        "packed",
        "products",
        "fractions",
    ],
)
def test_numbers_on_a_lattice_cost_what_their_indexes_do(dress, extra_bits, method):
    indexes = np.random.default_rng(0).normal(0, 20, 20_000).round().astype("i8").cumsum()
    assert bits_a_value(dress(indexes), method) < bits_a_value(indexes, method) + extra_bits


@pytest.mark.parametrize("method", PREDICTING)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_decimals_of_a_few_digits_cost_about_their_entropy(dtype, method):
    values = in_digits(10 ** np.random.default_rng(0).uniform(-2, 1, 30_000), 4).astype(dtype)
    assert bits_a_value(values, method) < math.log2(3 * 9000) + 1


@pytest.mark.parametrize(("dtype", "fill"), [("f4", np.nan), ("f4", 9.96921e36), ("i2", -32768)])
def test_land_in_a_grid_of_the_sea_costs_almost_nothing(dtype, fill):
    sea, is_land = (3000 * field((150, 200))).astype(dtype), field((150, 200), 1) > 0
    filled = np.where(is_land, np.array(fill, dtype), sea)
    assert bits_a_value(filled, row=200) < (1 - is_land.mean()) * bits_a_value(sea, row=200) + 0.5


@pytest.mark.parametrize("spread", [1e-6, 0.02, 300])
def test_scattered_floats_cost_about_their_entropy_whatever_their_scales(spread):
    rng = np.random.default_rng(0)
    weights = (spread * rng.normal(size=(1500, 64))).astype("f4")
    scaled = weights * (2.0 ** rng.integers(-2, 3, 64)).astype("f4")
    ulps = np.log2(np.spacing(abs(weights)).astype("f8")).mean()
    entropy = math.log2(spread * math.sqrt(2 * math.pi * math.e)) - ulps
    assert entropy < bits_a_value(weights, Method.SCATTERED) < entropy + 0.05
    assert bits_a_value(scaled, Method.SCATTERED, row=64) < entropy + 0.2


def test_weights_that_were_widened_pay_nothing_for_their_zeros():
    narrow = np.random.default_rng(0).normal(0, 0.5, 50_000).astype("f2")
    wide = bits_a_value(narrow.astype("f4"), Method.SCATTERED)
    assert wide < bits_a_value(narrow, Method.SCATTERED) + 0.02


def test_a_lattice_without_a_step_is_refused():
    channel = Channel(ENCODE)
    for value, choices in (2, 4), (0, 9), (0, 9), (1, 2):
        channel.code_uniform(value, choices)
    with pytest.raises(CorruptError, match=r"the step 0\.0"):
        Numbers(Layout("<f4"), Effort(Method.SHAPED)).decode(channel.finish(), 40)


def test_mono_sound_that_is_stored_as_stereo_costs_little_more():
    left = np.random.default_rng(0).normal(0, 2000, 100_000).astype("<i2")
    twice = compress(np.stack([left, left], axis=1))
    assert len(twice) < 1.05 * len(compress(left))
