"""Exact counts of the symbols seen in each context.

The context of a symbol is the symbols `stride`, 2 `stride`, ..., `order` `stride` places before
it, with zeros before the start. Tables count bytes, so a symbol of two is two steps, and the high
byte joins the context of the low one. Lengths and indices here are in bytes.

Nothing is ever evicted or halved, which the bounds need. Most contexts of a high order are rare,
so a context just lists its first 32 bytes, and only then pays for a row of counts. Orders 0 and 1
are dense: each context has its row from the start, at a place that takes no lookup to find.
"""

from typing import Annotated, Any

from kt_coder.errors import LimitError, OptionError
from kt_coder.models.base import BYTES
from kt_coder.native import lanes
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Pointer, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import count_ones, load_big_endian, multiply_high, prefetch, select
from kt_coder.theory.windows import symbol_at, width_of

MAX_ORDER = 8  # a context is one 64-bit word
MAX_WIDE_ORDER = 3
LOW_BYTE = 256  # in the context of a low byte, above the high one
MAX_LENGTH = 1 << 30  # doubled counts, and places in the arena, stay within 32 bits

DENSE_KEY = 1
LIST_BYTES = 32
GROUPS = 16  # a row holds 256 counts, then the sum of each 16 of them
_ROW_BYTES = 4 * (BYTES + GROUPS)
_CACHE_LINE = 64
_SLOT_BYTES = 16
_FIRST_SLOTS = 1 << 17
_GROWTH_BITS = 3
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_LOOKAHEAD = 16  # bytes; enough work to hide a cache miss


@struct
class Slot(Struct):
    context: int
    record: int  # its place in the arena, in lists, above 32 bits of visits; 0 while free


type Slots = Annotated[Any, Pointer(Slot)]


@struct
class ContextCounts(Struct):
    order: int
    stride: int
    alphabet: int
    key_bytes: int  # that a context takes
    mask: int  # of so many bytes
    slots: Slots
    slot_count: int
    most_slots: int
    growths_left: int  # each moves `slots` on to a larger stretch of the same buffer
    contexts: int  # that have occurred
    hashed: int  # if not, every possible context has its own slot
    lists: U8s  # the arena, as bytes
    rows: U32s  # the same arena, as counts
    used: int  # bytes of it


def new_counts(order: int, stride: int, length: int, alphabet: int = BYTES) -> ContextCounts:
    """An empty table that no `length` bytes can overflow."""
    if length > MAX_LENGTH:
        raise LimitError(f"exact counts take at most {MAX_LENGTH:,} bytes, not {length:,}")
    key_bytes, contexts = _keys(order, alphabet)
    stages = _slot_stages(key_bytes, contexts, length)
    arena = zeros(_arena_bytes(key_bytes, contexts, length))
    return ContextCounts(
        order=order,
        stride=stride,
        alphabet=alphabet,
        key_bytes=key_bytes,
        mask=BYTES**key_bytes - 1,
        slots=zeros(_SLOT_BYTES * sum(stages)),
        slot_count=stages[-1],
        most_slots=stages[0],
        growths_left=len(stages) - 1,
        hashed=stages[-1] < BYTES**key_bytes,
        lists=arena,
        rows=arena,
    )


def counts_memory(order: int, length: int, alphabet: int = BYTES) -> int:
    """The size of `new_counts`' tables. Data with few contexts touches little of them."""
    keys = _keys(order, alphabet)
    return _SLOT_BYTES * sum(_slot_stages(*keys, length)) + _arena_bytes(*keys, length)


