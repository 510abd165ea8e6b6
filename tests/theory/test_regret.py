"""Exact regrets against the reference values and the bounds, and `ktc regret`."""

import csv
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from support.reference import close_to, each_row, real

from kt_coder import KTError, LimitError, OptionError
from kt_coder.theory import strategies
from kt_coder.theory.code_lengths import kt_regrets_nats
from kt_coder.theory.coin_rules import kt_bound
from kt_coder.theory.regret import exact_regrets
from kt_coder.theory.strategies import strategies_for
from kt_coder_cli.analysis.regret import regret

LOSSES = ["log", "square", "absolute"]
APPENDIX_D = (0, 0.5, 1)


def regrets_of(loss, name, length, experts=()):
    (strategy,) = (s for s in strategies_for(loss, experts) if s.name == name)
    return exact_regrets(strategy, length)


@each_row("log_loss")
def test_kt_regret_and_its_bounds(row):
    ones, length = row["k"], row["T"]
    assert kt_regrets_nats(ones, length) == close_to(row["kt_regret_nats"])
    assert kt_bound(ones, length) == close_to(row["eq29_bound_nats"])
    lower = math.log(math.pi * length / 2) / 2
    assert lower < kt_regrets_nats(ones, length) <= kt_bound(ones, length)
    assert kt_bound(ones, length) <= real(row["eq30_bound_nats"])


@each_row("kt_average_regret")
def test_kt_average_regret(row):
    average = regrets_of("log", "kt", row["T"]).average(real(row["p"]))
    assert average == close_to(row["nats"], abs=1e-10)
    assert average == close_to(row["eq2_asymptote_nats"], abs=1 / row["T"])


@each_row("square_regret")
def test_square_loss(row):
    regrets = regrets_of("square", "weights", row["T"])
    assert regrets.worst.max() == close_to(row["worst_regret"])
    assert regrets.bound[0] == close_to(row["eq33_at_k_0"])
    assert regrets.bound[row["T"] // 2] == close_to(row["eq33_at_k_T_div_2"])
    assert regrets.bound.max() <= real(row["eq34"]) + 1e-12


@each_row("absolute_regret")
def test_absolute_loss(row):
    for name, field in (("weights", "fixed"), ("anytime", "anytime")):
        regrets = regrets_of("absolute", name, row["T"])
        assert regrets.worst.max() == close_to(row[field])
        assert regrets.bound.max() == close_to(row[f"{field}_bound"])
    cover = regrets_of("absolute", "cover", row["T"])
    for value in (*cover.worst, *cover.mean, *cover.bound):
        assert value == close_to(row["minimax"])


@each_row("appendix_d")
def test_exponential_weights_beats_bayes_under_square_loss(row):
    weights, bayes = (regrets_of("square", n, row["T"], APPENDIX_D) for n in ("weights", "bayes"))
    ideal = 0.09 * row["T"]
    assert ideal + weights.average(0.9) == close_to(row["ew_expected_loss"])
    assert ideal + bayes.average(0.9) == close_to(row["bayes_expected_loss"])
    assert weights.worst.max() == close_to(row["ew_worst_regret"])
    assert weights.bound.max() == close_to(row["bound"])


@pytest.mark.parametrize("experts", [(), APPENDIX_D, (0.01, 0.4, 0.45, 0.9)])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_bound_on_every_sequence(loss, experts):
    for strategy in strategies_for(loss, experts):
        for length in (*range(1, 25), 101, 10**5 if strategy.closed_form else 1000):
            regrets = exact_regrets(strategy, length)
            assert regrets.within_bound() is (True if strategy.bound else None)
            assert np.all(regrets.mean <= regrets.worst + 1e-9)
            if not experts:
                for coin in (0, 0.1, 0.5, 1):
                    assert regrets.average(coin) <= regrets.worst.max() + 1e-9


@pytest.mark.parametrize(("loss", "c", "z"), [("log", 1, math.pi), ("square", 0.5, 2)])
def test_theorem_1_gives_the_bound_at_an_inner_frequency(loss, c, z):
    length = 1000
    bound = exact_regrets(strategies_for(loss)[0], length).bound[300]
    limit = c / 2 * math.log(length / (2 * math.pi)) + c * math.log(z)
    assert bound == pytest.approx(limit, abs=2 / length)


def run(*arguments):
    result = CliRunner().invoke(regret, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_table():
    lines = [line.split() for line in run("--length", 100).splitlines()]
    assert lines[0][:6] == ["predictor", "length", "ones", "worst", "bound", "verdict"]
    assert ["kt", "100", "0", "2.8762", "3.0334", "holds", "0.25", "2.0278"] in lines


@pytest.mark.parametrize("against", ["length", "frequency"])
@pytest.mark.parametrize("loss", LOSSES)
def test_json_csv_and_plot_agree(loss, against, tmp_path):
    options = ("--loss", loss, "--against", against, "--length", 25)
    rows = json.loads(run(*options, "--format", "json"))["rows"]
    text = run(*options, "--format", "csv", "--plot", tmp_path / "regret.svg")
    lines = list(csv.DictReader(text.splitlines()))
    assert [float(line["worst_regret"]) for line in lines] == [r["worst_regret"] for r in rows]
    assert rows[-1]["length"] == 25
    assert f"bound for {rows[0]['predictor']}" in (tmp_path / "regret.svg").read_text("utf-8")


def test_a_bad_predictor_fails_the_verdict(monkeypatch):
    weights = strategies_for("square")[0]
    stuck = weights._replace(rule=lambda ones, seen, horizon: np.full_like(ones, 0.5))
    monkeypatch.setattr(strategies, "STRATEGIES", [stuck])
    result = CliRunner().invoke(regret, ["--loss", "square", "--length", "100"])
    assert "BROKEN" in result.output
    assert isinstance(result.exception, KTError)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--length", 0], OptionError),
        (["--length", 10**12], LimitError),
        (["--length", 10**6, "--loss", "square", "--against", "frequency"], LimitError),
        (["--coin", "nan"], OptionError),
        (["--experts", "0.5,2"], OptionError),
        (["--experts", "0,1"], OptionError),
    ],
)
def test_bad_options_are_refused(arguments, error):
    with pytest.raises(error):
        run(*arguments)
