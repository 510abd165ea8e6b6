"""The row length of a table of fixed-width records.

The held machine is not enough. In a table of words, the previous bytes can predict better than
the row above; and where rows are independent, two rows back predicts as well as one.
"""

import statistics
from collections.abc import Mapping

import numpy as np

from kt_coder.models.base import BYTES

MAX_STRIDE = 256

# A row length beats the lengths on both sides of it by more than either of these.
_LEAST_LEAD_BITS = 64
_LEAST_LEAD_SHARE = 0.01
# Fields that cycle favour multiples of the row length, so a divisor of the best length is chosen if
# it has this share of its gain. A word size needs more: any table of integers favours those.
_ENOUGH_GAIN = 0.6
_ENOUGH_GAIN_FOR_WORDS = dict.fromkeys((2, 4, 8), 0.9)
_COLUMN_SAMPLE = 1 << 15


def row_length(by_stride: Mapping[int, float], data: bytes) -> int | None:
    """The length at which the row above predicts a byte; failing that, at which its column does.

    `by_stride` is the log loss of the order-1 machine of each stride.
    """
    return _shortest_peak(by_stride) or _shortest_peak(_column_losses(data[:_COLUMN_SAMPLE]))


def _column_losses(data: bytes) -> dict[int, float]:
    """For each width, the log loss of one KT estimator for each column."""
    symbols, steps = np.frombuffer(data, np.uint8), np.arange(len(data))
    numerators = np.concatenate([[0], np.log2(steps + 0.5).cumsum()])
    denominators = np.concatenate([[0], np.log2(steps + BYTES / 2).cumsum()])
    losses = {}
    for width in range(1, MAX_STRIDE + 1):
        cells = np.tile(np.arange(width) * BYTES, len(data) // width + 1)[: len(data)] + symbols
        counts = np.bincount(cells, minlength=width * BYTES).reshape(width, BYTES)
        losses[width] = denominators[counts.sum(axis=1)].sum() - numerators[counts].sum()
    return losses


def _shortest_peak(loss: Mapping[int, float]) -> int | None:
    """The shortest length that stands out about as much as any, if one does."""
    typical = statistics.median(loss.values())
    lead = max(_LEAST_LEAD_BITS, _LEAST_LEAD_SHARE * typical)
    peaks = [
        length
        for length in range(2, MAX_STRIDE + 1)
        if loss[length] + lead < min(loss[length - 1], loss.get(length + 1, typical))
    ]
    if not peaks:
        return None
    best = min(peaks, key=loss.__getitem__)
    gain = max(typical - loss[best], 0)
    return min(
        length
        for length in peaks
        if best % length == 0
        and loss[length] - loss[best]
        <= gain * (1 - _ENOUGH_GAIN_FOR_WORDS.get(length, _ENOUGH_GAIN))
    )
