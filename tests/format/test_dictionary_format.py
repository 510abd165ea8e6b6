"""The reader in docs/format/dictionaries.md must decode what is written with a dictionary."""

import pytest
from support.pages import format_reader
from support.samples import noise, prose
from support.streams import layout
from support.versions import edited, log_lines

import kt_coder
from kt_coder.container.settings import choose_sample
from kt_coder.dictionaries.copy_finder import find_copies
from kt_coder.dictionaries.models import Patch
from kt_coder.models.mix.model import Mix

SAMPLE, (LINE,) = b"".join(log_lines(5)), log_lines(1, seed=1)


@pytest.fixture
def page():
    return format_reader()


@pytest.mark.parametrize("level", range(1, 10))
def test_a_packed_message(page, level):
    method, code = page.read_frame(kt_coder.Dictionary(SAMPLE, level).pack(LINE), SAMPLE)
    assert page.read_message(code, SAMPLE, method) == LINE
    assert method == level


def test_the_other_methods(page):
    words, long = kt_coder.Dictionary(SAMPLE), bytes(1 << 16)
    assert page.read_frame(words.pack(noise(9)), SAMPLE) == (0, noise(9))
    assert page.read_frame(words.pack(long), SAMPLE) == (
        10,
        kt_coder.compress(long, dictionary=words),
    )


def test_a_block_that_is_a_message(page):
    (block,) = layout(blob := kt_coder.compress(LINE, dictionary=SAMPLE))
    assert blob[block.payload_position - 9 : block.payload_position - 6] == bytes([128, 1, 4])
    assert page.read_message(blob[block.payload_position :], SAMPLE, 5, len(LINE)) == LINE


def test_a_patch(page):
    old = noise(7000) + prose(1500)
    lines = sorted(old[7000:].split(b" "))
    new = edited(old[3000:7000] + old[:3000], 4) + b" ".join(lines)[:700] + old[-400:]
    sample = choose_sample(old)
    copies = find_copies(new, sample.index, lambda: None)
    coded = Patch(Mix()).using(sample)._patched(new, copies, old, None)
    assert len(copies) > 3 and str(coded.model) == "mix:level=5"
    read = page.read_patch(
        coded.payload, old, len(new), lambda rest, size: page.read_mix(rest, 5, size, old)
    )
    assert read == new
