"""`kt_coder.redundancy`, and the baselines beside it."""

import bz2
import gzip
import io
import itertools
import lzma
import math
import random
from collections import Counter
from compression import zstd
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.headed_files import npy
from support.numbers import field
from support.samples import BLOCK_KINDS, noise, prose
from support.streams import layout

import kt_coder
from kt_coder import LimitError, OptionError, redundancy
from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.redundancy.survey import survey
from kt_coder.analysis.symbols.reading import Reader
from kt_coder.jobs.resources import Resources
from kt_coder.models import registry
from kt_coder.models.base import Guarantee
from kt_coder.models.mix.model import CHOICE_BITS
from kt_coder.theory.predictors import KTEstimator


class Laplace:
    def __init__(self, alphabet=2):
        self.counts = np.ones(alphabet)

    def predict(self):
        return self.counts / self.counts.sum()

    def update(self, symbol):
        self.counts[symbol] += 1


class Coin:
    def __init__(self, p_one):
        self.p_one = p_one

    def predict(self):
        return self.p_one

    def update(self, bit):
        pass


def test_figures_match_a_hand_calculation():
    found = redundancy("0110", "kt", verify=True)
    assert found.log_loss_bits == pytest.approx(-math.log2(1 / 2 * 1 / 4 * 3 / 6 * 3 / 8))
    assert found.best_in_class_bits == pytest.approx(4)
    assert found.regret_bits == pytest.approx(found.log_loss_bits - 4)
    assert found.bound_bits == pytest.approx(-math.log2(1 / 2 * 3 / 4 * 5 / 6 * 7 / 8))
    assert found.slack_bits == pytest.approx(found.bound_bits - found.regret_bits)
    assert (found.symbols, found.blocks, found.within_bound, found.verified) == (4, 1, True, True)


@pytest.mark.parametrize("name", registry.MODELS)
@pytest.mark.parametrize("data", [b"", "1", bytes(5000), prose(5000)], ids=len)
def test_every_model_is_within_its_bound_and_decodes(name, data):
    found = redundancy(data, name, verify=True)
    assert found.verified
    assert found.within_bound is (True if found.bound else None)
    assert found.coded_bits <= found.log_loss_bits + 2


@pytest.mark.parametrize("name", ["kt", "nml"])
def test_a_bound_that_is_met_exactly_holds(name):
    found = redundancy(b"\xff" * 2_000_000, name)
    assert found.slack_bits == pytest.approx(0, abs=1e-6)
    assert found.within_bound


@pytest.mark.parametrize("name", ["kt", "markov"])
def test_digits_and_arrays_are_one_symbol_each(name):
    bits = [0, 1, 1, 0, 1]
    forms = ["0 1 1 0 1", bits, np.array(bits, bool), np.array(bits, np.uint8)]
    results = {redundancy(form, name) for form in forms}
    assert results == {redundancy(b"01101\r\n", name, symbols="digits")}
    assert results.pop().symbols == 5


def test_bytes_are_bits_to_a_binary_model_but_other_symbols_are_its_alphabet():
    assert redundancy(b"\x02") == redundancy([2], symbols="bytes") == redundancy("00000010")
    assert redundancy(b"\x02").model_reads == "bits"
    for data in [0, 1, 2], np.array([9, 5, 7], np.uint8), "abc", ["low", "mid", "high"]:
        assert redundancy(data).log_loss_bits == pytest.approx(math.log2(3 * 5 * 7))
    declared = redundancy("abc", alphabet="abcd")
    assert declared.log_loss_bits == pytest.approx(math.log2(4 * 6 * 8))
    assert declared.read == "Read 3 letters, over an alphabet of 4 symbols: a, b, c, d."
    with pytest.raises(OptionError, match="only two symbols"):
        redundancy("abc", "xie-barron")


@pytest.mark.parametrize("name", ["kt", "markov:order=2", "stubborn", "tree", "piecewise", "mix"])
def test_a_wide_alphabet_whole_and_in_blocks(name):
    values = np.random.default_rng(0).integers(1, 3, 30_000).cumsum() % 999 * 1000
    found = redundancy(values, name, verify=True)
    assert found.verified and found.within_bound and found.blocks == 1
    if name == "markov:order=2":
        split = redundancy(values, name, verify=True, memlimit=1 << 20)
        assert split.verified and split.within_bound and split.blocks > 1
        assert split.symbols == found.symbols == 30_000


def test_a_model_with_its_own_alphabet():
    model = kt_coder.models.Markov(0, alphabet=4)
    assert redundancy([0, 2], model).log_loss_bits == pytest.approx(math.log2(4 * 6))
    with pytest.raises(OptionError, match=r"has 4 symbols\. Read 2 letters"):
        redundancy("ab", model)


