"""Exact counts of the bytes seen in each context, and the KT probabilities that they give.

The context of a byte is the bytes `stride`, 2 `stride`, ..., `order` `stride` places before it,
with zeros before the start. After `visits` bytes in a context, a byte seen `count` times there
has probability (2 `count` + 1) / (2 `visits` + 256).

Nothing is ever evicted or halved, which the bounds need. Most contexts of a high order are rare,
so a context just lists its first 32 bytes, and only then pays for a row of counts.
"""

from typing import Annotated, Any, TypeAlias

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_counts, count_unit, decoded_count
from kt_coder.errors import LimitError
from kt_coder.models.base import BYTES
from kt_coder.native import lanes
from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, Pointer, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import count_ones, multiply_high, prefetch, select

MAX_ORDER = 8  # a context is one 64-bit word
MAX_LENGTH = 1 << 30  # doubled counts, and places in the arena, stay within 32 bits

LIST_BYTES = 32
_GROUPS = 16  # a row holds 256 counts, then the sum of each 16 of them
_ROW_BYTES = 4 * (BYTES + _GROUPS)
_CACHE_LINE = 64
_SLOT_BYTES = 16
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_LOOKAHEAD = 16  # bytes; enough work to hide a cache miss


@struct
class Slot(Struct):
    context: int
    record: int  # its place in the arena, in lists, above 32 bits of visits; 0 while free


Slots: TypeAlias = Annotated[Any, Pointer(Slot)]


@struct
class ContextCounts(Struct):
    order: int
    stride: int
    slots: Slots
    slot_count: int
    hashed: int  # if not, every possible context has its own slot
    lists: U8s  # the arena, as bytes
    rows: U32s  # the same arena, as counts
    used: int  # bytes of it


def new_counts(order: int, stride: int, length: int) -> ContextCounts:
    """An empty table that no `length` bytes can overflow."""
    if length > MAX_LENGTH:
        raise LimitError(f"exact counts take at most {MAX_LENGTH:,} bytes, not {length:,}")
    slot_count = _slot_count(order, length)
    arena = zeros(_arena_bytes(order, length))
    return ContextCounts(
        order=order,
        stride=stride,
        slots=zeros(_SLOT_BYTES * slot_count),
        slot_count=slot_count,
        hashed=slot_count < BYTES**order,
        lists=arena,
        rows=arena,
    )


def counts_memory(order: int, length: int) -> int:
    """The size of `new_counts`' tables. Data with few contexts touches little of them."""
    return _SLOT_BYTES * _slot_count(order, length) + _arena_bytes(order, length)


