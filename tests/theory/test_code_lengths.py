import itertools
import math

import numpy as np
import pytest
from support.reference import close_to, each_row

from kt_coder.theory.code_lengths import (
    LN2,
    best_bits,
    kt_bits,
    kt_worst_regret_bits,
    nml_regret_bits,
)


@each_row("log_loss")
def test_binary_lengths(row):
    counts = [row["k"], row["T"] - row["k"]]
    assert best_bits(counts) == close_to(row["best_coin_bits"], rel=5e-16)
    assert kt_bits(counts, 2) == close_to(row["kt_bits"], rel=5e-16)
    assert best_bits(counts) + nml_regret_bits(row["T"]) == close_to(row["nml_bits"], rel=5e-16)


@each_row("shtarkov")
def test_binary_normaliser(row):
    assert 2 ** nml_regret_bits(row["T"]) == close_to(row["Z"])


@each_row("multinomial")
def test_larger_alphabets(row):
    assert nml_regret_bits(row["T"], row["m"]) * LN2 == close_to(row["ln_normaliser_nats"])
    assert kt_worst_regret_bits(row["T"], row["m"]) == close_to(row["kt_worst_regret_bits"])


@pytest.mark.parametrize("alphabet", [1, 2, 3, 4])
@pytest.mark.parametrize("length", range(7))
def test_against_every_short_sequence(alphabet, length):
    sequences = itertools.product(range(alphabet), repeat=length)
    tables = [[sequence.count(symbol) for symbol in range(alphabet)] for sequence in sequences]
    best = np.array([best_bits(counts) for counts in tables])
    kt = np.array([kt_bits(counts, alphabet) for counts in tables])
    assert np.sum(2**-kt) == pytest.approx(1)
    assert max(kt - best) == pytest.approx(kt_worst_regret_bits(length, alphabet))
    assert math.log2(np.sum(2**-best)) == pytest.approx(nml_regret_bits(length, alphabet))


def test_contexts_add_up_whether_dense_or_sparse():
    table = [[3, 0, 1], [0, 0, 0], [2, 9, 0]]
    sparse, contexts = [9, 3, 1, 2], [2, 0, 0, 2]
    assert kt_bits(table, 3) == pytest.approx(sum(kt_bits(row, 3) for row in table))
    assert kt_bits(sparse, 3, contexts) == pytest.approx(kt_bits(table, 3))
    assert best_bits(sparse, contexts) == pytest.approx(best_bits(table))


def test_nothing_costs_nothing():
    assert best_bits([]) == kt_bits([], 256) == kt_bits([], 256, []) == 0


def test_negative_counts_are_refused():
    with pytest.raises(ValueError, match="negative"):
        best_bits([3, -1])
