"""Take long repeats out before sorting, where they are slow.

As in Bloom's LZP, a repeat's source is where the same few bytes last came before it. So it is
written as only an escape byte and its length.
"""

from kt_coder.errors import CorruptError
from kt_coder.models.mix.hashing import SCRAMBLE
from kt_coder.native.comparing import common_length
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, U8s, U32s, zeros
from kt_coder.native.scalars import load_big_endian, shift_right, unlikely, view

_CONTEXT = 0xFFFFFFFF  # the last four bytes
_POSITION_BITS = 24
_TABLE_BITS = 17
_GROUP = 32
_LONGEST_CODE = 5  # an escape and a length


def shorten(data: Buffer, least: int, escape: int, shortened: Buffer) -> int:
    """Write no more than `len(data)` bytes. Returns how many, or that many if there is no gain."""
    if len(data) < least:
        return len(data)
    return _shorten(data, len(data), least, escape, shortened, zeros(4 << _TABLE_BITS))


def lengthen(shortened: Buffer, least: int, escape: int, data: Buffer) -> None:
    """`shortened` needs a few bytes after it that may be read."""
    table = zeros(4 << _TABLE_BITS)
    if not _lengthen(shortened, len(shortened), least, escape, data, len(data), table):
        raise CorruptError("its repeats do not fill its strand")


@kernel
def _shorten(data: U8s, size: int, least: int, escape: int, code: U8s, table: U32s) -> int:
    position = written = context = 0
    while position < size:
        if unlikely(written + _LONGEST_CODE >= size):
            return size
        # A hash of where the shortest repeat would end turns most sources away unread.
        ending = view(data + min(position + least, size), "int64")[-1]
        tag = shift_right(ending * SCRAMBLE, 56) << _POSITION_BITS
        source = _swap(table, context, position | tag) ^ tag
        if unlikely(source < position):
            length = common_length(data + source, data + position, size - position, _GROUP)
            if length >= least:
                code[written] = escape
                written = _write_number(code, written + 1, length - least + 1)
                position += length
                context = load_big_endian(data, position - 8)
                continue
        code[written] = byte = data[position]
        position, written, context = position + 1, written + 1, context << 8 | byte
        if unlikely(byte == escape):
            written = _write_number(code, written, 0)
    return written


@kernel
def _lengthen(
    code: U8s, code_size: int, least: int, escape: int, data: U8s, size: int, table: U32s
) -> int:
    """Whether the code and the data end together."""
    position = read = context = 0
    while (position < size) & (read < code_size):
        source = _swap(table, context, position)
        data[position] = byte = code[read]
        read, length, context = read + 1, 1, context << 8 | byte
        if unlikely(byte == escape):
            number, read = _read_number(code, read)
            if number:
                length = number + least - 1
                if length > size - position or position == 0:
                    return False
                for offset in range(length):
                    data[position + offset] = data[source + offset]
                context = load_big_endian(data, position + length - 8)
        position += length
    return (position == size) & (read == code_size)


@inline
def _swap(table: U32s, context: int, entry: int) -> int:
    slot = shift_right((context & _CONTEXT) * SCRAMBLE, 64 - _TABLE_BITS)
    earlier, table[slot] = table[slot], entry
    return earlier


@inline
def _write_number(code: U8s, at: int, number: int) -> int:
    """Seven bits to a byte, the lowest first. Returns where it ends."""
    while number >= 128:
        code[at], at, number = number | 128, at + 1, number >> 7
    code[at] = number
    return at + 1


@inline
def _read_number(code: U8s, at: int) -> tuple[int, int]:
    number = 0
    for shift in range(0, 7 * (_LONGEST_CODE - 1), 7):
        number, at = number | (code[at] & 127) << shift, at + 1
        if code[at - 1] < 128:
            break
    return number, at
