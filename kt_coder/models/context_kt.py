"""Predicting and coding a byte with the KT estimator of its context.

After `visits` symbols in a context, one seen `count` times there has the weight 2 `count` + 1, out
of 2 `visits` + the alphabet. A high byte has the summed weights of the symbols that share it.
"""

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_counts, count_unit, decoded_count
from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    GROUPS,
    LIST_BYTES,
    LOW_BYTE,
    ContextCounts,
    Slot,
    count_of,
    has_row,
    is_wide,
    list_of,
    listed_where,
    row_of,
    visits,
)
from kt_coder.native import lanes
from kt_coder.native.kernel import inline
from kt_coder.native.scalars import count_ones, select


@inline
def _symbols(table: ContextCounts, slot: Slot) -> tuple[int, int]:
    """How many symbols this step chooses among, and the log of how many share each byte."""
    if not is_wide(table):
        return table.alphabet, 0
    if slot.context & LOW_BYTE:
        return min(table.alphabet - BYTES * (slot.context & 0xFF), BYTES), 0
    return table.alphabet, 8


@inline
def choices(table: ContextCounts, slot: Slot) -> int:
    """How many values the byte can take."""
    symbols, shift = _symbols(table, slot)
    return (symbols - 1 >> shift) + 1


@inline
def _weight(table: ContextCounts, slot: Slot, byte: int) -> int:
    symbols, shift = _symbols(table, slot)
    prior = min(symbols - (byte << shift), BYTES) if shift else 1
    return 2 * count_of(table, slot, byte) + prior


@inline
def _total(table: ContextCounts, slot: Slot) -> int:
    return 2 * visits(slot) + _symbols(table, slot)[0]


@inline
def probability(table: ContextCounts, slot: Slot, byte: int) -> float:
    return _weight(table, slot, byte) / _total(table, slot)


@inline
def commonest(table: ContextCounts, slot: Slot) -> int:
    """The byte with the highest count; the highest such byte."""
    best = choices(table, slot) - 1  # a count above a byte, so that one maximum settles ties too
    if has_row(table, slot):
        for byte in range(choices(table, slot)):
            best = max(best, row_of(table, slot)[byte] << 8 | byte)
    else:
        for position in range(visits(slot)):
            byte = list_of(table, slot)[position]
            best = max(best, count_of(table, slot, byte) << 8 | byte)
    return best & 0xFF


@inline
def code_byte(mode: int, coder: RangeCoder, table: ContextCounts, slot: Slot, byte: int) -> int:
    """Code `byte`, or when decoding return the next one. Bytes share the range in rising order."""
    total = _total(table, slot)
    unit = count_unit(coder, total)
    if mode == DECODE:
        byte = _byte_at(table, slot, decoded_count(coder, unit, total))
    below = _weight_below(table, slot, byte)
    code_counts(mode, coder, unit, below, _weight(table, slot, byte), total)
    return byte


@inline
def _weight_below(table: ContextCounts, slot: Slot, byte: int) -> int:
    """Past the last byte, it is at least the total."""
    prior = byte << _symbols(table, slot)[1]
    if not has_row(table, slot):
        listed = lanes.load(list_of(table, slot), 0, LIST_BYTES)
        return 2 * listed_where(slot, listed < byte) + prior
    row = row_of(table, slot)
    groups, counts = lanes.load(row, BYTES, GROUPS), lanes.load(row, byte & 0xF0, GROUPS)
    return 2 * lanes.total(_first(groups, byte >> 4) + _first(counts, byte & 15)) + prior


@inline
def _byte_at(table: ContextCounts, slot: Slot, target: int) -> int:
    """The byte whose share of the total weight holds `target`."""
    if not has_row(table, slot):
        byte = 0
        for place in range(7, -1, -1):
            higher = byte | 1 << place
            byte = select(_weight_below(table, slot, higher) <= target, higher, byte)
        return byte
    row, prior = row_of(table, slot), 1 << _symbols(table, slot)[1]
    groups = (lanes.load(row, BYTES, GROUPS) << 1) + GROUPS * prior
    group = _lanes_up_to(groups, target)
    rest = target - lanes.total(_first(groups, group))
    return group << 4 | _lanes_up_to((lanes.load(row, group << 4, GROUPS) << 1) + prior, rest)


@inline
def _first(weights: lanes.Lanes, count: int) -> lanes.Lanes:
    return select(lanes.lane_numbers(weights) < count, weights, 0)


@inline
def _lanes_up_to(weights: lanes.Lanes, target: int) -> int:
    """How many of 16 weights, from the first on, sum to at most `target`."""
    return count_ones(lanes.mask_bits(lanes.running_totals(weights) <= target))
