"""Change points, and the codes for hidden states, lags and periods."""

import itertools
import math

import numpy as np
import pytest
from support.planted import chain

from kt_coder.theory import pieces
from kt_coder.theory.code_lengths import kt_bits
from kt_coder.theory.hidden_states import hidden_bits
from kt_coder.theory.pieces import find_pieces, partition_bits
from kt_coder.theory.rhythms import find_rhythm, running_losses


def test_cuts_fall_between_the_points_of_the_grid():
    data = bytes(10_007) + b"\1" * 3001 + b"\2" * 20_000
    found = find_pieces(data, len(data), 3, 0)
    assert found.cuts == [10_007, 13_008] and found.loss_bits() == 0
    learning = sum(kt_bits([size], 3) for size in (10_007, 3001, 20_000))
    assert found.code_bits == pytest.approx(learning + 2 * (math.log2(len(data)) + 1) + 1)


def test_a_chain_can_change_while_its_shares_do_not():
    sticky = np.array([[0.8, 0.2], [0.2, 0.8]])
    data = bytes(chain(2, 1, 3000, 0, sticky) + chain(2, 1, 5000, 1, sticky[::-1]))
    assert find_pieces(data, len(data), 2, 1).cuts == [pytest.approx(3000, abs=15)]


@pytest.mark.parametrize("order", [0, 1])
def test_the_two_part_code_sums_to_at_most_1(order):
    strings = map(bytes, itertools.product(range(2), repeat=9))
    assert 0.2 < sum(2 ** -find_pieces(each, 9, 2, order).code_bits for each in strings) <= 1


def test_leaving_out_short_pieces_still_sums_to_1(monkeypatch):
    exact = partition_bits(bytes(7), 7, 3)
    monkeypatch.setattr(pieces, "_MOST_BLOCK_CELLS", 6)
    strings = map(bytes, itertools.product(range(3), repeat=7))
    assert sum(2 ** -partition_bits(each, 7, 3) for each in strings) == pytest.approx(1)
    assert partition_bits(bytes(7), 7, 3) != exact


def test_hidden_states_are_learnt_and_paid_for():
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random(20_000) < 0.01) % 2
    data = (rng.random(20_000) < np.where(states, 0.9, 0.1)).tobytes()
    noise_bits, switch_bits = 0.469 * 20_000, 0.081 * 20_000
    assert noise_bits < hidden_bits(data, len(data), 2, 2, math.inf) < noise_bits + switch_bits
    fair = (rng.random(20_000) < 0.5).tobytes()
    assert 20_010 < hidden_bits(fair, len(fair), 2, 2, math.inf) < 20_050


def test_the_code_for_a_lag_or_period_sums_to_at_most_1():
    found = [find_rhythm(bytes(each), 8, 2) for each in itertools.product(range(2), repeat=8)]
    assert sum(2**-each.code_bits for each in found) <= 1


@pytest.mark.parametrize("is_period", [False, True])
def test_running_losses_are_those_of_the_counts_so_far(is_period):
    symbols = np.random.default_rng(0).integers(3, size=1000, dtype=np.uint8)
    contexts = np.arange(1000) % 7 if is_period else np.roll(symbols, 7)
    cells, start = 3 * contexts + symbols, 0 if is_period else 7
    expected = [
        start * np.log2(3) + kt_bits(np.bincount(cells[start:stop], minlength=21).reshape(7, 3), 3)
        for stop in (300, 600, 900, 1000)
    ]
    losses = running_losses(symbols, 1000, 3, is_period, 7, stretch=300)
    assert losses.tolist() == pytest.approx([0, *expected])
