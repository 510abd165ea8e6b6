"""The probability of every symbol in a context, for `predict`."""

from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    LOW_BYTE,
    ContextCounts,
    Slot,
    context_at,
    is_wide,
    slot_for,
)
from kt_coder.models.context_decisions import probability_by_decisions
from kt_coder.models.context_kt import choices, probability
from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, U8s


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
def _fill(table: ContextCounts, context: int, by_decisions: int, scale: float, row: F64s) -> int:
    slot = slot_for(table, context)
    for byte in range(choices(table, slot)):
        row[byte] = scale * either_probability(by_decisions, table, slot, byte)
    return choices(table, slot)
