"""The reader in docs/format-mix.md must decode what the mixer writes."""

import re
from types import SimpleNamespace

import pytest
from support.pages import ROOT, RangeReader
from support.samples import BLOCK_KINDS, noise, prose

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models.mix import features, presets
from kt_coder.models.mix.byte_code import fitted_depths
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.description import Rates
from kt_coder.models.mix.gate import new_gate
from kt_coder.models.mix.matches import match_table_bits
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.plan import Kind, Plan, code_plan

LEVELS = range(1, 10)


@pytest.fixture
def page():
    text = (ROOT / "docs" / "format-mix.md").read_text(encoding="utf-8")
    names = {"RangeReader": RangeReader}
    exec("".join(re.findall(r"```py\n(.*?)```", text, re.DOTALL)), names)
    return SimpleNamespace(**names)


def payload_of(data, level, plan):
    """Blocks that are small enough for the page's reader would not get every plan by themselves."""
    channel, filtered = Channel(ENCODE), bytearray(data)
    plan.run_filter(filtered, undo=False)
    Mix(level)._run(channel, filtered, code_plan(channel, plan))
    return channel.finish()


@pytest.mark.parametrize(("level", "size"), [(1, 1500), (5, 700), (9, 300)])
@pytest.mark.parametrize("name", BLOCK_KINDS)
def test_every_kind_of_block(page, name, level, size):
    make, (kind, *layout) = BLOCK_KINDS[name]
    plan = Plan(Kind[kind], *layout)
    data = make(size + 2 * plan.row)  # some features start in the third row
    assert page.read_mix(payload_of(data, level, plan), level, len(data)) == data


@pytest.mark.parametrize("data", [b"", b"a", prose(300) * 3], ids=len)
def test_the_models_own_payload(page, data):
    channel = Channel(ENCODE)
    Mix(5)._code(channel, data, len(data))
    assert page.read_mix(channel.finish(), 5, len(data)) == data


def test_a_fitted_byte_code(page):
    data = prose(1000) + noise(200)
    depths = fitted_depths([data[:1000].count(byte) for byte in range(256)])
    assert set(depths) == {1, 2, 3}
    payload = payload_of(data, 5, Plan(Kind.TEXT, depths=depths))
    assert page.read_mix(payload, 5, len(data)) == data


def calls_to(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


def test_copied_chunks(page, monkeypatch):
    copies = calls_to(monkeypatch, page.Matches, "copy")
    data = prose(300) * 6 + prose(200, 1) * 6 + prose(300, 2)
    assert page.read_mix(payload_of(data, 5, Plan(Kind.RECORDS, 2, 50)), 5, len(data)) == data
    assert len(copies) >= 3


def test_plain_chunks_past_a_probe_and_into_a_repeat(page, monkeypatch):
    mixed = calls_to(monkeypatch, page.Model, "read_byte")
    copies = calls_to(monkeypatch, page.Matches, "copy")
    data = noise(35000) + noise(35000)[20000:24000] + prose(300)
    assert page.read_mix(payload_of(data, 1, Plan(Kind.BINARY)), 1, len(data)) == data
    assert len(mixed) < len(data) // 3 and copies


def numbered(bits):
    name, mask = bits
    return getattr(features, name.upper()), mask


def unsigned(bits):
    return bits.feature, bits.mask % 2**64


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
def test_descriptions_and_table_sizes(page, kind):
    assert page.KINDS[kind] == kind.name.lower().replace("_", "-")
    for level in LEVELS:
        written, real = page.describe(page.KINDS[kind], level), presets.describe(kind, level)
        assert [list(map(numbered, parts)) for parts in written.contexts] == [
            list(map(unsigned, parts)) for parts in real.contexts
        ]
        assert [(numbered(bits), by_branch) for bits, by_branch in written.selectors] == [
            (unsigned(bits), by_branch) for bits, by_branch in real.selectors
        ]
        assert written.orders == real.match_orders
        assert Rates(count_limit=written.count_limit) == real.rates
        for name in ("table_bits", "bytes_per_lookup", "match_bits", "gate_odds"):
            assert getattr(written, name) == getattr(real, name)
        for size in [0, *(3**power for power in range(19)), 2**30]:
            assert page.index_bits(written, size) == (
                counter_table_bits(real, size) - 6,
                match_table_bits(real, size) - 2,
                64 - new_gate(real, size).slot_shift,
            )
