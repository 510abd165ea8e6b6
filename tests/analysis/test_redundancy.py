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
from support.samples import BLOCK_KINDS, noise, prose
from support.streams import layout

import kt_coder
from kt_coder import LimitError, OptionError, redundancy
from kt_coder.analysis.redundancy.block_measurement import Measurement
from kt_coder.analysis.redundancy.survey import survey
from kt_coder.models import registry
from kt_coder.models.base import Guarantee
from kt_coder.models.mix.model import CHOICE_BITS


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


def test_bytes_are_bits_to_a_binary_model_but_a_stray_number_is_not():
    assert redundancy(b"\x02") == redundancy(np.array([2], np.uint8)) == redundancy("00000010")
    with pytest.raises(ValueError, match="symbol 2 is 2"):
        redundancy([0, 1, 2])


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
    return survey({"f": io.BytesIO(content)}, models or {}, symbols, **options).reports[0]


@given(st.lists(st.integers(0, 1), max_size=70))
def test_entropies_of_digits(bits):
    found = report_on("".join(map(str, bits)).encode(), "digits").entropies
    assert found == [slow_entropy(bits, order, 2) for order in range(4)]


def test_baselines_of_bytes():
    data = prose(3000)
    report = report_on(data)
    assert report.entropies == [slow_entropy(list(data), order, 256) for order in range(4)]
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


def test_only_a_built_in_model_can_be_the_referee():
    with pytest.raises(TypeError, match="against is a built-in model"):
        kt_coder.redundancy([0, 1], "kt", against=3)
