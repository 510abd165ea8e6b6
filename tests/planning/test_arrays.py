"""The planner finds arrays and their layouts, with hints and without."""

import io
import random

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from support.numbers import field, stored_as
from support.samples import BLOCK_KINDS, noise, prose

import kt_coder
from kt_coder.models import Mix
from kt_coder.models.numbers.layout import DTYPES, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.native.arrays import Array
from kt_coder.planning.planner import plan_block
from kt_coder.transforms.registry import Step


def size_of(data, level=5):
    blob = kt_coder.compress(data, level=level)
    assert kt_coder.decompress(blob) == bytes(data)
    return len(blob)


def layouts_in(data, *hints):
    recipes = plan_block(data, 5, arrays=hints).recipes
    return [each.model.layout for each in recipes if isinstance(each.model, Numbers)]


def photograph(width=200, brightness=100, tint=(30, 0, -30)):
    rng = np.random.default_rng(0)
    light = np.cumsum(rng.normal(0, 2, width)) + rng.normal(0, 1, (300, width)).cumsum(axis=0) / 2
    pixels = brightness + light[..., None] + tint + rng.normal(0, 0.6, (300, width, 3))
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("dtype", "spread"),
    [("<f4", 9), (">f4", 9), ("<f8", 9), (">f8", 9), ("<i2", 900), (">i2", 900), ("<i3", 1e5)],
)
def test_a_grid_is_read_from_its_bytes_alone(dtype, spread):
    data = stored_as(dtype, spread * field((170, 230)))
    assert layouts_in(data) == [Layout(dtype, row=230)]


def test_planes_are_found_and_so_is_a_grid_after_an_odd_header():
    data = stored_as("<f4", field((14, 50, 70)))
    assert layouts_in(b"hello" + data) == [Layout("<f4", row=70, plane=50)]


@pytest.mark.parametrize(("brightness", "tint"), [(150, (30, 0, -30)), (60, (2, 0, -2))])
def test_bright_and_dull_photographs_are_read_as_rows_of_pixels(brightness, tint):
    assert layouts_in(photograph(200, brightness, tint).tobytes()) == [Layout("|u1", 3, 200)]


def test_channels_that_are_nearly_alike_are_still_told_apart():
    rng = np.random.default_rng(0)
    middle, side = 3000 * field(40_000), 20 * np.sin(np.arange(40_000) / 900) + 9 * rng.normal()
    sound = np.stack([middle + side, middle - side], axis=1)
    assert [each.channels for each in layouts_in(stored_as("<i2", sound))] == [2]


def test_many_short_copies_do_not_sway_the_trial():
    source = BLOCK_KINDS["sound"].make(160_001)[1:]
    clips = [source[start : start + 8000] for start in range(0, len(source), 8000)] * 20
    random.Random(0).shuffle(clips)
    assert size_of(b"".join(clips)) < 1.03 * size_of(source) + 400 * 12


def test_records_of_two_lengths_are_told_apart():
    rng = np.random.default_rng(0)
    tables = [rng.normal(size=(2500, n)) * 10.0 ** rng.integers(-9, 9, n) for n in (23, 37)]
    layouts = layouts_in(b"".join(each.tobytes() for each in tables))
    assert sorted(each[:2] for each in layouts) == [("<f8", 23), ("<f8", 37)]


@pytest.mark.parametrize("dtype", ["<g2", "<f2", "<f4"])
def test_weights_take_the_quick_method(dtype):
    data = stored_as(dtype, np.random.default_rng(0).normal(0, 0.03, 60_000))
    (only,) = plan_block(data, 5).recipes
    assert (only.model.layout.dtype, only.model.effort.method) == (dtype, Method.SCATTERED)


def test_tensors_of_one_layout_share_a_recipe_whatever_lies_between_them():
    rng, data, hints = np.random.default_rng(0), b"", []
    for gap in range(100):
        data += bytes(gap % 3)
        hints.append(Array(len(data), len(data) + 8000, "<f4", (40, 50)))
        data += stored_as("<f4", rng.normal(0, 0.03, 2000))
    assert layouts_in(data, *hints) == [Layout("<f4", row=50)]
    assert len(Mix().told_of(hints).encode(data, len(data)).payload) < 0.84 * len(data)


@pytest.mark.parametrize("width", [200, 201, 202, 203])
def test_a_bitmap_costs_what_its_pixels_do_however_its_rows_are_padded(width):
    pixels = photograph(width)
    Image.fromarray(pixels).save(file := io.BytesIO(), "BMP")
    assert size_of(file.getvalue()) < 1.03 * size_of(pixels)


def test_few_distinct_numbers_get_a_palette():
    rng = np.random.default_rng(0)
    readings = rng.choice(rng.normal(size=40), 50_000)
    assert plan_block(readings.tobytes(), 5).recipes[0].steps == (Step("palette", (1, 0)),)
    assert size_of(readings) < 50_000 * 5.6 / 8


@pytest.mark.parametrize("step", [60, 1000])
def test_a_steady_clock_costs_almost_nothing(step):
    assert size_of((1_600_000_000 + step * np.arange(50_000)).tobytes()) < 100


def test_the_mixer_keeps_floats_whose_bytes_do_better():
    values = np.repeat(np.random.default_rng(0).normal(size=10_000), 4)
    assert layouts_in(values.tobytes(), Array(0, values.nbytes, "<f8", values.shape)) == []


@pytest.mark.parametrize("name", ["prose", "dna", "tagged", "x86", "records"])
def test_other_data_is_not_taken_for_numbers(name):
    assert layouts_in(BLOCK_KINDS[name].make(100_000)) == layouts_in(noise(100_000)) == []


def test_planes_that_say_nothing_of_each_other_are_given_up():
    planes = np.random.default_rng(0).normal(size=(12, 100, 120))
    data = stored_as("<f4", gaussian_filter(planes, (0, 2, 2)))
    assert layouts_in(data, Array(0, len(data), "<f4", (12, 100, 120))) == [Layout("<f4", row=120)]


def test_points_that_recur_far_apart_stay_with_the_mixer():
    border = field((30_000, 2))
    points = np.concatenate([border, border[::-1]])
    assert layouts_in(points.tobytes(), Array(0, points.nbytes, "<f8", points.shape)) == []


def test_a_plane_too_large_for_a_levels_memory_is_given_up():
    data = stored_as("<f4", field((1100, 1000)))
    (only,) = plan_block(data, 1, arrays=[Array(0, len(data), "<f4", (9, 1050, 1000))]).recipes
    assert only.model.layout == Layout("<f4", row=1000)


@pytest.mark.parametrize("seed", range(25))
def test_a_wrong_hint_costs_only_size(seed):
    rng = random.Random(seed)
    data = rng.choice([prose, noise, bytes, lambda n: stored_as("<f8", field(n // 8))])(30_000)
    lengths = [1, 2, 3, 7, 64, 67, 256, 257, 5000, 2**40]
    hints = [
        Array(start, start + rng.randrange(40_000), rng.choice(DTYPES), tuple(shape))
        for start in rng.sample(range(30_000), 3)
        for shape in [rng.choices(lengths, k=rng.randint(1, 4))]
    ]
    coded = Mix(rng.choice([1, 5, 9])).told_of(hints).encode(data, len(data))
    assert coded.model.decode(coded.payload, len(data)) == data
