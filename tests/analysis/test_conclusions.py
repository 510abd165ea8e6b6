"""What `identify` concludes, on sources inside and outside its classes."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner
from support.planted import chain, conditional_entropy, outside_the_class, random_rows
from support.samples import noise, prose

from kt_coder import identify
from kt_coder_cli.ktc import ktc

OUTSIDE = outside_the_class(100_000, seed=0)


def report(data, *arguments):
    result = CliRunner().invoke(ktc, ["identify", "-", *arguments], input=data)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


@pytest.mark.parametrize("alphabet, order", [(3, 0), (3, 3), (4, 1), (4, 3), (6, 2), (6, 3)])
def test_a_planted_chain_is_named_and_fits(alphabet, order):
    symbols = chain(alphabet, order, 20_000, seed=order)
    result = identify(bytes(65 + symbol for symbol in symbols))
    assert result.hypothesis.machine[:2] == (order, 1)
    assert (result.unit, result.alphabet) == ("letters", list("ABCDEF"[:alphabet]))
    assert not result.fit.rejected and not result.change_points
    assert (f"order {order}" if order else "independent letters") in result.conclusion
    entropy = conditional_entropy(symbols, random_rows(alphabet, order, order))
    assert entropy < result.entropy_rate_at_most < entropy + 0.35


@pytest.mark.parametrize("period, repeats", [(3, 99), (3, 10_000), (4, 99), (12, 99), (300, 30)])
def test_a_cycle_of_different_symbols_has_order_1(period, repeats):
    for start in range(3):
        cycle = np.roll(range(period), start)
        assert "is a Markov chain of order 1," in identify(np.tile(cycle, repeats)).conclusion


@pytest.mark.parametrize("cycle", [(0, 0, 1, 2), (0, 1, 0, 2), (0, 0, 1, 1, 2, 2)])
@pytest.mark.parametrize("repeats", [99, 3000])
def test_a_cycle_has_one_conclusion_whatever_its_labels_and_start(cycle, repeats):
    forms = itertools.product(itertools.permutations(range(3)), range(len(cycle)))
    cycles = (np.take(labels, np.roll(cycle, start)) for labels, start in forms)
    assert len({identify(np.tile(each, repeats)).conclusion for each in cycles}) == 1


@pytest.mark.parametrize("alphabet", [2, 3, 6, 8])
def test_scores_do_not_depend_on_the_labels(alphabet):
    symbols = np.array(chain(alphabet, 2, 500, seed=0))
    results = identify(symbols), identify((symbols + 1) % alphabet)
    first, second = ([each.phi_bits for each in (r.hypothesis, *r.runners_up)] for r in results)
    assert first == pytest.approx(second)


def test_a_short_sticky_chain_in_any_form():
    symbols = chain(3, 1, 500, 0, np.eye(3) * 0.85 + 0.05)
    for data in symbols, bytes(symbols), [("rain", "fog", "sun")[symbol] for symbol in symbols]:
        result = identify(data)
        assert result.hypothesis.machine[:2] == (1, 1) and not result.change_points


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("source", OUTSIDE)
def test_a_source_outside_the_class_is_rejected_in_the_first_sentence(source, is_packed):
    result = identify(np.packbits(OUTSIDE[source]).tobytes() if is_packed else OUTSIDE[source])
    assert result.fit.rejected and "does not fit" in result.conclusion == str(result)
    changes = [pytest.approx(50_000, abs=1500)] if source in ("drift", "jump") else []
    assert result.change_points == changes
    assert result.conclusion.startswith("Nothing here fits") == (source == "hidden")
    if source == "deep":
        assert (result.tree.depth, len(result.tree.leaves)) == (12, 13)
        assert "0" * 12 in result.tree.leaves and "depth 12" in result.conclusion


def test_true_sources_are_not_rejected_and_keep_their_entropy_bound():
    rejected = failed = 0
    for seed in range(60):
        alphabet, order = 2 + seed % 4, seed // 4 % 3
        symbols = chain(alphabet, order, 3000, seed)
        result = identify(symbols, alphabet=alphabet)
        rejected += result.fit.rejected or bool(result.change_points)
        rows = random_rows(alphabet, order, seed)
        failed += result.entropy_rate_at_most < conditional_entropy(symbols, rows)
    assert rejected <= 1 and failed <= 1


def test_the_entropy_bound_is_the_stated_formula():
    result = identify(np.frombuffer(noise(10_000), np.uint8) < 64)
    margin = (np.log(40) / 10_000 + np.sqrt(2 * 0.563 * np.log(40) / 10_000)) / np.log(2)
    code_bits = -np.log2(np.mean(np.exp2(result.codes.tree - np.array(result.codes))))
    assert result.entropy_rate_at_most == pytest.approx(
        (result.codes.tree + code_bits) / 1e4 + margin
    )


@pytest.mark.parametrize(
    "data, words",
    [
        (noise(3000) * 4, "Nothing here"),
        (prose(40_000), "too few to test"),
        (noise(40_000), "independent bits with P(1) near 0.5"),
        (np.random.default_rng(0).random(400), "Too few symbols recur"),
        ("HTTHH", "too few to test"),
        ("zzzz", "only one symbol"),
        (np.frombuffer(noise(20_000), np.uint8) < 133, "P(1) near 0.5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_conclusions(data, words):
    assert words in identify(data).conclusion


@pytest.mark.parametrize("alphabet, length", [(26, 200), (64, 1000), (256, 5000), (1000, 30_000)])
def test_noise_on_many_symbols_is_not_a_high_order(alphabet, length):
    result = identify(np.random.default_rng(0).integers(alphabet, size=length))
    assert "is a source of independent values" in result.conclusion
    assert str(result) == "independent values, equally likely (order 0)"


@pytest.mark.parametrize("alphabet, lag", [(4, 5), (4, 12), (2, 10)])
def test_a_long_lag_is_named(alphabet, lag):
    rng = np.random.default_rng(0)
    symbols = rng.integers(alphabet, size=20_000)
    for index in np.flatnonzero(rng.random(20_000) < 0.3):
        symbols[index] = symbols[index - lag]
    result = identify(symbols)
    assert result.fit.rejected and f"the one {lag} places back" in result.conclusion


@pytest.mark.parametrize("p_one", [[0.2, 0.5, 0.8], [0.1] * 12 + [0.6] * 12])
def test_a_period_is_named_though_it_is_no_noisy_pattern(p_one):
    result = identify(np.random.default_rng(0).random(24_000) < np.resize(p_one, 24_000))
    assert result.fit.rejected and f"repeat every {len(p_one)} bits" in result.conclusion


def test_a_change_in_a_short_sequence_of_counts():
    counts = np.random.default_rng(0).poisson(np.repeat([3, 7], 100))
    assert identify(counts).change_points == [pytest.approx(100, abs=5)]


def test_unused_symbols_of_a_declared_alphabet_are_no_excuse():
    result = identify(np.random.default_rng(0).integers(4, size=500), alphabet=256)
    assert "independent values" in result.conclusion
    assert "of at least 100 kinds" in identify([*range(100)] * 2, alphabet=5000).conclusion


def test_a_doubt_about_the_reading_comes_first():
    rolls = "".join(f"{byte % 6 + 1}\n" for byte in noise(2000))
    assert "independent values" in identify(rolls.encode()).conclusion
    assert "line 2001, column 1: NA is not a number" in identify(f"{rolls}NA\n".encode()).conclusion
    assert identify(rolls.replace("\n", ",x\n").encode()).conclusion.startswith(
        "It looks like a table"
    )
    counts = "".join(f"{count}\n" for count in np.random.default_rng(0).poisson(30, 4000))
    assert identify(counts.encode()).unit == "values"


def test_a_wide_alphabet():
    steps = np.random.default_rng(0).integers(1, 3, 60_000)
    result = identify(steps.cumsum() % 700)
    assert result.hypothesis.machine[:2] == (1, 1) and len(result.alphabet) == 700
    assert 1 < result.entropy_rate_at_most < 2.5 and not result.fit.rejected


def test_a_typed_file_is_read_as_typed_and_says_so():
    text = report("".join(f"{byte % 2}\n" for byte in noise(400)))
    assert "Read 400 digits" in text and "looks like typed digits" in text and "rows" not in text
    text = report(">a genome\n" + ("ACGT" * 15 + "\n") * 40)
    assert "Read 2,400 letters" in text and "Skipped 1 FASTA header" in text
    assert "--column" in report("".join(f"{byte % 2},{byte % 3}\n" for byte in noise(400)))


def test_one_sample_in_each_byte():
    result = identify(bytes(byte < 80 for byte in noise(400)))
    assert (result.symbols, result.alphabet) == (400, [0, 1])
    assert result.log_loss_bits / 400 == pytest.approx(0.9, abs=0.05)


def test_a_context_that_never_occurred_has_no_estimate():
    bits = "".join(map(str, chain(2, 2, 4000, 0, np.array([[3, 1], [4, 0], [1, 3], [2, 2]]) / 4)))
    text = report(bits)
    assert ", unknown." in text and " 11 0 - " in text
    assert json.loads(report(bits, "--format", "json"))["hypothesis"]["counts"][3] == [0, 0]


def test_json_and_the_depth():
    document = json.loads(report("012012012012021012", "--depth", "2", "--format", "json"))
    tree = document["tree"]
    assert tree["code_bits"] + tree["opening_bits"] == pytest.approx(24.156639, abs=1e-6)
    assert document["alphabet"] == ["0", "1", "2"]
    assert tree["leaves"] == ["0", "10", "11", "12", "20", "21", "22"]
    assert tree["counts"][0] == {"1": 4, "2": 1} and tree["counts"][2] == {}
    assert document["fit"].keys() == {"rejected", "evidence_bits"}
    assert document["change_points"] == [] and document["entropy_rate_at_most"] <= np.log2(3)


def test_labels_stay_text_in_the_report_and_the_plot(tmp_path):
    labels = ["$\\bad{$", "\x1b[2J", "名前"]
    cells = "".join(f"{labels[symbol]}\n" for symbol in chain(3, 1, 900, 0))
    assert "\x1b" not in report(cells, "--symbols", "values", "--plot", tmp_path / "tree.svg")
    assert "Most probable" in (tmp_path / "tree.svg").read_text(encoding="utf-8")
