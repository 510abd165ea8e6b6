"""What holds for each model on a declared alphabet, and on the bytes that occur."""

import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import dna, noise

import kt_coder
from kt_coder import CorruptError, OptionError
from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import MEASURE
from kt_coder.models import NML, Markov, Piecewise, Stubborn, Tree, registry
from kt_coder.models.used_bytes import code_used, odds_against, used_bits, used_bytes
from kt_coder.theory.code_lengths import kt_bits, nml_regret_bits
from kt_coder.theory.context_trees import tree_bits
from kt_coder.theory.pieces import partition_bits
from kt_coder.theory.windows import as_data

SPECS = ["markov:order=0", "markov:order=3", "stubborn", "tree", "tree:depth=2", "piecewise"]


def skewed(alphabet, length):
    """Every other symbol follows from the one before."""
    rng = np.random.default_rng(alphabet)
    symbols = np.minimum(rng.zipf(1.3, length) - 1, alphabet - 1)
    symbols[::7] = rng.integers(alphabet, size=len(symbols[::7]))
    symbols[1::2] = (3 * symbols[::2] + 1) % alphabet
    return symbols


def measured(model, symbols):
    return model.measure(as_data(symbols, model.alphabet), len(symbols))


def slack(coded, guarantee):
    return guarantee.best_in_class_bits + guarantee.bound_bits - coded.log_loss_bits


@pytest.mark.parametrize("alphabet, length", [(1, 5), (2, 9), (3, 6), (5, 4)])
@pytest.mark.parametrize("spec", [*SPECS, "tree:depth=3", "kt", "nml"])
def test_every_short_string_sums_to_1_and_meets_the_bound(spec, alphabet, length):
    model = registry.parse(spec).over(alphabet)
    total = 0.0
    for symbols in itertools.product(range(alphabet), repeat=length):
        data = np.packbits(symbols) if model.symbol_bits == 1 else bytes(symbols)
        coded, guarantee = model.measure(data, length)
        assert slack(coded, guarantee) > -1e-9
        total += 2**-coded.log_loss_bits
    assert total == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("alphabet", [1, 2, 3, 17, 200, 256, 257, 1000, 65_536])
@pytest.mark.parametrize("spec", SPECS)
def test_the_coder_and_the_steps_agree(spec, alphabet):
    symbols = skewed(alphabet, 5000 if alphabet < 2000 else 60)
    model, data = registry.parse(spec).over(alphabet), as_data(symbols, alphabet)
    coded, guarantee = model.measure(data, len(symbols))
    assert model.decode(coded.payload, len(symbols)) == data
    assert coded.coded_bits <= coded.log_loss_bits + 2 and slack(coded, guarantee) > -1e-6
    assert guarantee == pytest.approx(model.guarantee(data, len(symbols)))
    model.horizon, losses = len(symbols), []
    for index, symbol in enumerate(symbols):
        model = pickle.loads(pickle.dumps(model)) if index == 50 else model
        row = model.predict()
        assert abs(row.sum() - 1) < 1e-9
        losses.append(-math.log2(row[symbol]))
        model.update(symbol)
    assert math.fsum(losses) == pytest.approx(coded.log_loss_bits, abs=1e-6)


@pytest.mark.parametrize("alphabet", [3, 300, 65_536])
@pytest.mark.parametrize("spec", SPECS)
def test_any_payload_decodes_to_symbols_of_the_alphabet(spec, alphabet):
    model = registry.parse(spec).over(alphabet)
    for payload in noise(9000), b"\xff" * 9000, bytes(9000):
        data = model.decode(payload, 3000)
        assert np.frombuffer(data, f">u{len(data) // 3000}").max() < alphabet


@pytest.mark.parametrize("alphabet", [5, 257, 65_536])
def test_order_0_is_kt_on_that_alphabet(alphabet):
    symbols = skewed(alphabet, 40_000)
    coded, _ = measured(Markov(0, alphabet=alphabet), symbols)
    assert coded.log_loss_bits == pytest.approx(kt_bits(np.bincount(symbols), alphabet))


@pytest.mark.parametrize(
    "model, text, bits",
    [
        (Tree(3, alphabet=2), "0110100110010110", 17.915856),
        (Tree(2, alphabet=3), "012012012012021012", 24.156639),
        (Tree(2, alphabet=4), "00112233001122330011", 38.553477),
        (Piecewise(alphabet=2), "0000000011111111", 7.230142),
        (Piecewise(alphabet=3), "00000222221", 16.167435),
    ],
)
def test_reference_values(model, text, bits):
    assert measured(model, list(map(int, text)))[0].log_loss_bits == pytest.approx(bits, abs=1e-6)


