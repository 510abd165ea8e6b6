"""Exact regrets as rows, against the length or against the frequency of ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kt_coder.theory.regret import Regrets, check_length, exact_regrets
from kt_coder.theory.strategies import Strategy

_TABLE_FREQUENCIES = 11
_PLOT_FREQUENCIES = 201
_TIE = 1e-8  # regrets this close are equal but for rounding, and the fewest ones are shown
_ENDS = 16  # counts next to 0 and to the length, where regret changes fastest


class Row(NamedTuple):
    predictor: str
    length: int
    ones: int  # in the sequences that have `worst_regret`
    worst_regret: float
    regret_bound: float | None
    bound: str | None  # its source
    within_bound: bool | None
    coin: float  # the P(1) that `average_regret` assumes
    average_regret: float


class Curves(NamedTuple):
    rows: list[Row]  # few enough to read
    points: list[Row]  # those, and enough more to draw if a plot was asked for


def against_length(strategies: Sequence[Strategy], length: int, coin: float, plot: bool) -> Curves:
    """The worst case over all sequences, at each power of ten up to `length` and at `length`."""
    for strategy in strategies:
        check_length(strategy, length)
    listed = _lengths(length, [1])
    points = [
        _overall(exact_regrets(strategy, shorter), coin)
        for shorter in (_lengths(length, [1, 2, 3, 5]) if plot else listed)
        for strategy in strategies
    ]
    return Curves([row for row in points if row.length in listed], points)


def against_frequency(strategies: Sequence[Strategy], length: int, plot: bool) -> Curves:
    """The worst case among sequences with k ones, and the average for the coin k / length."""
    all_regrets = [exact_regrets(strategy, length) for strategy in strategies]
    listed = _spaced(length, _TABLE_FREQUENCIES)
    ends = {k for near in range(min(_ENDS, length)) for k in (near, length - near)}
    counts = listed | ends | _spaced(length, _PLOT_FREQUENCIES) if plot else listed
    points = [_at_count(regrets, ones) for ones in sorted(counts) for regrets in all_regrets]
    return Curves([row for row in points if row.ones in listed], points)


def _overall(regrets: Regrets, coin: float) -> Row:
    ones = int(np.argmax(regrets.worst > regrets.worst.max() - _TIE))
    return _row(regrets, ones, slice(None), coin)


def _at_count(regrets: Regrets, ones: int) -> Row:
    return _row(regrets, ones, slice(ones, ones + 1), ones / regrets.length)


def _row(regrets: Regrets, ones: int, scope: slice, coin: float) -> Row:
    return Row(
        regrets.strategy.name,
        regrets.length,
        ones,
        float(regrets.worst[ones]),
        None if regrets.bound is None else float(regrets.bound[scope].max()),
        regrets.strategy.source,
        regrets.within_bound(scope),
        coin,
        regrets.average(coin),
    )


def _lengths(longest: int, digits: Iterable[int]) -> list[int]:
    round_numbers = {digit * 10**power for digit in digits for power in range(len(str(longest)))}
    return sorted({longest, *(length for length in round_numbers if length < longest)})


def _spaced(length: int, count: int) -> set[int]:
    return {round(ones) for ones in np.linspace(0, length, count).tolist()}
