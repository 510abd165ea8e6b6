"""The range coder against a twin that keeps the whole interval in one unbounded integer."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.range_coder_driver import BIT, COUNTS, run

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, ENCODE, MEASURE, TAIL_BYTES

ONE = 1 << 63
LEAST = ONE >> 47


class Twin:
    """The interval is [low, low + range) / 2**(63 + shifted). Nothing is ever carried."""

    def __init__(self):
        self.low, self.range, self.shifted = 0, ONE - 1, 0

    def parts(self, step):
        """The start and width of each outcome that `step` allows."""
        kind, a, b, total = step
        if kind == BIT:
            width = self.range * a >> 63
            return {1: (0, width), 0: (width, self.range - width)}
        unit = self.range // total
        return {a: (a * unit, b * unit)}

    def code(self, step):
        kind, a, b, _ = step
        start, self.range = self.parts(step)[b if kind == BIT else a]
        self.low += start
        if kind == COUNTS or self.range < 1 << 47:
            while self.range < 1 << 55:
                self.low, self.range, self.shifted = (
                    self.low << 8,
                    self.range << 8,
                    self.shifted + 8,
                )

    def finish(self):
        """The code and its length in bits."""
        free = 63 if self.range == ONE - 1 else self.range.bit_length() - 1
        length = 63 + self.shifted - free
        return (-(-self.low >> free) << -length % 8).to_bytes(-(-length // 8)), length


def check_against_twin(steps):
    twin, channel = Twin(), Channel(MEASURE)
    for step in steps:
        twin.code(step)
    run(channel, steps)
    code = channel.finish()
    assert (code, channel.coded_bits) == twin.finish()
    decoded = run(Channel(DECODE, code), steps)
    for (kind, a, b, _), outcome in zip(steps, decoded, strict=True):
        assert outcome == b if kind == BIT else a <= outcome < a + b
    return channel


def ideal_bits(steps):
    shares = [(a if b else ONE - a) / ONE if kind == BIT else b / n for kind, a, b, n in steps]
    return -math.fsum(map(math.log2, shares))


def hugging(point, count, seed):
    """Bits that keep `point / 256` in the interval, so that no byte is settled."""
    rng, twin, steps = random.Random(seed), Twin(), []
    for _ in range(count):
        p_one = rng.randrange(ONE // 8, ONE // 8 * 7)
        ones_end = twin.low + twin.parts((BIT, p_one, 0, 0))[1][1]
        steps.append((BIT, p_one, int(point << (55 + twin.shifted) < ones_end), 0))
        twin.code(steps[-1])
    return steps


p_ones = st.integers(LEAST, ONE - LEAST) | st.sampled_from([LEAST, ONE // 2, ONE - LEAST])
bit_steps = st.tuples(st.just(BIT), p_ones, st.integers(0, 1), st.just(0))


@st.composite
def count_steps(draw):
    total = draw(st.integers(1, 1 << 32))
    below = draw(st.integers(0, total - 1))
    return COUNTS, below, draw(st.integers(1, total - below)), total


any_steps = st.lists(bit_steps | count_steps(), max_size=200)


@given(any_steps)
def test_writes_the_twins_bits_and_reads_them_back(steps):
    channel = check_against_twin(steps)
    assert channel.log_loss_bits == pytest.approx(ideal_bits(steps), abs=1e-9)


def test_every_short_run_of_extreme_bits_finishes_inside_its_interval():
    choices = [(BIT, p_one, bit, 0) for p_one in (LEAST, ONE // 2, ONE - LEAST) for bit in (0, 1)]
    runs = [[]]
    for steps in runs:
        check_against_twin(steps)
        runs += [[*steps, choice] for choice in choices if len(steps) < 4]
    assert len(runs) == 1555


def test_nothing_takes_no_bytes():
    assert Channel(ENCODE).finish() == b""


@pytest.mark.parametrize("seed", range(4))
def test_a_carry_runs_through_a_long_chain(seed):
    steps = hugging(128, 4000, seed)
    downwards, upwards = [(BIT, LEAST, 1, 0)] * 2, [(BIT, ONE - LEAST, 0, 0)] * 2
    assert check_against_twin(steps + downwards).finish().startswith(b"\x7f" + b"\xff" * 400)
    assert check_against_twin(steps + upwards).finish().startswith(b"\x80" + bytes(400))


def test_finishing_can_carry_and_leaves_the_coder_as_it_was():
    steps = hugging(128, 400, seed=0)
    channel, first_bytes = Channel(MEASURE), set()
    for index, step in enumerate(steps):
        run(channel, [step])
        assert channel.finish() == check_against_twin(steps[: index + 1]).finish()
        first_bytes.add(channel.finish()[0])
    assert 0x80 in first_bytes and channel.coder.code[1] == 0x7F


def test_rewinding_takes_back_a_carry():
    steps, channel = hugging(128, 1000, seed=1), Channel(MEASURE)
    run(channel, steps)
    mark = channel.mark()
    run(channel, [(BIT, ONE - LEAST, 0, 0)] * 50)
    assert channel.coder.code[1] == 0x80
    channel.rewind(mark)
    run(channel, downwards := [(BIT, LEAST, 1, 0)])
    expected = check_against_twin(steps + downwards)
    assert (channel.finish(), channel.log_loss_bits) == (expected.finish(), expected.log_loss_bits)


@pytest.mark.parametrize("skew", [1, 8, 30])
def test_size_is_within_a_bit_of_the_log_loss(skew):
    rng = random.Random(skew)
    shares = [max(rng.random() ** skew, 2**-24) for _ in range(20_000)]
    steps = [(BIT, int(share * ONE), int(rng.random() < 0.1), 0) for share in shares]
    assert 0 <= check_against_twin(steps).coded_bits - ideal_bits(steps) + 1e-3 < 1.002


@given(st.binary(max_size=40) | st.just(b"\xff" * 40), any_steps)
def test_any_code_keeps_the_decoder_in_bounds(code, steps):
    channel = Channel(DECODE, code)
    coder = channel.coder
    for step in steps:
        (outcome,) = run(channel, [step])
        assert 0 <= outcome < (2 if step[0] == BIT else step[3])
        assert 0 <= coder.low < coder.range
        assert coder.position <= len(coder.code) - TAIL_BYTES


def test_an_encoder_without_room_stops_at_the_end_of_its_buffer():
    channel = Channel(MEASURE)
    guarded = bytearray(channel.coder.code) + b"guard"
    channel.coder.code = guarded
    run(channel, [(BIT, ONE - LEAST, 0, 0)] * 100, reserve=False)
    assert guarded.endswith(b"guard")


@given(
    st.lists(
        st.integers(1, 1 << 32).flatmap(lambda n: st.tuples(st.integers(0, n - 1), st.just(n)))
    )
)
def test_uniform_values_round_trip(pairs):
    encoder = Channel(ENCODE)
    for value, choices in pairs:
        encoder.code_uniform(value, choices)
    assert encoder.coded_bits < sum(math.log2(choices) for _, choices in pairs) + 1.001
    decoder = Channel(DECODE, encoder.finish())
    assert [(decoder.code_uniform(0, choices), choices) for _, choices in pairs] == pairs