@pytest.mark.parametrize("alphabet", [128, 256])
@pytest.mark.parametrize("data", [b"to be or not to be", bytearray(b"1 2 30"), memoryview(b"0110")])
def test_bytes_within_a_models_alphabet_are_not_read_as_text(data, alphabet):
    model = kt_coder.models.Markov(alphabet=alphabet)
    found = redundancy(data, model, verify=True)
    assert found.verified and found.symbols == len(data)
    assert found == redundancy(list(data), model, verify=True)


def test_a_stepwise_model_is_judged_on_its_own_alphabet():
    class Mine(kt_coder.models.Markov):
        def __init__(self):
            super().__init__(0)

    for data, model in (b"ab" * 99, KTEstimator(256)), ([0, 1] * 99, KTEstimator(7)):
        found = redundancy(data, model, against="markov:order=0")
        assert 0 <= found.slack_bits < 1
    assert 0 <= redundancy(b"ab" * 99, Mine()).slack_bits < 1


def test_stubborns_certificate_is_no_bound_unless_it_judges_another_model():
    assert redundancy(prose(999), "stubborn").is_bound is False
    assert redundancy(prose(999), "markov", against="stubborn").is_bound is True
    assert "loss plus" in redundancy(prose(999), "ctw").rival


def test_regret_against_length_is_that_of_each_prefix():
    data, models = prose(5000), {"tree": registry.parse("tree")}
    [found] = report_on(data, models=models, trace=True).measurements
    assert [point.length for point in found.growth] == [5000 >> s for s in range(9, -1, -1)]
    for length, regret_bits, bound_bits in found.growth:
        alone = redundancy(data[:length], "tree")
        assert (regret_bits, bound_bits) == (alone.regret_bits, alone.bound_bits)


def test_entropies_of_a_wide_alphabet():
    values = (np.random.default_rng(0).integers(1, 4, 3000).cumsum() % 300).tolist()
    found = report_on(" ".join(map(str, values)).encode(), "values").entropies
    assert found == [slow_entropy(values, order, 300) for order in range(4)]


def test_a_users_model_is_really_coded_and_left_as_it_was():
    model = Laplace()
    found = redundancy("0110", model, verify=True)
    assert found.log_loss_bits == pytest.approx(math.log2(30))
    assert 0 < found.coded_bits <= found.log_loss_bits + 2
    assert (found.model, found.verified, found.within_bound) == ("Laplace", True, None)
    assert model.counts.tolist() == [1, 1]


@pytest.mark.parametrize("alphabet", [3, 256, 1000])
def test_a_users_model_may_have_any_alphabet(alphabet):
    found = redundancy([0, alphabet - 1], Laplace(alphabet), verify=True)
    assert found.log_loss_bits == pytest.approx(math.log2(alphabet * (alphabet + 1)))
    assert found.verified


def test_a_bad_predictor_fails_the_verdict():
    class Contrary(kt_coder.models.KT):
        def predict(self):
            return 1 - super().predict()

    data = bytes(50) + b"\x01"
    assert redundancy(data, Coin(0.002), against="kt").within_bound is True
    assert redundancy(data, Coin(0.5), against="kt").within_bound is False
    assert redundancy(data, Contrary()).within_bound is False


def test_a_users_model_may_state_its_own_bound():
    class Boastful(Coin):
        def guarantee(self, data, count):
            return 0.0, count / 2, "half a bit each"

    assert redundancy("111", Boastful(0.75)).within_bound is True
    assert redundancy("000", Boastful(0.75)).within_bound is False


def test_a_model_that_does_not_repeat_itself_fails_verification():
    draws = random.Random(0)

    class Fickle(Coin):
        def predict(self):
            return draws.uniform(0.1, 0.9)

    assert redundancy(noise(50), Fickle(None), verify=True).verified is False


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="predict and update"):
        redundancy(b"", Laplace)
    with pytest.raises(OptionError, match="no bound is proven"):
        redundancy(b"a", Laplace(), against="stored")
    with pytest.raises(LimitError, match="memlimit"):
        redundancy(noise(5000), "markov", memlimit=10_000)


