"""`identify` and `ktc identify`, on data whose source is known."""

import itertools
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support.pages import ROOT
from support.planted import random_machine, sample, table
from support.samples import noise, prose

from kt_coder import identify
from kt_coder.analysis.identification import racing, search
from kt_coder.analysis.identification.plot import identification_figure
from kt_coder.models.stubborn.race import Chain, KTMachine, Periodic
from kt_coder.theory.stubborn import Max, Stubborn
from kt_coder.theory.stubborn_bounds import excess_mistakes_bound
from kt_coder_cli.ktc import ktc

STICKY = Chain(2, (0.125, 0.625, 0.375, 0.875))
SOURCES = [("chain", order) for order in range(5)] + [("pattern", q) for q in (2, 7, 16, 32)]


def run(*arguments, data):
    return CliRunner().invoke(ktc, ["identify", "-", *arguments], input=data)


@pytest.mark.parametrize("kind, size", SOURCES)
def test_planted_machines_are_named(kind, size):
    for seed in range(3):
        machine = random_machine(kind, size, seed)
        result = identify(sample(machine, 100_000, seed))
        assert result.hypothesis.machine == machine
        assert result.certificate.admits(result.log_loss_bits)


def test_a_source_outside_the_class_gets_its_nearest():
    machine = identify(sample(Chain(1, (0.2, 0.7)), 100_000, 0)).hypothesis.machine
    assert machine.p_one == pytest.approx((0.2, 0.7), abs=0.01)


