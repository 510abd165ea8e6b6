"""What short blocks keep from call to call must never show in their bytes."""

import ctypes
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import noise, prose

import kt_coder
from kt_coder.models.markov import Markov
from kt_coder.models.mix import spares
from kt_coder.models.mix.chunks import fit_chunks, new_chunks
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.mix.short_lengths import LONGEST, short_lengths
from kt_coder.models.weighting.tree import Tree
from kt_coder.native.memory import Struct


def outline(value):
    """An engine's numbers, and the sizes of its tables."""
    if isinstance(value, Struct):
        return [outline(vars(value).get(name) or getattr(value, name)) for name in value.offsets]
    if isinstance(value, ctypes.Array):
        return bytes(value)
    return value if isinstance(value, int | float) else memoryview(value).nbytes


@pytest.mark.parametrize("level", range(1, 10))
def test_sizes_that_share_a_spare_have_the_same_engine(level):
    description, sizes = preset(Kind.TEXT, level), {}
    for size in range(spares.LONGEST + 1):
        sizes.setdefault(spares._likeness(description, size), []).append(size)
    for alike in sizes.values():
        fit_chunks(refitted := new_chunks(description, alike[0]), description, alike[-1])
        assert outline(refitted) == outline(new_chunks(description, alike[-1]))


@pytest.mark.parametrize("level", [1, 5, 9])
def test_a_spare_engine_codes_as_a_new_one_does(level, monkeypatch):
    rng = random.Random(level)
    sources = prose(9000), bytes(rng.choices(b"\0\0\1\x80\xff", k=9000)), noise(900) * 10
    blocks = [
        each[rng.randrange(4000) :][: size + rng.randrange(9)]
        for each in sources
        for size in (100, 700)
        for _ in range(6)
    ]
    wipes, wipe = [], spares._Spare.wipe
    monkeypatch.setattr(spares._Spare, "wipe", lambda spare: wipes.append(wipe(spare)))
    blobs = [kt_coder.compress(block, level) for block in blocks]
    assert list(map(kt_coder.decompress, blobs)) == blocks
    assert wipes or level > 5  # whose tables may be too large to keep
    monkeypatch.setattr(spares, "LONGEST", -1)
    assert [kt_coder.compress(block, level) for block in blocks] == blobs


def check_lengths(data):
    order_0, order_1, tree, _ = short_lengths(data, True)
    models = Markov(0, alphabet=256), Markov(1, alphabet=256), Tree()
    exact = [model.encode(data, len(data), measure=True).log_loss_bits for model in models]
    assert [order_0, order_1] == pytest.approx(exact[:2], abs=1e-3)
    assert -1e-3 <= exact[2] - tree <= 1


@given(st.lists(st.sampled_from(b"\0\0ab\xff"), min_size=1, max_size=400).map(bytes))
def test_the_short_lengths_are_those_of_the_models(data):
    check_lengths(data)


def test_the_short_lengths_at_their_limits():
    coin = bytes(random.Random(0).choices(b"ab", k=LONGEST))
    for data in noise(LONGEST), bytes(LONGEST), coin, prose(LONGEST):
        check_lengths(data)
