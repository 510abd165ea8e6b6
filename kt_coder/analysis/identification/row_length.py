"""The row length of a table of fixed-width records.

The held machine is not enough. In a table of words, the previous bytes can predict better than
the row above; where rows are independent, two rows back predicts as well as one; and a field that
cycles makes a multiple of the row length predict best. So we find the length that predicts best,
and then its least divisor that is still a row.
"""

import statistics
from collections.abc import Mapping
from typing import Any

import numpy as np

from kt_coder.models.base import BYTES
from kt_coder.theory.rhythms import running_losses

MAX_STRIDE = 256

# A row length beats the lengths on both sides of it by more than either of these.
_LEAST_LEAD_BITS = 64
_LEAST_LEAD_SHARE = 0.01
# The share of the best length's gain that a divisor must keep: nearly all, unless the columns'
# entropies repeat with it.
_NEARLY_ALL = 0.9
_ENOUGH_BY_STRIDE = 0.6
_ENOUGH_BY_COLUMN = 0.3
_WORD_SIZES = (2, 4, 8)  # in any image of integers, the entropies repeat with their size
_ENTROPY_SPREAD_BITS = 0.75  # by chance, between samples of one column
_COLUMN_SAMPLE = 1 << 15

Losses = Mapping[int, float]  # in bits, for each length


def row_length(by_stride: Losses, data: bytes) -> int | None:
    """The length at which the row above, or else the column, predicts a byte.

    `by_stride` is the log loss of the order-1 machine of each stride.
    """
    sample = np.frombuffer(data[:_COLUMN_SAMPLE], np.uint8)
    by_column = _column_losses(sample)
    stride, width = _best_peak(by_stride), _best_peak(by_column)
    stride_wins = stride and (
        not width or by_stride[stride] / len(data) < by_column[width] / len(sample)
    )
    best = stride if stride_wins else width
    if best is None:
        return None

    entropies = _column_entropies(sample, best)

    def is_row(length: int) -> bool:
        kept = _gain_kept(by_stride, length, best)
        if kept >= _NEARLY_ALL:
            return True
        if (stride_wins and length in _WORD_SIZES) or not _repeats(entropies, length):
            return False
        return kept >= _ENOUGH_BY_STRIDE or _gain_kept(by_column, length, best) >= _ENOUGH_BY_COLUMN

    return next((n for n in range(2, best) if best % n == 0 and is_row(n)), best)


def _repeats(entropies: Any, length: int) -> bool:
    """A field is as uncertain in one row as in the next, even if it cycles; two fields seldom are.

    Exact repeats, with no uncertainty at all, say nothing about fields.
    """
    spread = np.ptp(entropies.reshape(-1, length), axis=0).max()
    return bool(entropies.any() and spread <= _ENTROPY_SPREAD_BITS)


def _column_entropies(sample: Any, width: int) -> Any:
    cells = np.arange(len(sample)) % width * BYTES + sample
    counts = np.bincount(cells, minlength=width * BYTES).reshape(width, BYTES)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    return -(shares * np.log2(np.where(counts, shares, 1))).sum(axis=1)


def _column_losses(sample: Any) -> Losses:
    """For each width, the log loss of one KT estimator for each column."""
    widths = range(1, MAX_STRIDE + 1)
    return {n: float(running_losses(sample, len(sample), BYTES, True, n)[-1]) for n in widths}


def _peaks(loss: Losses) -> list[int]:
    """The lengths that stand out from their neighbours."""
    typical = statistics.median(loss.values())
    lead = max(_LEAST_LEAD_BITS, _LEAST_LEAD_SHARE * typical)
    return [
        length
        for length in range(2, MAX_STRIDE + 1)
        if loss[length] + lead < min(loss[length - 1], loss.get(length + 1, typical))
    ]


def _best_peak(loss: Losses) -> int | None:
    return min(_peaks(loss), key=loss.__getitem__, default=None)


def _gain_kept(loss: Losses, length: int, best: int) -> float:
    """The share of `best`'s gain over a typical length that `length` has, if it is a peak."""
    if length not in _peaks(loss):
        return 0.0
    gain = statistics.median(loss.values()) - loss[best]
    return 1 - (loss[length] - loss[best]) / max(gain, _LEAST_LEAD_BITS)
