"""Predicting and coding a byte with the KT estimator of its context.

After `visits` bytes in a context, a byte seen `count` times there has the weight 2 `count` + 1,
out of 2 `visits` + 256.
"""

from typing import Any

lazy import numpy as np

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_counts, count_unit, decoded_count
from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    GROUPS,
    LIST_BYTES,
    ContextCounts,
    Slot,
    count_of,
    find_slot,
    has_row,
    list_of,
    listed_where,
    row_of,
    visits,
)
from kt_coder.native import lanes
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, F64s, U8s
from kt_coder.native.scalars import count_ones, select


@inline
def probability(table: ContextCounts, slot: Slot, byte: int) -> float:
    return (2 * count_of(table, slot, byte) + 1) / (2 * visits(slot) + BYTES)


@kernel
def _predict(table: ContextCounts, data: U8s, index: int, probabilities: F64s) -> None:
    slot = find_slot(table, data, index)
    for byte in range(BYTES):
        probabilities[byte] = probability(table, slot, byte)


def predicted_row(table: ContextCounts, data: Buffer, index: int) -> Any:
    """The probability of each value of `data[index]`."""
    probabilities = np.empty(BYTES)
    _predict(table, data, index, probabilities)
    return probabilities


@inline
def likeliest(table: ContextCounts, slot: Slot) -> int:
    """The byte with the highest count; the highest such byte."""
    best = BYTES - 1  # a count above a byte, so that one maximum settles ties too
    if has_row(table, slot):
        for byte in range(BYTES):
            best = max(best, row_of(table, slot)[byte] << 8 | byte)
    else:
        for position in range(visits(slot)):
            byte = list_of(table, slot)[position]
            best = max(best, count_of(table, slot, byte) << 8 | byte)
    return best & 0xFF


@inline
def code_byte(mode: int, coder: RangeCoder, table: ContextCounts, slot: Slot, byte: int) -> int:
    """Code `byte`, or when decoding return the next one. Bytes share the range in rising order."""
    total = 2 * visits(slot) + BYTES
    unit = count_unit(coder, total)
    if mode == DECODE:
        byte = _byte_at(table, slot, decoded_count(coder, unit, total))
    weight = 2 * count_of(table, slot, byte) + 1
    code_counts(mode, coder, unit, _weight_below(table, slot, byte), weight, total)
    return byte


@inline
def _weight_below(table: ContextCounts, slot: Slot, byte: int) -> int:
    if not has_row(table, slot):
        return 2 * listed_where(slot, lanes.load(list_of(table, slot), 0, LIST_BYTES) < byte) + byte
    row = row_of(table, slot)
    groups, counts = lanes.load(row, BYTES, GROUPS), lanes.load(row, byte & 0xF0, GROUPS)
    return 2 * lanes.total(_first(groups, byte >> 4) + _first(counts, byte & 15)) + byte


@inline
def _byte_at(table: ContextCounts, slot: Slot, target: int) -> int:
    """The byte whose share of the total weight holds `target`."""
    if not has_row(table, slot):
        byte = 0
        for place in range(7, -1, -1):
            higher = byte | 1 << place
            byte = select(_weight_below(table, slot, higher) <= target, higher, byte)
        return byte
    row = row_of(table, slot)
    groups = (lanes.load(row, BYTES, GROUPS) << 1) + GROUPS
    group = _lanes_up_to(groups, target)
    rest = target - lanes.total(_first(groups, group))
    return group << 4 | _lanes_up_to((lanes.load(row, group << 4, GROUPS) << 1) + 1, rest)


@inline
def _first(weights: lanes.Lanes, count: int) -> lanes.Lanes:
    return select(lanes.lane_numbers(weights) < count, weights, 0)


@inline
def _lanes_up_to(weights: lanes.Lanes, target: int) -> int:
    """How many of 16 weights, from the first on, sum to at most `target`."""
    return count_ones(lanes.mask_bits(lanes.running_totals(weights) <= target))