@pytest.mark.parametrize("width", [2, 12, 13, 37, 255, 256])
def test_row_length(width):
    assert identify(table(width, 40_000 // width, seed=width)).row_length == width


def test_row_length_despite_a_field_that_cycles():
    rows = (b"%5d,%-6s\n" % (7 * n, b"yes" if n % 3 else b"no") for n in range(3000))
    result = identify(b"".join(rows))
    assert (result.hypothesis.machine, result.row_length) == (KTMachine(1, 39), 13)


@pytest.mark.parametrize("width, seed", [(2, 45), (3, 1), (4, 107), (5, 18), (7, 65), (7, 110)])
def test_narrow_rows_are_not_taken_for_a_multiple(width, seed):
    assert identify(table(width, 40_000 // width, seed), "bytes").row_length == width


def test_a_cycle_longer_than_the_widest_stride():
    assert identify(table(123, 406, seed=1081), "bytes").row_length == 123


def test_rows_are_not_taken_for_a_divisor():
    steps = np.random.default_rng(0).integers(-1, 2, (300, 100))
    image = (steps.cumsum(axis=0) + np.arange(100) ** 3 % 3001).astype("<u2")
    assert identify(image.tobytes(), "bytes").row_length == 200
    assert identify(b"abcdefghijklmnopqrstuvwxyz" * 1000, "bytes").row_length == 26


def test_row_length_where_only_columns_show_it():
    rows = (noise(2, seed) + b"abcdefg" for seed in range(2000))
    assert identify(b"".join(rows)).row_length == 9


@pytest.mark.parametrize("data", [prose(30_000), noise(30_000), bytes(30_000), b"x"], ids=len)
def test_other_data_has_no_rows(data):
    assert identify(data).row_length is None


def test_bytes_are_read_both_ways_unless_told():
    packed = np.packbits(sample(Periodic("0010111", 0.0625), 80_000, 0)).tobytes()
    assert identify(packed).hypothesis.machine == Periodic("0010111", 0.0625)
    assert identify(packed).row_length is None
    assert identify(packed, "bytes").unit == "bytes"
    assert identify(b"abcabd" * 2000).hypothesis.machine == KTMachine(1, 3)


def p_one_at(chain, bits, index):
    return chain.p_one[sum(int(bits[index - 1 - back]) << back for back in range(chain.order))]


def test_the_report_adds_up():
    bits, shares = sample(STICKY, 30_001, 0), []
    result = identify(bits, progress=shares.append)
    starts, machines, _ = zip((0, result.first_machine, 0), *result.switches, strict=True)
    held = zip(machines, itertools.pairwise([*starts, len(bits)]), strict=True)
    p_one = np.array([p_one_at(machine, bits, at) for machine, span in held for at in range(*span)])
    gaps_bits = sum(switch.gap_bits for switch in result.switches)
    assert result.log_loss_bits == pytest.approx(-np.log2(np.where(bits, p_one, 1 - p_one)).sum())
    assert result.log_loss_bits == pytest.approx(result.hypothesis.phi_bits + gaps_bits)
    assert result.switches[-1].machine == STICKY and len(result.switches) == result.switch_count
    assert result.mistakes == pytest.approx(len(bits) / 6, rel=0.05)
    scores = [standing.phi_bits for standing in result.runners_up]
    assert scores == sorted(scores) and scores[0] > result.hypothesis.phi_bits - 1
    assert sum(shares) == pytest.approx(1)


def test_long_input_and_many_switches_are_cut_and_say_so(monkeypatch):
    monkeypatch.setattr(search, "MAX_BYTES", 3000)
    monkeypatch.setattr(racing, "MAX_LISTED_SWITCHES", 12)
    result = identify(prose(5000), "bits")
    assert (result.symbols, result.complete) == (24_000, False)
    assert len(result.switches) == 12 < result.switch_count
    assert "last 12" in identification_figure(result, "text").axes[0].get_title("left")
    assert "its first 3,000 bytes" in run("--symbols", "bytes", data=prose(5000)).output


def test_table_says_it_in_words():
    result = run(data=np.packbits(sample(STICKY, 40_000, 0)).tobytes())
    words = " ".join(result.output.split())
    assert result.exit_code == 0
    assert words.startswith("stdin: The best explanation of its 40,000 bits is a Markov chain")
    assert "40,000 bits is a Markov chain of order 2, with P(1) = 1/8, 5/8, 3/8, 7/8." in words
    assert "changed its mind" in words and "Mistakes:" in words and words.endswith("and it does.")
    assert "rows of 24 bytes" in run(data=table(24, 1000, 0)).output


@pytest.mark.parametrize(
    "machine, expected",
    [
        (Chain(0, (0.25,)), {"kind": "chain", "order": 0, "p_one": [0.25]}),
        (Periodic("011", 0.125), {"kind": "periodic", "period": 3, "pattern": "011"}),
    ],
)
def test_json_from_typed_digits(machine, expected):
    typed = "\ufeff" + ",\r\n".join(map(str, sample(machine, 2000, 0)))
    document = json.loads(run("--symbols", "digits", "--format", "json", data=typed).output)
    assert document["hypothesis"].items() >= expected.items()
    assert document["switches"][-1]["description"] == document["hypothesis"]["description"]
    assert document["certificate"]["holds"]


@pytest.mark.parametrize("data", [b"", b"x", prose(3000)], ids=len)
def test_any_input_prints_and_plots(data, tmp_path):
    assert run("--plot", tmp_path / "plot.png", data=data).exit_code == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run("--format", "json", data=data).output)["complete"]


def test_a_broken_certificate_fails_the_command(monkeypatch):
    monkeypatch.setattr(racing.BinaryRace, "log_loss_bits", 1e9)
    result = run("--symbols", "bits", data=b"some bits")
    assert result.exit_code == 1 and "NOT" in result.output


def test_the_example_shows_resoluteness_and_reliability():
    example = runpy.run_path(ROOT / "examples/resolute_and_reliable.py")
    stubborn, eager = (example["simulate"](rule, trials=4) for rule in (Stubborn, Max))
    assert stubborn[10_000][0] < stubborn[100][0] + 3
    assert eager[10_000][0] > eager[100][0] + 10
    assert stubborn[10_000][1] < 10_000 ** (2 / 3) < excess_mistakes_bound(10_000, 2)


def test_no_data_is_not_called_a_fair_coin():
    assert str(identify([])) == "nothing to explain"


@pytest.mark.parametrize("data", [Path("table.dat"), iter([0, 1]), None])
def test_what_is_not_data_is_named(data):
    with pytest.raises(ValueError, match=f"array of symbols, not {type(data).__name__}"):
        identify(data)