def _keys(order: int, alphabet: int) -> tuple[int, int]:
    """The bytes in a context, and how many contexts there can be."""
    if width_of(alphabet) == 1:
        return order, alphabet**order
    if order > MAX_WIDE_ORDER:
        raise OptionError(f"above 256 symbols the order is at most {MAX_WIDE_ORDER}, not {order}")
    return 2 * order + 2, alphabet**order * (2 + alphabet // BYTES)


def _slot_stages(key_bytes: int, contexts: int, length: int) -> list[int]:
    """Slot counts, largest first. Starting small keeps the few contexts of real data in cache."""
    if key_bytes <= DENSE_KEY:
        return [BYTES**key_bytes]
    stages = [min(BYTES**key_bytes, length + length // 2 + 1, max(4 * contexts, BYTES**2))]
    while stages[-1] > _FIRST_SLOTS:
        stages.append(stages[-1] >> _GROWTH_BITS)
    return stages


def _arena_bytes(key_bytes: int, contexts: int, length: int) -> int:
    if key_bytes <= DENSE_KEY:
        return contexts * _ROW_BYTES
    # A context costs most for each visit just as it gets its row: a list, padding and the row.
    full_context = 2 * LIST_BYTES + _ROW_BYTES
    return min(contexts, length // (LIST_BYTES + 1) + 1) * full_context


@inline
def is_wide(table: ContextCounts) -> bool:
    return table.key_bytes > table.order


@inline
def context_at(table: ContextCounts, data: U8s, index: int) -> int:
    if is_wide(table):
        high = LOW_BYTE | data[index - 1] if index & 1 else 0
        return _symbols_before(table, data, index >> 1, 16) << 16 | high
    if index >= table.order * table.stride + MAX_ORDER:  # the usual shapes, without a loop
        if table.order == 1:
            return data[index - table.stride]
        if table.stride == 1:
            return load_big_endian(data, index - MAX_ORDER) & table.mask
    return _symbols_before(table, data, index, 8)


@inline
def _symbols_before(table: ContextCounts, data: U8s, position: int, bits: int) -> int:
    context = 0
    for back in range(table.order, 0, -1):
        earlier = position - back * table.stride
        context = context << bits | (symbol_at(data, 1 << bits, earlier) if earlier >= 0 else 0)
    return context


@inline
def _home(table: ContextCounts, context: int) -> int:
    if table.hashed:
        return multiply_high((context ^ context >> 29) * _HASH_MULTIPLIER, table.slot_count)
    return context


@inline
def find_slot(table: ContextCounts, data: U8s, index: int) -> Slot:
    """The slot for the context of `data[index]`."""
    return slot_for(table, context_at(table, data, index))


@inline
def slot_for(table: ContextCounts, context: int) -> Slot:
    if table.key_bytes <= DENSE_KEY:
        table.slots[context].context = context
        return table.slots[context]
    if table.growths_left and 4 * table.contexts > table.slot_count:
        _grow(table)
    return _claim(table, context)


@inline
def _claim(table: ContextCounts, context: int) -> Slot:
    number = _home(table, context)
    if table.hashed:
        while table.slots[number].context != context and table.slots[number].record:
            number = select(number + 1 < table.slot_count, number + 1, 0)
    table.slots[number].context = context
    return table.slots[number]


@inline
def _grow(table: ContextCounts) -> None:
    old, old_count = table.slots, table.slot_count
    table.growths_left -= 1
    table.slots = old + old_count
    table.slot_count = table.most_slots >> _GROWTH_BITS * table.growths_left
    table.hashed = table.key_bytes == MAX_ORDER or table.slot_count <= table.mask
    for number in range(old_count):
        if old[number].record:
            _claim(table, old[number].context).record = old[number].record


@inline
def look_ahead(table: ContextCounts, data: U8s, index: int, known: int) -> None:
    """Start loading a later slot, and the record of a nearer one, within the `known` bytes."""
    if table.key_bytes > DENSE_KEY and index + _LOOKAHEAD < known:
        prefetch(table.slots, _home(table, context_at(table, data, index + _LOOKAHEAD)))
        nearer = index + _LOOKAHEAD // 2
        slot = table.slots[_home(table, context_at(table, data, nearer))]
        prefetch(list_of(table, slot), select(has_row(table, slot), 4 * data[nearer], 0))
        prefetch(list_of(table, slot), select(has_row(table, slot), 4 * BYTES, 0))


@inline
def visits(slot: Slot) -> int:
    return slot.record & 0xFFFFFFFF


@inline
def has_row(table: ContextCounts, slot: Slot) -> bool:
    return table.key_bytes <= DENSE_KEY or visits(slot) > LIST_BYTES


@inline
def list_of(table: ContextCounts, slot: Slot) -> U8s:
    return table.lists + (slot.record >> 32) * LIST_BYTES


@inline
def row_of(table: ContextCounts, slot: Slot) -> U32s:
    if table.key_bytes <= DENSE_KEY:
        return table.rows + slot.context * (_ROW_BYTES // 4)
    return table.rows + (slot.record >> 32) * (LIST_BYTES // 4)


@inline
def listed_where(slot: Slot, mask: lanes.Lanes) -> int:
    """For how many bytes of the context's list a comparison holds."""
    return count_ones(lanes.mask_bits(mask) & (1 << visits(slot)) - 1)


@inline
def count_of(table: ContextCounts, slot: Slot, byte: int) -> int:
    if has_row(table, slot):
        return row_of(table, slot)[byte]
    return listed_where(slot, lanes.load(list_of(table, slot), 0, LIST_BYTES) == byte)


@inline
def learn(table: ContextCounts, slot: Slot, byte: int) -> None:
    seen = visits(slot)
    if has_row(table, slot):
        _add_to_row(row_of(table, slot), byte)
    elif seen == LIST_BYTES:
        _replace_list_with_row(table, slot)
        _add_to_row(row_of(table, slot), byte)
    else:
        slot.record = select(seen, slot.record, table.used // LIST_BYTES << 32)
        table.used += select(seen, 0, LIST_BYTES)
        table.contexts += seen == 0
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
