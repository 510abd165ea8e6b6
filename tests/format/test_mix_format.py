"""The reader in docs/format/ must decode what `mix` writes, and what release 1 wrote."""

import random

import numpy as np
import pytest
from support.numbers import KINDS, random_numbers, stored_as
from support.pages import format_reader
from support.plans import format_1_payload, payload_of, random_plan, recipe, whole
from support.samples import BLOCK_KINDS, noise, prose, table

from kt_coder.models.mix import features
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.description import ALL_BITS, PRESET_FEATURES, Bits, Grid, Selector
from kt_coder.models.mix.gate import new_gate
from kt_coder.models.mix.matches import match_table_bits
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.models.sorting.model import Sorted, Sorting
from kt_coder.models.stored import Stored
from kt_coder.planning.byte_codes import fitted_depths
from kt_coder.planning.planner import plan_block
from kt_coder.segments.fields import FieldWriter
from kt_coder.segments.number_fields import code_numbers
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.registry import TRANSFORMS, Step, transform_class


@pytest.fixture
def page():
    return format_reader()


@pytest.mark.parametrize(("level", "size"), [(1, 1500), (5, 700), (9, 300)])
@pytest.mark.parametrize("name", BLOCK_KINDS)
def test_every_kind_of_format_1(page, name, level, size):
    make, (kind, *grid) = BLOCK_KINDS[name]
    data = make(size + 2 * grid[1])  # some features start in the third row
    payload = format_1_payload(data, level, Kind[kind], Grid(*grid))
    assert page.read_mix_1(payload, level, len(data)) == data


def test_a_fitted_byte_code_in_format_1(page):
    data = prose(1000) + noise(200)
    depths = fitted_depths([data[:1000].count(byte) for byte in range(256)])
    assert set(depths) == {1, 2, 3}
    payload = format_1_payload(data, 5, Kind.TEXT, Grid(), lambda _: depths)
    assert page.read_mix_1(payload, 5, len(data)) == data


@pytest.mark.parametrize(
    "data", [b"", b"a", prose(300) * 3, BLOCK_KINDS["sound"].make(4200)], ids=len
)
def test_the_planners_own_payload(page, data):
    assert page.read_mix(payload_of(data, plan_block(data, 5)), 5, len(data)) == data


@pytest.mark.parametrize("seed", range(30))
def test_any_plan(page, seed):
    rng = random.Random(seed)
    makers = [prose, table, BLOCK_KINDS["x86"].make, lambda size: (noise(8) * 50)[:size]]
    pieces = [rng.choice(makers)(rng.randint(1, 250)) for _ in range(4)]
    data, plan = random_plan(rng, pieces, most_contexts=10)
    assert page.read_mix(payload_of(data, plan), 5, len(data)) == data


@pytest.mark.parametrize("name", ["x86", "table", "noise"])
def test_the_features_that_no_preset_has(page, name):
    data = noise(300) * 2 if name == "noise" else BLOCK_KINDS[name].make(600)
    later = range(PRESET_FEATURES, features.FEATURE_COUNT)
    contexts = tuple((Bits(each, mask),) for each in later for mask in (0xFFFFFF, ALL_BITS))
    selectors = (Selector(Bits(features.INSTRUCTION, 0xFFF)),)
    plan = whole(data, recipe(contexts=contexts, selectors=selectors, is_fine=True))
    assert page.read_mix(payload_of(data, plan), 5, len(data)) == data


def test_recurring_items(page):
    keys = [noise(9, seed) for seed in range(300)]
    data = b"abc" + b"".join(keys + random.Random(0).choices(keys, k=300)) + b"de"
    plan = whole(data, recipe(Kind.NOISE, Step("recurring", (9, 3)), level=1))
    assert page.read_mix(payload_of(data, plan, 1), 1, len(data)) == data


@pytest.mark.parametrize("method", Method, ids=lambda method: method.name)
@pytest.mark.parametrize("name", KINDS)
def test_numbers_of_every_kind(page, name, method):
    rng = random.Random(name)
    dtype = rng.choice(["<f4", ">f4", "<f8"]) if name not in ("multiples", "fine") else "<i8"
    if method is Method.SCATTERED:
        dtype = rng.choice(["<g2", ">f2", "<f4", "<f8"])
    data = stored_as(dtype, KINDS[name](1300, np.random.default_rng(0))) + b"x"
    model = Numbers(Layout(dtype, row=rng.choice([0, 30])), Effort(method, 2, 3, 3, 2))
    coded = model.encode(data, len(data)).payload
    fields = FieldWriter()
    code_numbers(fields, model)
    assert page.read_numbers(page.read_layout(page.Head(fields.finish())), coded, len(data)) == data


