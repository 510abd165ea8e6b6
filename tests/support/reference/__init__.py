"""High-precision values that were computed apart from this code, one JSON list for each table.

Reals are strings: 30 significant digits, an exact "n/d", or "inf". Field names carry the unit.
T is the length or horizon, k the ones in the whole sequence, a and b the ones and zeros so far,
t = a + b, and m the alphabet's size. Contexts are padded with zeros.
"""

import json
from fractions import Fraction
from pathlib import Path

import pytest


def rows(table):
    return json.loads(Path(__file__).with_name(f"{table}.json").read_text())


def each_row(table):
    """Runs a test once for each `row` of a table."""
    return pytest.mark.parametrize("row", rows(table))


def real(text):
    return float(Fraction(text) if "/" in text else text)


def close_to(text, rel=1e-12, abs=1e-12):
    return pytest.approx(real(text), rel=rel, abs=abs)
