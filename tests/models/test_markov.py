"""Exact context counts, against their definition."""

import math
from collections import Counter

import pytest
from support.reference import close_to, each_row
from support.samples import noise, prose

from kt_coder import LimitError
from kt_coder.models import Markov, Markov256
from kt_coder.models.census import census_of, count_bytes, take_census
from kt_coder.models.context_counts import MAX_LENGTH, new_counts

MIXED = prose(9000) + noise(2000) + bytes(500) + b"\xff" * 500


def contexts(data, order, stride):
    padded = bytes(order * stride) + data
    return [padded[index : index + order * stride : stride] for index in range(len(data))]


@each_row("markov_kt")
def test_reference_values(row):
    data, alphabet = bytes(row["symbols"]), row["m"]
    census = take_census(data, len(data), row["order"], row["stride"])
    assert census.entropy_bits() == close_to(row["best_markov_bits"])
    assert census.entropy_bits() + census.learning_bits(alphabet) == close_to(row["kt_bits"])
    assert census.learning_bound_bits(alphabet) == close_to(row["regret_bound_bits"])
    if row["stride"] == 1:
        coded, _ = Markov(row["order"], alphabet=alphabet).measure(data, len(data))
        assert coded.log_loss_bits == close_to(row["kt_bits"])


@pytest.mark.parametrize("order, stride", [(0, 1), (1, 1), (1, 9), (2, 1), (2, 2), (3, 1), (8, 1)])
@pytest.mark.parametrize("data", [b"", MIXED, MIXED * 4], ids=["empty", "short", "long"])
def test_counts_are_exact(data, order, stride):
    before = contexts(data, order, stride)
    census = take_census(data, len(data), order, stride)
    assert census.contexts == Counter(Counter(before).values())
    assert census.pairs == Counter(Counter(zip(before, data, strict=True)).values())


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_steps_and_coder_and_counts_give_one_log_loss(order):
    model, losses = Markov(order), []
    for byte in MIXED[:5000]:
        losses.append(-math.log2(model.predict()[byte]))
        model.update(byte)
    model = Markov256(order)
    coded, guarantee = model.measure(MIXED, 5000)
    census = take_census(MIXED, 5000, order)
    assert coded.log_loss_bits == pytest.approx(math.fsum(losses), abs=1e-8)
    assert coded.log_loss_bits == pytest.approx(census.entropy_bits() + census.learning_bits())
    assert guarantee == model.guarantee(MIXED, 5000)


def test_constant_input_meets_the_bound():
    coded, guarantee = Markov256(2).measure(bytes(100_000), 100_000)
    assert guarantee.best_in_class_bits == 0
    assert coded.log_loss_bits == pytest.approx(guarantee.bound_bits, abs=1e-8)


def test_the_costliest_input_nearly_fills_the_arena():
    data = noise(3000) * 33  # every context just earns its row
    table = new_counts(8, 1, len(data))
    count_bytes(table, data, 0, len(data))
    assert 0.95 * len(table.lists) < table.used <= len(table.lists)


@pytest.mark.parametrize("order", [3, 8])
def test_counts_survive_the_growth_of_their_table(order):
    data = noise(50_000) * 2 + prose(20_000)
    table = new_counts(order, 1, len(data))
    first_slot_count = table.slot_count
    count_bytes(table, data, 0, len(data))
    assert table.slot_count > first_slot_count
    expected = Counter(zip(contexts(data, order, 1), data, strict=True))
    assert census_of(table, len(data)).pairs == Counter(expected.values())


def test_too_long_an_input_is_refused():
    with pytest.raises(LimitError):
        take_census(b"", MAX_LENGTH + 1, 1)
