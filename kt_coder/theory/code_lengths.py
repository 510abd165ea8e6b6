"""Code lengths and worst-case regrets under log loss, in bits, from counts alone.

Subtracting log-gammas would lose 1e-5 bits at 10**9 symbols, more than some bounds' slack. So
regrets come from a form in which the large terms have already cancelled, good to about 1e-12.

`counts` says how often each symbol occurred: one list, or one row for each context. A sparse table
is a flat list with `contexts`, a small integer for each count. Zero counts may be left out.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kt_coder.theory.endpoints import endpoint_coins

type Reals = Any  # a float, or an array of them

LN2 = math.log(2)

_STIRLING_SERIES = (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_STIRLING_FROM = 12  # where those five terms reach double precision


def best_bits(counts: ArrayLike, contexts: ArrayLike | None = None) -> float:
    """The log loss of the best fixed distribution for each context, chosen in hindsight."""
    seen, context, totals = _occurring(counts, contexts)
    return float(np.sum(surprisal_nats(seen, totals[context]))) / LN2


def kt_bits(counts: ArrayLike, alphabet: int, contexts: ArrayLike | None = None) -> float:
    """The log loss of one KT estimator for each context."""
    seen, _, totals = _occurring(counts, contexts)
    regret = _summed_gap(seen, 0.5) - _summed_gap(totals, alphabet / 2)
    return best_bits(counts, contexts) + regret / LN2


def kt_worst_regret_bits(length: ArrayLike, alphabet: int = 2) -> Reals:
    """KT's largest regret on `length` symbols, which constant sequences attain. Elementwise."""
    return (gamma_gap(length, 0.5) - gamma_gap(length, alphabet / 2)) / LN2


def nml_regret_bits(length: int, alphabet: int = 2) -> float:
    """The log of NML's normaliser: its regret on every sequence, and the least worst case.

    Alphabets above 2 follow Kontkanen and Myllymäki's recurrence (2007), as ratios of
    successive normalisers, since the normalisers themselves overflow.
    """
    if length == 0:
        return 0.0
    terms = min(length, 10 * math.isqrt(length) + 10)  # the rest are below e**-50
    ratio = 1 + float(np.cumprod(1 - np.arange(terms) / length).sum())
    logarithms = []
    for size in range(1, alphabet):
        logarithms.append(math.log2(ratio))
        ratio = 1 + length / (size * ratio)
    return math.fsum(logarithms)


def xie_barron_worst_regret_bits(length: int) -> float:
    """The largest regret of KT with endpoint coins on `length` bits."""
    if length == 0:
        return 0.0
    # Past 64 ones the added coins have no weight, and KT's regret only falls towards the middle.
    return float(xie_barron_regrets_nats(np.arange(min(length, 64) + 1), length).max()) / LN2


def kt_regrets_nats(ones: Reals, length: Reals) -> Reals:
    """KT's regret on `length` bits with so many `ones`. Elementwise."""
    return gamma_gap(ones, 0.5) + gamma_gap(length - ones, 0.5) - gamma_gap(length, 1)


def xie_barron_regrets_nats(ones: Reals, length: int) -> Reals:
    """The regret of KT with endpoint coins on `length` bits with so many `ones`. Elementwise."""
    return with_endpoint_coins(kt_regrets_nats(ones, length), ones, length)


def with_endpoint_coins(kt_regrets: Reals, ones: Reals, length: int) -> Reals:
    """What KT's regrets, or bounds on them, become once the endpoint coins are mixed in."""
    mass, rare = endpoint_coins(length)
    best = best_coin_nats(ones, length)
    ratio = (1 - 2 * mass) * np.exp(-kt_regrets)
    for misses in (ones, length - ones):
        ratio += mass * np.exp(
            best + misses * math.log(rare) + (length - misses) * math.log1p(-rare)
        )
    return -np.log(ratio)


def best_coin_nats(ones: Reals, length: Reals) -> Reals:
    """The log loss of the best coin on `length` bits with so many `ones`. Elementwise."""
    return surprisal_nats(ones, length) + surprisal_nats(length - ones, length)


def surprisal_nats(count: Reals, total: Reals) -> Reals:
    """count * ln(total / count), and 0 for a count of 0. Elementwise."""
    return count * np.log1p((total - count) / np.where(count > 0, count, 1))


def gamma_gap(count: ArrayLike, prior: float) -> Reals:
    """ln(n**n e**-n Gamma(prior) / Gamma(n + prior)) for n = `count`. Elementwise."""
    n = np.asarray(count, float)
    offset = prior + _STIRLING_FROM
    shifted = n + offset
    rising = math.prod(n + (prior + step) for step in range(_STIRLING_FROM))
    remainder = np.polyval(_STIRLING_SERIES, shifted**-2) / shifted
    constant = offset + math.lgamma(prior) - math.log(math.tau) / 2
    gap = np.log(rising) - (offset - 0.5) * np.log(shifted) - surprisal_nats(n, shifted)
    return np.where(n > 0, gap - remainder + constant, 0.0)


def _summed_gap(counts: Reals, prior: float) -> float:
    values, repeats = np.unique(counts, return_counts=True)  # large tables repeat small counts
    return float(np.sum(gamma_gap(values, prior) * repeats))


def _occurring(counts: ArrayLike, contexts: ArrayLike | None) -> tuple[Reals, Any, Reals]:
    """The counts above zero, the context of each, and every context's total."""
    table = np.atleast_2d(counts)
    if table.size and table.min() < 0:
        raise ValueError("a count is negative")
    rows, columns = np.nonzero(table)
    seen = table[rows, columns].astype(float)
    context = rows if contexts is None else np.asarray(contexts, np.intp)[columns]
    return seen, context, np.bincount(context, seen)
