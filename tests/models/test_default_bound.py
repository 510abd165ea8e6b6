"""From level 3, `mix` is never much longer than `tree`."""

import itertools
import random

import pytest
from support.planted import chain
from support.samples import dna, noise, prose
from support.streams import layout

import kt_coder
from kt_coder.models import Mix, Tree
from kt_coder.models.mix import model as mix_model
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.segments.plan import Plan, Recipe, Segment

SAMPLES = {
    "chain": bytes(65 + symbol for symbol in chain(5, 3, 60_000, seed=0)),
    "bits": bytes(chain(2, 9, 60_000, seed=0)),
    "hex": noise(20_000).hex().encode(),
    "dna": dna(3000),
    "prose": prose(30_000),
    "noise": noise(3000),
    "constant": b"a" * 5000,
    "tiny": b"abab",
    "halves": bytes(150_000) + b"\1" * 150_000,
    "a late surprise": bytes(200_000) + bytes(chain(3, 4, 2000, seed=0)),
    "every byte, skewed": bytes(range(256)) + bytes(chain(256, 0, 60_000, seed=0)),
}


def payload_size(data, **options):
    [block] = layout(kt_coder.compress(data, **options))
    return block.header.payload_size


@pytest.mark.parametrize("level", [3, 5, 9])
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_block_is_at_most_two_bytes_longer(kind, level):
    data = SAMPLES[kind]
    assert payload_size(data, level=level) <= payload_size(data, model="tree") + 2
    assert kt_coder.redundancy(data, Mix(level), verify=True).within_bound


def test_the_quickest_code_that_will_do_is_used():
    blobs = [kt_coder.compress(SAMPLES[kind]) for kind in ("chain", "hex", "halves", "prose")]
    used = [str(layout(blob)[0].header.model) for blob in blobs]
    assert used == ["tree:depth=auto", "markov:order=0", "markov:order=1", "mix:level=5"]


def test_the_depth_is_the_greatest_that_fits():
    for alphabet in range(2, 257):
        depth = Tree().depth_for(alphabet)
        assert alphabet ** (depth + 1) <= 2**20 < alphabet ** (depth + 2)


def test_every_short_string_meets_the_bound_and_they_sum_to_at_most_1():
    found = [kt_coder.redundancy(bytes(each), "mix") for each in itertools.product(b"ab", repeat=8)]
    assert all(each.within_bound for each in found)
    assert sum(2**-each.log_loss_bits for each in found) <= 1


def test_what_is_written_under_a_memory_limit_is_read_under_it():
    options = {"level": 3, "block_size": len(SAMPLES["bits"])}
    for memlimit in range(16 << 20, 64 << 20, 1 << 20):
        try:
            blob = kt_coder.compress(SAMPLES["bits"], memlimit=memlimit, **options)
        except kt_coder.LimitError:
            continue
        assert kt_coder.decompress(blob, memlimit=memlimit) == SAMPLES["bits"]
        return
    pytest.fail("no limit was enough")


@pytest.fixture
def spoilt_mixer(monkeypatch):
    """It sees only the byte before."""
    usual = preset(Kind.TEXT, 5)
    blind = usual._replace(contexts=usual.contexts[:1] * len(usual.contexts))

    def plan_block(data, level, pause, arrays):
        return Plan([Recipe(Kind.TEXT, (), Described(blind))], [Segment(len(data), 0)])

    monkeypatch.setattr(mix_model.planner, "plan_block", plan_block)


def test_a_spoilt_mixer_meets_the_bound_only_by_the_fallback(spoilt_mixer, monkeypatch):
    data = SAMPLES["chain"]
    assert kt_coder.redundancy(data, "mix", verify=True).within_bound is True
    monkeypatch.setattr(mix_model, "shortest", lambda best, *_: best)
    found = kt_coder.redundancy(data, "mix", verify=True)
    assert found.verified and found.within_bound is False and found.slack_bits < -1000


def test_the_fast_levels_claim_no_bound():
    assert kt_coder.redundancy(random.Random(0).randbytes(99), Mix(2)).within_bound is None
