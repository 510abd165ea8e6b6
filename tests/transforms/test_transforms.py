"""Every transform undoes itself, and one more takes a module and a line."""

import base64
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ROOT
from support.plans import random_step, recipe
from support.samples import BLOCK_KINDS, arm64_code, noise, prose

import kt_coder
from kt_coder import CorruptError
from kt_coder.models.mix.presets import Kind
from kt_coder.planning.planner import plan_block
from kt_coder.segments.payload import restore, transformed
from kt_coder.segments.plan import Segment
from kt_coder.transforms.registry import TRANSFORMS, Step

TRIGGERS = st.lists(
    st.sampled_from(b"\xe8\x8b\x8d\x05\x00\xff\x7f\x80\x01\x94\x97\x90\xf0"), max_size=200
)
PIECES = st.binary(max_size=200) | TRIGGERS.map(bytes) | st.binary(max_size=9).map(lambda b: b * 30)


def rewritten(pieces, *steps):
    """Also checks that they come back."""
    data, strand, chain = b"".join(pieces), [], recipe(Kind.BINARY, *steps)
    for piece in pieces:
        strand.append((sum(each.size for _, each in strand), Segment(len(piece), 0)))
    joined, staged = transformed(data, chain, strand)
    restore(restored := memoryview(bytearray(len(data))), chain, staged, joined)
    assert restored == data
    return bytes(joined)


@given(st.lists(PIECES, min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_any_chain_undoes_itself_on_any_segments(pieces, rng):
    for count in (1, 1, 3):
        rewritten(pieces, *(random_step(rng) for _ in range(count)))


def test_calls_keep_their_targets_across_segments():
    code, step = BLOCK_KINDS["x86"].make(4000), Step("x86", (0,))
    assert rewritten([bytes(500), code], step) == rewritten([bytes(500) + code], step)


def test_uses_of_one_arm64_target_look_alike_and_the_planner_finds_them():
    code, step = arm64_code(200_000), Step("arm64")
    whole = rewritten([code], step)
    assert len(set(memoryview(whole).cast("I"))) <= 120 < len(set(memoryview(code).cast("I")))
    assert rewritten([code[:1001], code[1001:]], step)[1004:] == whole[1004:]
    assert step in plan_block(code, 5).recipes[0].steps
    for other in noise(200_000), *(kind.make(50_000) for kind in BLOCK_KINDS.values()):
        assert all(step not in recipe.steps for recipe in plan_block(other, 5).recipes)


def test_a_recurring_item_takes_three_bytes():
    keys = [noise(16, seed) for seed in range(300)]
    data = b"ab" + b"".join(keys + random.Random(0).choices(keys, k=700)) + b"c"
    assert len(rewritten([data], Step("recurring", (16, 2)))) == 300 * 17 + 700 * 3 + 3


def test_items_past_the_memory_stay_new():
    step = Step("recurring", (256, 0))
    known, late = noise(step.transform.memory), noise(256, 1)
    grown = len(rewritten([known, late + late + known[-256:]], step)) - len(known) * 257 // 256
    assert grown == 2 * 257 + 3


@pytest.mark.parametrize(
    ("forged", "cause"), [(b"\1\0\0", "before it has occurred"), (b"\0abc", "do not fill")]
)
def test_forged_items_are_refused(forged, cause):
    with pytest.raises(CorruptError, match=cause):
        Step("recurring", (8, 0)).start().inverse(memoryview(forged), memoryview(bytearray(8)), 0)


def test_the_guides_transform_is_used_where_it_suggests_itself(tmp_path, monkeypatch):
    guide = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    source = re.search(r"## Adding a transform.*?```python\n(.*?)```", guide, re.DOTALL)[1]
    (tmp_path / "guide_transform.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    data = base64.b64encode(prose(90_000))
    without = kt_coder.compress(data)
    monkeypatch.setitem(TRANSFORMS, "base64", (63, "guide_transform", "Base64"))
    assert plan_block(data, 5).recipes[0].steps == (Step("base64"),)
    assert plan_block(prose(90_000), 5).recipes[0].steps == ()
    blob = kt_coder.compress(data)
    assert len(blob) < 0.9 * len(without) and kt_coder.decompress(blob) == data
