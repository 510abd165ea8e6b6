"""Predicting and coding a byte with one KT estimator for each of its bits, in each context.

A context that only a few symbols follow then learns that in a few visits, whatever the alphabet.
Each decision halves a range of bytes, so its counts are sums of the context's counts. One whose
upper half lies outside the alphabet is not made.
"""

from kt_coder.coder.range_coder import PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    GROUPS,
    LIST_BYTES,
    ContextCounts,
    Slot,
    count_of,
    has_row,
    list_of,
    listed_where,
    row_of,
    visits,
)
from kt_coder.models.context_kt import choices
from kt_coder.native import lanes
from kt_coder.native.kernel import inline
from kt_coder.native.scalars import leading_zeros, select


@inline
def probability_by_decisions(table: ContextCounts, slot: Slot, byte: int) -> float:
    """From the last decision to the first, each among twice as many bytes as the one after it."""
    limit, alike = choices(table, slot), count_of(table, slot, byte)
    numerator, denominator, alike = _four_decisions(table, slot, byte, 0, limit, alike)
    if limit <= GROUPS:
        return numerator / denominator
    above, below, _ = _four_decisions(table, slot, byte, 4, limit, alike)
    return numerator * above / (denominator * below)


@inline
def _four_decisions(
    table: ContextCounts, slot: Slot, byte: int, last: int, limit: int, alike: int
) -> tuple[float, float, int]:
    """A loop that is short enough to unroll."""
    numerator = denominator = 1.0
    for step in range(4):
        place = last + step
        seen = alike + _count_from(table, slot, (byte >> place ^ 1) << place, 1 << place)
        is_made = (byte >> place | 1) << place < limit
        numerator *= select(is_made, 2 * alike + 1, 1)
        denominator *= select(is_made, 2 * seen + 2, 1)
        alike = seen
    return numerator, denominator, alike


@inline
def code_by_decisions(
    mode: int, coder: RangeCoder, table: ContextCounts, slot: Slot, byte: int
) -> int:
    """Code `byte`, or when decoding return the next one."""
    limit, seen, known = choices(table, slot), visits(slot), 0
    for place in range(63 - leading_zeros(limit - 1), -1, -1):
        if known | 1 << place < limit:
            ones = _count_from(table, slot, known | 1 << place, 1 << place)
            p_one = int((2 * ones + 1) / (2 * seen + 2) * PROBABILITY_ONE)
            bit = code_bit(mode, coder, p_one, byte >> place & 1)
            known |= bit << place
            seen = select(bit, ones, seen - ones)
    return known


@inline
def _count_from(table: ContextCounts, slot: Slot, first: int, span: int) -> int:
    """Of `span` bytes, which is a power of two that divides `first`."""
    if not has_row(table, slot):
        listed = lanes.load(list_of(table, slot), 0, LIST_BYTES)
        return listed_where(slot, listed & BYTES - span == first)
    row, count = row_of(table, slot), 0
    if span >= GROUPS:
        first, span = BYTES + (first >> 4), span >> 4
    for index in range(span):
        count += row[first + index]
    return count
