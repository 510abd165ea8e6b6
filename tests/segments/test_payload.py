"""Carrying out plans, and refusing forged ones before any work is done."""

import contextlib
import random

import pytest
from support.plans import payload_of, random_plan, recipe, whole
from support.samples import noise, prose, table

from kt_coder import CorruptError, UnsupportedError
from kt_coder.models.mix import features
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Bits, Selector, Tables
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.native.kernel import Kernel
from kt_coder.segments import payload as payloads
from kt_coder.segments.fields import FieldWriter
from kt_coder.segments.head import Head, code_head
from kt_coder.segments.plan import COPY, Plan, Segment
from kt_coder.transforms.registry import Step


@pytest.mark.parametrize("seed", range(40))
def test_any_plan_restores_its_block(seed):
    rng = random.Random(seed)
    pieces = [rng.choice([prose, table, noise])(rng.randint(1, 900), n) for n in range(5)]
    data, plan = random_plan(rng, pieces)
    payload = payload_of(data, plan)
    assert Mix().decode(payload, len(data)) == data
    entries = Mix().segments(payload, len(data))
    assert [entry.original_bytes for entry in entries] == [each.size for each in plan.segments]


def test_segments_of_one_recipe_share_what_they_learn():
    text, other = prose(5000), table(5000)
    segments = [Segment(5000, index) for index in (0, 1, 0)]
    payload = payload_of(text + other + text, Plan([recipe(), recipe(Kind.BINARY)], segments))
    first, _, again = Mix().segments(payload, 15_000)
    assert first.coded_bytes > 1000 and again.coded_bytes < 30
    assert 0 < len(payload) - sum(e.coded_bytes for e in Mix().segments(payload, 15_000)) < 16


def test_the_log_loss_is_within_two_bits_a_strand_of_the_code():
    data = prose(3000) + table(3000)
    plan = Plan([recipe(), recipe(Kind.PROSE)], [Segment(3000, 1), Segment(3000, 0)])
    coded = payloads.write_payload(Mix(), data, plan, 5, True, None)
    assert coded.payload == payload_of(data, plan)
    assert -(-coded.coded_bits // 8) == len(coded.payload)
    assert abs(coded.coded_bits - coded.log_loss_bits) <= 4
    first = Mix().segments(coded.payload, 6000)[0]
    assert dict(coded.curve)[3000] == pytest.approx(8 * first.coded_bytes, abs=8)


def test_a_strand_that_would_grow_is_stored():
    data = prose(3000) + noise(3000)
    payload = payload_of(data, Plan([recipe()] * 2, [Segment(3000, 0), Segment(3000, 1)]))
    assert Mix().segments(payload, 6000)[1][1:4] == (3000, 3000, "stored")


def test_transforms_that_would_outgrow_the_memory_are_dropped(monkeypatch):
    data, step = prose(2000), Step("x86", (0,))
    monkeypatch.setattr(step.transform, "memory", 1 << 30)
    payload = payload_of(data, whole(data, recipe(Kind.TEXT, step)))
    assert payload == payload_of(data, whole(data, recipe()))


@pytest.mark.parametrize("level", range(1, 10))
def test_every_preset_fits_its_levels_memory(level):
    for kind in Kind:
        for size in (0, *(3**power for power in range(19)), 1 << 30):
            assert size + Described(preset(kind, level)).memory(size) <= Mix(level).memory(size)


class Forger(FieldWriter):
    """Writes `lie[name]` in place of the field of that name."""

    def __init__(self, lie):
        super().__init__()
        self._lie = lie

    def within(self, value, allowed, name):
        width = (len(allowed) - 1).bit_length()
        self.bits(self._lie.get(name, value) - allowed.start, width)
        return value


def forged(plan, size=1000, code_sizes=(), lie=None):
    fields = Forger(lie or {})
    with contextlib.suppress(CorruptError, UnsupportedError):  # its own check, once it has written
        code_head(fields, Head(plan, list(code_sizes)), size, 5)
    return fields.finish() + bytes(40)


def described(**parts):
    return Plan([recipe(**parts)], [Segment(1000, 0)])


def cut(*segments, recipes=1):
    return Plan([recipe()] * recipes, list(segments))


WIDE_BANKS = (Selector(Bits(features.RECENT, 255), by_branch=True),) * 8
SWELLING = recipe(Kind.BINARY, Step("recurring", (8, 0)))
FORGERIES = {
    "only a selector": forged(described(contexts=((Bits(features.KNOWN),),))),
    "unsupported mixer feature 14": forged(described(contexts=((Bits(features.ACTIVITY),),))),
    "unsupported mixer preset 7": forged(Plan([recipe(Kind.SAMPLES)], [Segment(1000, 0)])),
    "not a complete prefix code": forged(described(depths=(1,) * 256)),
    "number of selectors is 12": forged(
        described(selectors=()), lie={"the number of selectors": 12}
    ),
    "order is 66": forged(described(match_orders=(5,)), lie={"a match's order": 66}),
    "table bits is 39": forged(
        described(tables=Tables(9, 1, 9)), lie={"the counters' table bits": 39}
    ),
    "needs .* bytes of memory": forged(described(selectors=WIDE_BANKS)),
    "cannot make 2017 bytes of 1000": forged(Plan([SWELLING], [Segment(1000, 0, stages=(2017,))])),
    "cannot be in 1001 segments": forged(cut(*[Segment(1, 0)] * 1001)),
    "segment 1 is empty": forged(cut(Segment(0, 0), Segment(1000, 0))),
    "passes the end": forged(cut(Segment(1000, 0), Segment(1, 0))),
    "distance is 16": forged(
        cut(Segment(10, 0), Segment(990, COPY, 1)), lie={"a copy's distance": 16}
    ),
    "shorter than its codes": forged(
        cut(Segment(10, 0), Segment(990, 1), recipes=2), code_sizes=[999]
    ),
    "ends inside its plan": b"\x80",
    "not padded": b"\x01\x00\x01",
    "unsupported mixer preset 28": b"\x70",
    "unsupported mixer feature 63": forged(described(contexts=((Bits(63),),))),
    "unsupported transform number 63": b"\x03\xf8",
}


@pytest.mark.parametrize("cause", FORGERIES)
def test_a_forged_plan_is_refused_before_any_table_or_kernel(cause, monkeypatch):
    monkeypatch.setattr(Kernel, "machine_code", property(lambda _: pytest.fail("a kernel ran")))
    monkeypatch.setattr(payloads, "Output", lambda _: pytest.fail("the output was allocated"))
    with pytest.raises(UnsupportedError if "unsupported" in cause else CorruptError, match=cause):
        Mix().decode(FORGERIES[cause], 1000)
