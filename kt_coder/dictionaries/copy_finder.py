"""Find what a block repeats of the dictionary. This is the encoder's alone, and free to change.

The index holds evenly spaced places, and the block is probed at a spacing that shares no factor
with theirs, so that the two meet within any long repeat. A short repeat is left to the mixer,
unless it carries on from a long one, as the parts of an edited file do.
"""

from collections.abc import Callable
from typing import Annotated, Any

from kt_coder.coder.folding import folded
from kt_coder.dictionaries.copies import BYTES_PER_COPY, COLUMNS, Copies
from kt_coder.dictionaries.page_finder import worth_learning
from kt_coder.dictionaries.spans import PAGE, blank_rows
from kt_coder.models.mix.hashing import SCRAMBLE, table_bits
from kt_coder.native.comparing import common_length
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import (
    Buffer,
    I64s,
    Pointer,
    Struct,
    U8s,
    U32s,
    struct,
    struct_array,
    zeros,
)
from kt_coder.native.scalars import load_big_endian, shift_right

LEAST_ALONE = 512  # bytes outside runs, for a copy that carries on from no other

_KEY, _WORD = 24, 8  # bytes
_LEAST_SPACING, _PROBE_SPACING = 16, 3
_MOST_PLACES_BITS = 24
_PLACE_MASK = (1 << _MOST_PLACES_BITS) - 1  # above it, an entry holds more of the hash
_NEAR = 4096  # bytes, within which one copy carries on from another
_SLICE = 4 << 20


@struct
class Index(Struct):
    sample: U8s
    size: int
    spacing: int
    table: U32s
    slot_shift: int


@struct
class _Copy(Struct):
    start: int
    stop: int
    offset: int  # from here to its source


@struct
class _Search(Struct):
    index: Index
    data: U8s
    size: int
    found: Annotated[Any, Pointer(_Copy)]  # after an empty one at the start
    count: int


def new_index(sample: bytes) -> Index:
    spacing = max(_LEAST_SPACING, 1 << (len(sample) >> _MOST_PLACES_BITS).bit_length())
    bits = table_bits(6 * len(sample) // spacing, _MOST_PLACES_BITS + 2)
    index = Index(
        sample=sample,
        size=len(sample),
        spacing=spacing,
        table=zeros(1 << bits),
        slot_shift=66 - bits,
    )
    fill_index(index)
    return index


def find_copies(data: Buffer, index: Index, pause: Callable[[], object]) -> Copies:
    found = struct_array(_Copy, len(data) // BYTES_PER_COPY + 1)
    search, place = _Search(index=index, data=data, size=len(data), found=found), 0
    while place + _KEY <= len(data):
        place = scan(search, place, min(place + _SLICE, len(data) - _KEY + 1))
        pause()
    list_rows(search, rows := blank_rows(COLUMNS * search.count))
    return Copies(rows)


def may_do_harm(copies: Copies, size: int, payload_size: int) -> bool:
    """Many short copies, as from the lines of a log, cost more than a mixer that knows them."""
    are_many = 64 * len(copies) > payload_size and 64 * (size - copies.size) > size
    if not are_many:
        return False
    spans = ((source // PAGE, (source + length) // PAGE) for _, length, source in copies.each())
    pages = {page for first, last in spans for page in range(first, last + 1)}
    return PAGE * len(pages) <= worth_learning(size)


@kernel
def fill_index(index: Index) -> None:
    """A key keeps its first place, from which a repeat of periodic data runs furthest."""
    for number in range((index.size - _KEY) // index.spacing, -1, -1):
        key = _key(index.sample, number * index.spacing)
        index.table[shift_right(key, index.slot_shift)] = _tag(key) | number


@kernel
def scan(search: _Search, place: int, stop: int) -> int:
    """Probe the places before `stop`, and return the next."""
    index, data = search.index, search.data
    while place < stop:
        offset = search.found[search.count].offset
        if not _is_repeat(search, place, offset):
            key = _key(data, place)
            number = index.table[shift_right(key, index.slot_shift)] ^ _tag(key)
            offset = number * index.spacing - place
            if number > _PLACE_MASK or not _is_repeat(search, place, offset):
                place += _PROBE_SPACING
                continue
        place = _consider(search, place, offset)
    return place


@kernel
def list_rows(search: _Search, rows: I64s) -> None:
    for number in range(search.count):
        last, copy, row = search.found[number], search.found[number + 1], rows + number * COLUMNS
        row[0], row[1] = copy.start - last.stop, copy.stop - copy.start
        row[2] = folded(copy.offset - last.offset)


@inline
def _key(data: U8s, place: int) -> int:
    key = 0
    for word in range(0, _KEY, 8):
        key = (key + load_big_endian(data, place + word)) * SCRAMBLE
        key ^= shift_right(key, 29)
    return key * SCRAMBLE


@inline
def _tag(key: int) -> int:
    return key & 0xFFFFFFFF & ~_PLACE_MASK


@inline
def _is_repeat(search: _Search, place: int, offset: int) -> bool:
    if place + offset + _KEY > search.index.size:
        return False
    old = search.index.sample + (place + offset)
    return common_length(search.data + place, old, _KEY, _WORD) == _KEY


@inline
def _consider(search: _Search, place: int, offset: int) -> int:
    """Extend a repeat both ways, take it if it is worth it, and return where it stops."""
    data, old, count = search.data, search.index.sample + offset, search.count
    most = min(search.size, search.index.size - offset) - place
    start, stop = place, place + common_length(data + place, old + place, most, _WORD)
    # It may replace the latest copies, which then came from the wrong place.
    floor = max(search.found[count].stop - _NEAR, -offset, 0)
    while start > floor and data[start - 1] == old[start - 1]:
        start -= 1
    while count > 0 and search.found[count].start >= start:
        count -= 1
    last = search.found[count]
    start = max(start, last.stop)
    skipped = start + offset - (last.stop + last.offset)
    carries_on = count > 0 and start - last.stop <= _NEAR and 0 <= skipped <= _NEAR
    if carries_on or _is_varied(data, start, stop):
        search.count, copy = count + 1, search.found[count + 1]
        copy.start, copy.stop, copy.offset = start, stop, offset
    return stop


@inline
def _is_varied(data: U8s, start: int, stop: int) -> bool:
    """The mixer needs no help with a run."""
    varied = 0
    for place in range(start + 8, stop - 7, 8):
        varied += 8 * (load_big_endian(data, place) != load_big_endian(data, place - 8))
        if varied >= LEAST_ALONE:
            return True
    return False
