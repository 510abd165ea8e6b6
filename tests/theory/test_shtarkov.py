import math

import pytest
from support.reference import close_to, each_row

from kt_coder.theory.shtarkov import H_SERIES, count_mass, g, h, nml_p_one, s


@each_row("nml_series")
def test_series_coefficients(row):
    assert H_SERIES[row["i"]] == close_to(row["value"], rel=1e-15, abs=0)


@each_row("nml_functions")
def test_auxiliary_functions(row):
    for name, function in {"s": s, "g": g, "h": h}.items():
        assert function(row["n"]) == close_to(row[name], rel=1e-13, abs=0)


@each_row("shtarkov")
def test_count_masses_sum_to_the_normaliser(row):
    length = row["T"]
    assert count_mass(length, 0, length + 1) / s(length) == close_to(row["Z"], rel=1e-11)


@each_row("nml_conditional")
def test_conditionals(row):
    assert nml_p_one(row["T"], row["a"], row["b"]) == close_to(row["p1"], abs=0)
    assert nml_p_one(row["T"], row["b"], row["a"]) == close_to(row["p0"], abs=0)


@pytest.mark.parametrize("horizon", [127, 128, 129, 150])
def test_every_conditional_follows_the_definition(horizon):
    weights = [k**k * (horizon - k) ** (horizon - k) for k in range(horizon + 1)]
    for seen in reversed(range(horizon)):
        for ones in range(0, seen + 1, 1 if horizon >= 128 else 16):
            exact = weights[ones + 1] / (weights[ones] + weights[ones + 1])
            assert math.isclose(nml_p_one(horizon, ones, seen - ones), exact, rel_tol=1e-12)
        weights = [weights[ones] + weights[ones + 1] for ones in range(seen + 1)]
