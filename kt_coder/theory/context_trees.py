"""The original, binary context-tree weighting (Willems, Shtarkov and Tjalkens 1995)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kt_coder.errors import OptionError
from kt_coder.theory.code_lengths import LN2, Reals, best_coin_nats, kt_regrets_nats

_KEY_BITS = 63


def ctw_bits(bits: ArrayLike, depth: int) -> float:
    """The log loss on `bits`, with zeros before the start."""
    if not 0 <= depth <= _KEY_BITS:
        raise OptionError(f"the depth is from 0 to {_KEY_BITS}, not {depth}")
    if np.ndim(bits) != 1 or not np.isin(bits, (0, 1)).all():
        raise ValueError("give a flat sequence of 0s and 1s")
    if not np.size(bits):
        return 0.0
    symbols = np.asarray(bits, np.uint8)
    keys, ones = sorted_by_context(symbols, depth, 1, 0)
    visits = np.ones(len(keys), np.int64)
    weighted: Reals = None
    for _ in range(depth + 1):  # from the longest contexts to the empty one
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        ones, visits = (np.add.reduceat(tally, starts, dtype=np.int64) for tally in (ones, visits))
        own = (best_coin_nats(ones, visits) + kt_regrets_nats(ones, visits)) / LN2
        if weighted is None:
            weighted = own
        else:
            weighted = 1 - np.logaddexp2(-own, -np.add.reduceat(weighted, starts))
        keys = keys[starts] >> 1
    return float(weighted[0])


def sorted_by_context(symbols: Any, depth: int, digit_bits: int, padding: int) -> tuple[Any, Any]:
    """The contexts in order, and the symbol after each.

    A context is the `depth` symbols before, as the digits of a number with the nearest highest.
    """
    padded = np.concatenate([np.full(depth, padding, np.int16), symbols])
    keys = np.zeros(len(symbols), np.int64)
    for start in reversed(range(depth)):
        keys <<= digit_bits
        keys |= padded[start : start + len(symbols)]
    order = np.argsort(keys)
    return keys[order], symbols[order]
