"""The block sort against a plain sort, and its model on texts that are hard to sort."""

import itertools
import random

import pytest
from support.plans import payload_of, random_sorted, whole
from support.samples import noise, prose

from kt_coder.models.mix.model import Mix
from kt_coder.models.sorting import forward, model, shortening
from kt_coder.models.sorting.model import Sorted, Sorting
from kt_coder.segments.payload import write_payload
from kt_coder.segments.plan import Plan, Recipe, Segment


def fibonacci(size):
    before, word = b"b", b"a"
    while len(word) < size:
        before, word = word, word + before
    return word[:size]


def stairs(size):
    """Each run is longer than the last, so the bytes part the suffixes only one by one."""
    steps = (b"\2\0" + b"\1" * length for length in itertools.count())
    return bytes(itertools.islice(itertools.chain.from_iterable(steps), size))


HARD = {
    "zeros": bytes,
    "ones": lambda size: b"\xff" * size,
    "zigzag": lambda size: (b"\1\0" * size)[:size],
    "period": lambda size: (noise(37) * size)[:size] if size < 9999 else noise(37) * (size // 37),
    "twice": lambda size: prose(size // 2) * 2,
    "fibonacci": fibonacci,
    "stairs": stairs,
    "ends in zeros": lambda size: (b"\5\0\7" + bytes(size // 9)) * 8,
    "noise": noise,
}


def assert_sorts(data):
    (text := forward.new_text(len(data)))[: len(data)] = data
    rows = forward.sort_block(text, len(data), lambda: None)
    order = sorted(range(len(data)), key=lambda start: data[start:])
    assert text[: len(data)] == bytes(data[start - 1] for start in order)
    assert list(rows) == [order.index(0)]


@pytest.mark.parametrize("name", HARD)
def test_hard_texts_sort_as_plainly(name):
    for size in (2, 63, 64, 65, 4000):
        assert_sorts(HARD[name](size))


def test_random_texts_sort_as_plainly():
    rng = random.Random(0)
    for _ in range(300):
        alphabet = rng.choice([b"\0\1", b"\0\x80\xff", range(256)])
        piece = bytes(rng.choices(alphabet, k=rng.choice([1, 2, 5, 70, 300])))
        assert_sorts(piece * rng.choice([1, 2, 9]) + piece[: rng.randrange(9)])


@pytest.mark.parametrize("name", HARD)
def test_long_hard_texts_come_back(name):
    data = HARD[name](1_200_000)  # longer than the longest run, and with several cursors
    for sorting in Sorting(), Sorting(True, 32, data[0]):
        coded = Sorted(sorting).encode(data, len(data))
        assert Sorted(sorting).decode(coded.payload, len(data)) == data


def test_any_options_on_the_shortest_strands():
    rng = random.Random(0)
    for size in range(70):
        sorter, data = random_sorted(rng), bytes(rng.choices(b"\0\0\0\0\0\0\xff", k=size))
        assert sorter.decode(sorter.encode(data, size).payload, size) == data


def test_a_long_strand_is_sorted_in_pieces_and_its_progress_only_grows(monkeypatch):
    monkeypatch.setattr(model, "_LONGEST_PIECE", 100_000)
    data, sorter, seen = prose(250_001), Sorted(Sorting(True, 32)), []
    payload = sorter.encode(data, len(data), watch=lambda _, done: seen.append(done)).payload
    assert seen == sorted(seen) and seen[-1] == len(data)
    assert sorter.decode(payload, len(data)) == data


def test_repeats_are_taken_out():
    data, restored = noise(5000) * 3, bytearray(15_000)
    size = shortening.shorten(data, 32, 0, text := forward.new_text(len(data)))
    shortening.lengthen(text[:size], 32, 0, restored)
    assert size < 5100 and restored == data


@pytest.mark.parametrize("mixes", [False, True])
def test_its_length_is_its_log_loss_and_is_spread_evenly(mixes):
    data, recipe = prose(30_000) + bytes(10_000), Recipe(None, (), Sorted(Sorting(mixes)))
    plan = Plan([recipe], [Segment(30_000, 0), Segment(10_000, 0)])
    coded = write_payload(Mix(1), data, plan, 1, True, None)
    assert 0 <= coded.coded_bits - coded.log_loss_bits < 2
    bits = dict(coded.curve)
    assert bits[30_000] == pytest.approx(0.75 * bits[40_000], abs=1)
    first, second = (entry.coded_bytes for entry in Mix(1).segments(coded.payload, len(data)))
    assert first == pytest.approx(3 * second, abs=4)


def test_every_level_has_room_to_read_a_sorted_block():
    sorter = Sorted(Sorting())
    for level, size in itertools.product(range(1, 10), (1, 3 << 20, 1 << 24, 1 << 30)):
        assert size + sorter.memory(size) <= Mix(level).memory(size)
    data = prose(999)
    assert Mix(9).decode(payload_of(data, whole(data, Recipe(None, (), sorter)), 9), 999) == data
