"""The probability of every symbol in a context, for `predict`."""

from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    LOW_BYTE,
    ContextCounts,
    Slot,
    context_at,
    has_row,
    is_wide,
    slot_for,
)
from kt_coder.models.context_decisions import probability_by_decisions
from kt_coder.models.context_kt import choices, probability
from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, U8s
from kt_coder.native.scalars import local_copy


@inline
def either_probability(by_decisions: int, table: ContextCounts, slot: Slot, byte: int) -> float:
    if by_decisions:
        return probability_by_decisions(table, slot, byte)
    return probability(table, slot, byte)


@inline
def fill_row(table: ContextCounts, data: U8s, index: int, by_decisions: int, row: F64s) -> None:
    """For the symbol at `index`."""
    context = context_at(table, data, index << is_wide(table))
    highs = _fill(table, context, by_decisions, 1.0, row)
    if is_wide(table):
        for high in range(highs - 1, -1, -1):  # downwards, so that each is read before it is lost
            _fill(table, context | LOW_BYTE | high, by_decisions, row[high], row + BYTES * high)


@inline
def _fill(shared: ContextCounts, context: int, by_decisions: int, scale: float, row: F64s) -> int:
    slot = local_copy(slot_for(shared, context))
    table = local_copy(shared)  # the row cannot alias these copies
    if has_row(table, slot) and not (by_decisions or is_wide(table)):
        _fill_from(table, slot, False, scale, row)  # the same loop, which compiles to SIMD
    else:
        _fill_from(table, slot, by_decisions, scale, row)
    return choices(table, slot)


@inline
def _fill_from(
    table: ContextCounts, slot: Slot, by_decisions: int, scale: float, row: F64s
) -> None:
    for byte in range(choices(table, slot)):
        row[byte] = scale * either_probability(by_decisions, table, slot, byte)
