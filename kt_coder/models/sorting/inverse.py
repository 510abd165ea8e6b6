"""Undo the block sort. Each row leads to that of the suffix before, which is far off in memory, so
several cursors walk back through the text at once and their waits overlap.
"""

from array import array

from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, I64s, U8s, U32s, zeros

_MOST_CURSORS = 24
_BYTES_PER_CURSOR = 1 << 17


def cursor_count(size: int) -> int:
    return min(size // _BYTES_PER_CURSOR + 1, _MOST_CURSORS)


def cursor_spacing(size: int, cursors: int) -> int:
    """Cursor k starts k times this far before the end. It is odd."""
    return size // cursors - 1 | 1


def unsort_block(data: Buffer, starts: array[int], text: Buffer) -> None:
    """Fill `text`. Any bytes, and any `starts` below their number, stay in bounds."""
    size, cursors = len(data), len(starts)
    links = zeros(4 * size)
    _link_rows(data, size, starts[0], links, zeros(8 * 256))
    _walk(text, size, links, starts, cursors, cursor_spacing(size, cursors))


@kernel
def _link_rows(data: U8s, size: int, whole: int, links: U32s, places: I64s) -> None:
    """The row of the `whole` text holds its last byte, which stands before the empty suffix."""
    for row in range(size):
        places[data[row]] += 1
    start = 0
    for byte in range(256):
        places[byte], start = start, start + places[byte]
    last = places[data[whole]]
    places[data[whole]] += 1
    for row in range(size):
        byte = data[row]
        place = places[byte]
        links[row], places[byte] = place << 8 | byte, place + (row != whole)
    links[whole] = last << 8 | data[whole]


@kernel
def _walk(data: U8s, size: int, links: U32s, rows: I64s, cursors: int, spacing: int) -> None:
    for done in range(spacing):
        for cursor in range(cursors):
            link = links[rows[cursor]]
            data[size - 1 - cursor * spacing - done], rows[cursor] = link, link >> 8
    row = rows[cursors - 1]
    for position in range(size - 1 - cursors * spacing, -1, -1):
        data[position], row = links[row], links[row] >> 8
