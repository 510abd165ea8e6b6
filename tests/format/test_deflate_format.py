"""The reader in docs/format/deflate.md must decode what `mix` writes for deflate streams."""

import zlib

import pytest
from support.containers import (
    containers,
    deflated,
    gzip_of,
    png_of,
    unpacked_whatever_it_costs,
    whimsically_deflated,
    zip_of,
)
from support.pages import format_reader
from support.samples import dna, noise, prose, table

from kt_coder.models.mix.model import Mix
from kt_coder.unpacking.record import writer
from kt_coder.unpacking.record.encoders import KNOWN
from kt_coder.unpacking.record.matcher import LEAST_HABITS, MOST_HABITS, Habits


@pytest.fixture(scope="module")
def page():
    return format_reader("mixer", "presets", "transforms", "segments", "deflate")


def check_layers(page, data):
    """Without the mixer, which the page's reader is slow to undo."""
    found = unpacked_whatever_it_costs(data)
    rebuilt, sizes = bytes(found.data), [len(data), *(layer.size for layer in found.layers[:-1])]
    for layer in reversed(found.layers):
        rebuilt = page.repack(rebuilt, layer.streams, page.Counters(layer.record), sizes.pop())
    assert rebuilt == data


def test_a_whole_payload(page):
    data = gzip_of(zip_of([prose(500), prose(450) + table(100), prose(400)]))
    coded = Mix().encode(data, len(data))
    assert coded.model.name == "unpacked"
    assert page.read_unpacked(coded.payload, *coded.model.values, len(data)) == data


@pytest.mark.parametrize("kind", containers(400))
def test_every_container(page, kind):
    check_layers(page, containers(3000)[kind])


@pytest.mark.parametrize(("depth", "colour"), [(1, 0), (4, 3), (16, 6)])
def test_interlaced_images(page, depth, colour):
    check_layers(page, png_of(37, 11, depth, colour, is_interlaced=True, chunk_size=50))


@pytest.mark.parametrize("seed", range(8))
def test_any_choices_of_an_encoder(page, seed):
    data = prose(1500, seed) + bytes(700) + table(800)
    check_layers(page, gzip_of(data, whimsically_deflated(data, seed)))


@pytest.mark.parametrize("habits", [*KNOWN, LEAST_HABITS, MOST_HABITS], ids=lambda h: f"{h.chain}")
def test_every_habit(page, monkeypatch, habits):
    """Runs and a small alphabet make the kernel take its shortcuts."""
    choices = iter([habits])
    monkeypatch.setattr(writer.Detective, "better_habits", lambda *_: next(choices, None))
    monkeypatch.setattr(writer, "CHANGE_BYTES", 1 << 20)
    data = dna(1200) + bytes(600) + table(900) + bytes(90) + b"ab" * 200
    check_layers(page, gzip_of(data, deflated(data, 9)))


def test_long_gaps_and_contents_and_a_cut(page):
    data = b"".join(noise(200, seed) + bytes([seed]) * 3000 for seed in range(14))
    check_layers(page, noise(50) + gzip_of(data, deflated(data, 1))[:-300] + prose(33_000))


def test_codes_that_would_be_too_long(page):
    data = b"".join(bytes([n]) * int(1.7**n) for n in range(1, 18))
    stream = deflated(data, memory=9, strategy=zlib.Z_HUFFMAN_ONLY)
    assert max(page.huffman([data.count(n) for n in range(256)] + [1], 99)) > 15
    check_layers(page, gzip_of(data, stream))


def test_the_habits(page):
    assert list(page.HABITS) == list(Habits._fields)
    assert list(page.HABITS.values()) == list(zip(Habits(), LEAST_HABITS, MOST_HABITS, strict=True))
