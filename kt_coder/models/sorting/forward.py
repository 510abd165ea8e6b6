"""The Burrows-Wheeler transform: the byte before each suffix, in the order of the suffixes.

A *row* holds a suffix's position above that byte. Rows are filled by induced sorting: suffixes that
start with one byte are in the order of what follows it, so each row places the suffix before it.
"""

from array import array
from collections.abc import Callable

from kt_coder.models.sorting.inverse import cursor_count, cursor_spacing
from kt_coder.models.sorting.valley_order import room_for, sort_valleys
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import local_copy, prefetch, select, unlikely

_MARGIN = 256  # bytes on each side of the text and the rows
_AHEAD = 48


@struct
class _Table(Struct):
    text: U8s
    size: int
    rows: U32s
    starts: I64s  # of each byte's rows, and one more
    fronts: I64s  # the next row for a suffix that is larger than the one after it
    backs: I64s  # and for one that is smaller


def new_text(size: int) -> Buffer:
    """Room for so many bytes, among zeros."""
    return zeros(size + 2 * _MARGIN)[_MARGIN:]


def sort_block(text: Buffer, size: int, pause: Callable[[], object]) -> array[int]:
    """Transform 1 to 2**24 bytes of a `new_text` in place. Returns each cursor's row."""
    rows, cursors = zeros(room_for(size) + 2 * _MARGIN)[_MARGIN:], cursor_count(size)
    valley_ends = sort_valleys(text, size, rows, pause)
    pause()
    each = {name: zeros(8 * 257) for name in ("starts", "fronts", "backs")}
    table = _Table(text=text, size=size, rows=rows, **each)
    starts = array("q", bytes(8 * cursors))
    reciprocal = pow(cursor_spacing(size, cursors), -1, 1 << 32)
    _transform(table, valley_ends, starts, cursors, reciprocal)
    return starts


@kernel
def _transform(
    shared: _Table, valley_ends: I64s, starts: I64s, cursors: int, reciprocal: int
) -> None:
    table = local_copy(shared)
    _divide_rows(table)
    _place_valleys(table, valley_ends)
    _place_larger(table, valley_ends)
    _place_smaller(table)
    last = table.text[table.size - 1]
    for index in range(table.size):
        row = table.rows[index]
        table.text[index] = row
        # Times an odd spacing's reciprocal, its multiples give their quotients, and no others do.
        cursor = (table.size - (row >> 8)) * reciprocal & 0xFFFFFFFF
        if unlikely(row < 256):
            starts[0], table.text[index] = index, last
        elif unlikely(cursor < cursors):
            starts[cursor] = index


@inline
def _divide_rows(table: _Table) -> None:
    for position in range(table.size):
        table.starts[table.text[position] + 1] += 1
    for byte in range(256):
        table.starts[byte + 1] += table.starts[byte]
        table.fronts[byte], table.backs[byte] = table.starts[byte], table.starts[byte + 1] - 1


@inline
def _place_valleys(table: _Table, valley_ends: I64s) -> None:
    """Move their positions, from the front to the last rows of their bytes."""
    for byte in range(255, -1, -1):
        end = valley_ends[byte]
        for back in range(1, _valley_count(valley_ends, byte) + 1):
            table.rows[table.starts[byte + 1] - back] = table.rows[end - back] << 8


@inline
def _valley_count(valley_ends: I64s, byte: int) -> int:
    return valley_ends[byte] - (valley_ends[byte - 1] if byte else 0)


@inline
def _place_larger(table: _Table, valley_ends: I64s) -> None:
    """Upwards from the empty suffix, through those that this places and the valleys."""
    text, rows = table.text, table.rows
    _place(table, table.fronts, 1, table.size << 8 | text[table.size - 1], True)
    for byte in range(256):
        index = table.starts[byte]
        while index < table.fronts[byte]:
            ahead = rows[index + _AHEAD]
            prefetch(text, select(ahead & 255 >= byte, ahead >> 8, 0))
            _place(table, table.fronts, 1, rows[index], rows[index] & 255 >= byte)
            index += 1
        stop = table.starts[byte + 1]
        for valley in range(stop - _valley_count(valley_ends, byte), stop):
            prefetch(text, rows[valley + _AHEAD] >> 8)
            _place(table, table.fronts, 1, rows[valley] | text[(rows[valley] >> 8) - 1], True)


@inline
def _place_smaller(table: _Table) -> None:
    """Downwards, through every row."""
    text, rows = table.text, table.rows
    for byte in range(255, -1, -1):
        smaller_from = table.fronts[byte]
        for index in range(table.starts[byte + 1] - 1, table.starts[byte] - 1, -1):
            ahead = rows[index - _AHEAD]
            prefetch(text, select(ahead & 255 <= byte, ahead >> 8, 0))
            is_smaller = rows[index] & 255 < byte + (index >= smaller_from)
            _place(table, table.backs, -1, rows[index], is_smaller)


@inline
def _place(table: _Table, places: I64s, step: int, row: int, is_due: bool) -> None:
    """Give its row to the suffix before this row's, if there is one and it is due."""
    is_due &= row >= 256
    byte, position = row & 255, select(is_due, (row >> 8) - 1, 0)
    place = places[byte]
    table.rows[select(is_due, place, -1)] = position << 8 | table.text[position - 1]
    places[byte] = place + step * is_due
    prefetch(table.rows, place + 32 * step)