@pytest.mark.parametrize("alphabet, depth", [(2, 8), (2, 30), (4, 3), (70, 1), (300, 1), (300, 4)])
def test_counting_gives_the_length_that_coding_does(alphabet, depth):
    """Long enough for the odds to leave a float's range and return."""
    symbols = skewed(alphabet, 20_000)
    symbols = np.append(symbols, np.random.default_rng(0).permutation(symbols))
    coded, _ = measured(Tree(depth, alphabet=alphabet), symbols)
    assert coded.log_loss_bits == pytest.approx(tree_bits(symbols, alphabet, depth), abs=1e-6)
    symbols = np.sort(symbols[: 2**20 // alphabet])
    coded, _ = measured(Piecewise(alphabet=alphabet), symbols)
    counted = partition_bits(as_data(symbols, alphabet), len(symbols), alphabet)
    assert coded.log_loss_bits == pytest.approx(counted, abs=1e-6)


def test_a_tree_sees_24_bits_back():
    bits = ([1] + [0] * 23 + [1, 1] + [0] * 24 + [1, 0, 1]) * 200
    deep, shallow = (measured(Tree(depth, alphabet=2), bits)[0].coded_bits for depth in (24, 20))
    assert deep < 0.6 * shallow


@pytest.mark.parametrize("alphabet, length", [(4, 9), (3, 70), (16, 300), (7, 400_000)])
def test_nml_has_the_same_regret_on_every_sequence(alphabet, length):
    model = NML().over(alphabet)
    for symbols in (
        skewed(alphabet, length + length % 2)[:length],
        [0] * length,
        [alphabet - 1] * length,
    ):
        coded, guarantee = measured(model, symbols)
        regret = coded.log_loss_bits - guarantee.best_in_class_bits
        assert regret == pytest.approx(nml_regret_bits(length, alphabet), abs=2e-7)
        assert model.decode(coded.payload, length) == as_data(symbols, alphabet)
    assert nml_regret_bits(9, 4) == pytest.approx(5.066982, abs=1e-6)


@given(st.sets(st.integers(0, 255), min_size=1))
def test_naming_the_bytes_costs_what_is_stated(values):
    used, channel = bytes(sorted(values)), Channel(MEASURE)
    assert used_bytes(bytes([used[0]]) * 70_000 + used) == code_used(channel, used) == used
    assert math.log2(odds_against(used)) - 1e-9 <= channel.log_loss_bits <= used_bits(used) + 1e-9


@pytest.mark.parametrize("spec", SPECS)
def test_a_file_pays_for_its_alphabet_and_no_more(spec):
    data, model = dna(3000), registry.parse(spec)
    coded, _ = model.measure(data, len(data))
    given, _ = measured(model.over(4), [b"ACGT".index(byte) for byte in data])
    assert coded.log_loss_bits == pytest.approx(given.log_loss_bits + used_bits(b"ACGT"))
    with pytest.raises(CorruptError, match="alphabet is empty"):
        model.decode(b"\xff" * 50, 10)


@pytest.mark.parametrize("size", [0, 1, 100, 50_000, 1 << 25])
@pytest.mark.parametrize(
    "spec", ["tree", "tree:depth=9", "stubborn", "markov:order=4", "piecewise"]
)
def test_a_files_stated_memory_covers_every_alphabet(spec, size):
    model = registry.parse(spec)
    assert model.memory(size) >= max(model.over(m).memory(size) for m in range(1, 257))


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="below 3, not 3"):
        Tree(alphabet=3).encode(b"\0\3", 2)
    with pytest.raises(OptionError, match="1 to 65,536 symbols"):
        Markov(alphabet=65_537)
    with pytest.raises(OptionError, match="order is at most 3"):
        Markov(4, alphabet=300).encode(b"", 0)
    with pytest.raises(OptionError, match="at most 16"):
        NML().over(17)
    with pytest.raises(OptionError, match="fixed alphabet"):
        Stubborn("binary", alphabet=3)
    with pytest.raises(OptionError, match="no alphabet"):
        kt_coder.compress(b"", model=Tree(alphabet=3))