def _slot_count(order: int, length: int) -> int:
    return min(BYTES**order, length + length // 2 + 1)


def _arena_bytes(order: int, length: int) -> int:
    # A context costs most for each visit just as it gets its row: a list, padding and the row.
    full_context = 2 * LIST_BYTES + _ROW_BYTES
    return min(BYTES**order, length // (LIST_BYTES + 1) + 1) * full_context


@inline
def context_at(table: ContextCounts, data: U8s, index: int) -> int:
    context = 0
    for back in range(table.order, 0, -1):
        earlier = index - back * table.stride
        context = context << 8 | (data[earlier] if earlier >= 0 else 0)
    return context


@inline
def _home(table: ContextCounts, context: int) -> int:
    if table.hashed:
        return multiply_high((context ^ context >> 29) * _HASH_MULTIPLIER, table.slot_count)
    return context


@inline
def find_slot(table: ContextCounts, data: U8s, index: int) -> Slot:
    """The slot for the context of `data[index]`."""
    context = context_at(table, data, index)
    number = _home(table, context)
    if table.hashed:
        while table.slots[number].context != context and table.slots[number].record:
            number = select(number + 1 < table.slot_count, number + 1, 0)
        table.slots[number].context = context
    return table.slots[number]


@inline
def look_ahead(table: ContextCounts, data: U8s, index: int, known: int) -> None:
    """Start loading a later slot, and the record of a nearer one, within the `known` bytes."""
    if table.order > 1 and index + _LOOKAHEAD < known:
        prefetch(table.slots, _home(table, context_at(table, data, index + _LOOKAHEAD)))
        nearer = index + _LOOKAHEAD // 2
        slot = table.slots[_home(table, context_at(table, data, nearer))]
        has_row = visits(slot) > LIST_BYTES
        prefetch(list_of(table, slot), select(has_row, 4 * data[nearer], 0))
        prefetch(list_of(table, slot), select(has_row, 4 * BYTES, 0))


@inline
def visits(slot: Slot) -> int:
    return slot.record & 0xFFFFFFFF


@inline
def list_of(table: ContextCounts, slot: Slot) -> U8s:
    return table.lists + (slot.record >> 32) * LIST_BYTES


@inline
def row_of(table: ContextCounts, slot: Slot) -> U32s:
    return table.rows + (slot.record >> 32) * (LIST_BYTES // 4)


@inline
def _listed(slot: Slot, mask: lanes.Lanes) -> int:
    """For how many bytes of the context's list a comparison holds."""
    return count_ones(lanes.mask_bits(mask) & (1 << visits(slot)) - 1)


@inline
def count_of(table: ContextCounts, slot: Slot, byte: int) -> int:
    if visits(slot) > LIST_BYTES:
        return row_of(table, slot)[byte]
    return _listed(slot, lanes.load(list_of(table, slot), 0, LIST_BYTES) == byte)


@inline
def probability(table: ContextCounts, slot: Slot, byte: int) -> float:
    return (2 * count_of(table, slot, byte) + 1) / (2 * visits(slot) + BYTES)


@inline
def write_probabilities(table: ContextCounts, slot: Slot, probabilities: F64s) -> None:
    for byte in range(BYTES):
        probabilities[byte] = probability(table, slot, byte)


@inline
def likeliest(table: ContextCounts, slot: Slot) -> int:
    """The byte with the highest count; the highest such byte."""
    best = BYTES - 1  # a count above a byte, so that one maximum settles ties too
    if visits(slot) > LIST_BYTES:
        for byte in range(BYTES):
            best = max(best, row_of(table, slot)[byte] << 8 | byte)
    else:
        for position in range(visits(slot)):
            byte = list_of(table, slot)[position]
            best = max(best, count_of(table, slot, byte) << 8 | byte)
    return best & 0xFF


@inline
def learn(table: ContextCounts, slot: Slot, byte: int) -> None:
    seen = visits(slot)
    if seen == LIST_BYTES:
        _replace_list_with_row(table, slot)
    if seen >= LIST_BYTES:
        _add_to_row(row_of(table, slot), byte)
    else:
        slot.record = select(seen, slot.record, table.used // LIST_BYTES << 32)
        table.used += select(seen, 0, LIST_BYTES)
        list_of(table, slot)[seen] = byte
    slot.record += 1


@inline
def _replace_list_with_row(table: ContextCounts, slot: Slot) -> None:
    listed = list_of(table, slot)
    start = table.used + _CACHE_LINE - 1 & -_CACHE_LINE
    table.used = start + _ROW_BYTES
    slot.record = start // LIST_BYTES << 32 | LIST_BYTES
    for position in range(LIST_BYTES):
        _add_to_row(row_of(table, slot), listed[position])


@inline
def _add_to_row(row: U32s, byte: int) -> None:
    row[byte] += 1
    row[BYTES + (byte >> 4)] += 1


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
    if visits(slot) <= LIST_BYTES:
        return 2 * _listed(slot, lanes.load(list_of(table, slot), 0, LIST_BYTES) < byte) + byte
    row = row_of(table, slot)
    groups, counts = lanes.load(row, BYTES, _GROUPS), lanes.load(row, byte & 0xF0, _GROUPS)
    return 2 * lanes.total(_first(groups, byte >> 4) + _first(counts, byte & 15)) + byte


@inline
def _byte_at(table: ContextCounts, slot: Slot, target: int) -> int:
    """The byte whose share of the total weight holds `target`."""
    if visits(slot) <= LIST_BYTES:
        byte = 0
        for place in range(7, -1, -1):
            higher = byte | 1 << place
            byte = select(_weight_below(table, slot, higher) <= target, higher, byte)
        return byte
    row = row_of(table, slot)
    groups = (lanes.load(row, BYTES, _GROUPS) << 1) + _GROUPS
    group = _lanes_up_to(groups, target)
    rest = target - lanes.total(_first(groups, group))
    return group << 4 | _lanes_up_to((lanes.load(row, group << 4, _GROUPS) << 1) + 1, rest)


@inline
def _first(weights: lanes.Lanes, count: int) -> lanes.Lanes:
    return select(lanes.lane_numbers(weights) < count, weights, 0)


@inline
def _lanes_up_to(weights: lanes.Lanes, target: int) -> int:
    """How many of 16 weights, from the first on, sum to at most `target`."""
    sums = weights + lanes.shift_lanes(weights, 1)
    sums += lanes.shift_lanes(sums, 2)
    sums += lanes.shift_lanes(sums, 4)
    sums += lanes.shift_lanes(sums, 8)
    return count_ones(lanes.mask_bits(sums <= target))