@pytest.mark.parametrize("seed", range(20))
def test_numbers_in_any_layout(page, seed):
    model = random_numbers(random.Random(seed))
    data = stored_as(model.layout.dtype, KINDS["filled"](900, np.random.default_rng(seed)))
    plan = whole(data, Recipe(None, (), model))
    assert page.read_mix(payload_of(data, plan), 5, len(data)) == data


@pytest.mark.parametrize("values", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("distinct", [20, 290])
def test_a_palette(page, values, distinct):
    numbers = np.random.default_rng(0).integers(-distinct // 2, distinct // 2, 2400) << 23
    data = stored_as("<i8" if values[0] else "<i4", numbers.cumsum() if values[1] else numbers)
    plan = whole(data + b"end", Recipe(None, (Step("palette", values),), Stored()))
    payload = payload_of(data + b"end", plan)
    assert page.read_mix(payload, 5, len(data) + 3) == data + b"end"
    assert len(payload) < 0.7 * len(data)


@pytest.mark.parametrize("mixes", [False, True])
@pytest.mark.parametrize("least", [0, 48])
def test_a_sorted_strand(page, mixes, least):
    data = prose(900) * 2 + noise(200) + table(600) + b"e" * 270_000 * (not least) + prose(300)
    depths = fitted_depths([data.count(byte) for byte in range(256)])
    model = Sorted(Sorting(mixes, least, least and ord("e"), depths))
    payload = payload_of(data, whole(data, Recipe(None, (), model)))
    assert page.read_mix(payload, 5, len(data)) == data


def calls_to(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


def test_copied_chunks(page, monkeypatch):
    copies = calls_to(monkeypatch, page.Matches, "copy")
    data = prose(300) * 6 + prose(200, 1) * 6 + prose(300, 2)
    payload = payload_of(data, whole(data, recipe(Kind.RECORDS, grid=Grid(2, 50))))
    assert page.read_mix(payload, 5, len(data)) == data
    assert len(copies) >= 3


@pytest.mark.parametrize("version", [1, 2])
def test_plain_chunks_past_a_probe_and_into_a_repeat(page, monkeypatch, version):
    mixed = calls_to(monkeypatch, page.Model, "read_byte")
    copies = calls_to(monkeypatch, page.Matches, "copy")
    data = noise(35000) + noise(35000)[20000:24000] + prose(300)
    if version == 1:
        found = page.read_mix_1(format_1_payload(data, 1, Kind.BINARY, Grid()), 1, len(data))
    else:
        payload = payload_of(data, whole(data, recipe(Kind.BINARY, level=1)), 1)
        found = page.read_mix(payload, 1, len(data))
    assert found == data and len(mixed) < len(data) // 3 and copies


def test_the_numbers_of_features_and_transforms(page):
    numbers = [getattr(features, name.upper()) for name in page.FEATURES]
    assert numbers == list(range(features.FEATURE_COUNT))
    for name, (number, *_) in TRANSFORMS.items():
        real = transform_class(name)
        ranges = [(allowed[0], allowed[-1]) for allowed in real.options.values()]
        assert page.TRANSFORMS[number][1:] == (ranges, real.keeps_length)


def numbered(bits):
    name, mask = bits
    return getattr(features, name.upper()), mask


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
def test_presets_and_table_sizes(page, kind):
    assert page.KINDS[kind] == kind.label
    for level in range(1, 10):
        written, real = page.preset(kind.label, level), preset(kind, level)
        assert tuple(tuple(map(numbered, parts)) for parts in written.contexts) == real.contexts
        assert tuple((numbered(bits), flag) for bits, flag in written.selectors) == real.selectors
        assert written.orders == real.match_orders
        for name in ("tables", "gate_odds", "gate_mask", "rates", "grid", "is_fine"):
            assert getattr(written, name) == getattr(real, name)
        for size in [0, *(3**power for power in range(19)), 2**30]:
            assert page.index_bits(written, size) == (
                counter_table_bits(real, size) - 6,
                match_table_bits(real, size) - 2,
                64 - new_gate(real, size).slot_shift,
            )