def test_past_the_memory_limit_blocks_are_measured_apart_and_summed():
    data, name, memlimit = prose(120_000), "markov:order=3", 1 << 20
    found = redundancy(data, name, memlimit=memlimit)
    edges = [len(data) * number // found.blocks for number in range(found.blocks + 1)]
    parts = [redundancy(data[a:b], name) for a, b in itertools.pairwise(edges)]
    assert found.blocks > 1
    assert registry.parse(name).memory(edges[1]) < memlimit
    assert found.coded_bits == sum(part.coded_bits for part in parts)
    assert found.bound_bits == pytest.approx(sum(part.bound_bits for part in parts))
    with ThreadPoolExecutor(2) as executor:
        assert redundancy(data, name, executor=executor, memlimit=memlimit) == found


def test_slack_in_one_block_does_not_hide_a_broken_bound_in_another():
    spent = Measurement("m", 10, 10, 10.0)
    total = Measurement.summed([spent.held_to(Guarantee(5.0, bound, "b")) for bound in (4, 50)])
    assert total.slack_bits > 0
    assert total.within_bound is False


def slow_entropy(symbols, order, alphabet):
    """The best chain's log loss, and what KT adds to it."""
    pairs, contexts, kt_bits = Counter(), Counter(), 0.0
    for index, symbol in enumerate(symbols):
        context = tuple(([0] * order + symbols)[index : index + order])
        kt_bits -= math.log2((pairs[context, symbol] + 0.5) / (contexts[context] + alphabet / 2))
        pairs[context, symbol] += 1
        contexts[context] += 1
    best = sum(n * math.log2(contexts[context] / n) for (context, _), n in pairs.items())
    return pytest.approx((best, kt_bits - best), abs=1e-8)


def report_on(content, symbols="bytes", models=None, **options):
    files = {"f": io.BytesIO(content)}
    return survey(files, models or {}, Reader(symbols), Resources(), **options).reports[0]


@given(st.lists(st.integers(0, 1), max_size=70))
def test_entropies_of_digits(bits):
    found = report_on("".join(map(str, bits)).encode(), "digits").entropies
    assert found == [slow_entropy(bits, order, 2) for order in range(4)]


def test_baselines_of_bytes():
    data = prose(3000)
    report, used = report_on(data), sorted(set(data))
    places = list(map(used.index, data))
    assert report.entropies == [slow_entropy(places, order, len(used)) for order in range(4)]
    assert report.peer_bytes == {
        "gzip": len(gzip.compress(data)),
        "bzip2": len(bz2.compress(data)),
        "xz": len(lzma.compress(data)),
        "zstd": len(zstd.compress(data, 19)),
    }


def test_a_byte_ramp_is_random_at_order_0_only():
    ramp = bytes(range(256)) * 1100
    entropies = report_on(ramp).entropies
    assert [order.entropy_bits / len(ramp) for order in entropies] == pytest.approx(
        [8, 0, 0, 0], abs=1e-3
    )
    ones = report_on(b"\xff" * len(ramp), "bits").entropies  # longer than one counting slice
    assert ones[1].entropy_bits == 0


@pytest.mark.parametrize("name", ["kt", "markov", "stubborn", "mix"])
def test_the_trace_shows_where_the_bits_went(name):
    models = {name: registry.parse(name)}
    [found] = report_on(bytes(8000) + noise(8000), models=models, trace=True).measurements
    done, bits = np.array(found.trace).T
    assert len(done) > 50
    assert (done[-1], bits[-1]) == (found.symbols, found.coded_bits)
    assert np.interp(0.45 * found.symbols, done, bits) < 0.05 * found.coded_bits


def test_the_trace_of_a_stored_block_is_flat():
    models = {"mix": registry.parse("mix")}
    [found] = report_on(noise(8000), models=models, trace=True).measurements
    assert found.trace[-1] == (8000, 64_000 + CHOICE_BITS)
    assert all(bits == 8 * done for done, bits in found.trace[:-1])


def test_the_trace_of_the_stored_model_is_flat_too():
    models = {"stored": registry.parse("stored")}
    [found] = report_on(prose(8000), models=models, trace=True).measurements
    assert len(found.trace) > 50 and all(bits == 8 * done for done, bits in found.trace)


def test_the_trace_follows_the_file_when_strands_do_not():
    models, text, sound = {"mix": registry.parse("mix")}, prose(100_000), BLOCK_KINDS["sound"].make
    [found] = report_on(text + sound(300_000) + text, models=models, trace=True).measurements
    spent = np.diff(np.interp([0, 100_000, 400_000, 500_000], *np.array(found.trace).T))
    assert spent[2] < 0.1 * spent[0] < 0.1 * spent[1]


def test_mix_is_measured_in_the_blocks_that_a_file_gets():
    data, model = prose(9000) + noise(6000) + bytes(2000), registry.parse("mix")
    model.block_size = 5000
    found = kt_coder.redundancy(data, model)
    written = [block.header for block in layout(kt_coder.compress(data, block_size=5000))]
    assert found.blocks == len(written) == 4
    padding = sum(8 * header.payload_size + CHOICE_BITS for header in written) - found.coded_bits
    assert 0 <= padding <= 3 * 7  # one block is stored


def test_later_blocks_are_measured_with_the_layout_that_a_header_gave():
    data, model = npy(field((60, 150)).astype("f4")), registry.parse("mix")
    model.block_size = 12_001
    written = [block.header for block in layout(kt_coder.compress(data, block_size=12_001))]
    bits = sum(8 * header.payload_size + CHOICE_BITS for header in written)
    assert 0 <= bits - kt_coder.redundancy(data, model).coded_bits <= len(written) * 7


def test_only_a_built_in_model_can_be_the_referee():
    with pytest.raises(TypeError, match="against is a built-in model"):
        kt_coder.redundancy([0, 1], "kt", against=3)
