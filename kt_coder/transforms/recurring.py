"""Replace items of one size, such as keys or hashes, by their number once they have been seen.

The result is a mark for each item, the middle and then the low byte of each number, the new items,
and the bytes before the first item and after the last. A mark is 0 for a new item, or else 1 plus
its number's high byte. Items are numbered from 0 as they first appear in the segment.
"""

from typing import ClassVar

from kt_coder.errors import CorruptError
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, U8s, U32s, zeros
from kt_coder.native.scalars import load_big_endian, shift_right
from kt_coder.transforms.base import Transform

SIZES = range(8, 264)
_MOST_NUMBERS = 255 << 16
_SCRAMBLE = 0x2545F4914F6CDD1D
_TRIES = 8  # of the table; an item that finds no place is simply new again next time


class Recurring(Transform):
    """Items start where the offset in the block is `phase`, modulo `size`."""

    options: ClassVar = {"size": SIZES, "phase": range(SIZES.stop)}

    def __init__(self, size: int, phase: int) -> None:
        self._size, self._phase = size, phase

    def forward(self, data: Buffer, offset: int) -> Buffer:
        lead, count = self._items_in(data, offset)
        bits = min(count, _MOST_NUMBERS).bit_length() + 1
        planes, new = zeros(3 * count), zeros(count * self._size)
        repeats = _number_items(data[lead:], count, self._size, zeros(4 << bits), bits, planes, new)
        numbers = planes[: count + repeats], planes[2 * count : 2 * count + repeats]
        rest = data[:lead], data[lead + count * self._size :]
        return memoryview(b"".join((*numbers, new[: (count - repeats) * self._size], *rest)))

    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        lead, count = self._items_in(data, offset)
        repeats = count - bytes(rewritten[:count]).count(0)
        if len(rewritten) != len(data) + count - repeats * (self._size - 2):
            raise CorruptError("its recurring items do not fill their segment")
        if not _restore_items(rewritten, count, repeats, self._size, data[lead:]):
            raise CorruptError("an item recurs before it has occurred")
        rest = rewritten[count + 2 * repeats + (count - repeats) * self._size :]
        data[:lead], data[lead + count * self._size :] = rest[:lead], rest[lead:]

    def _items_in(self, data: Buffer, offset: int) -> tuple[int, int]:
        """The bytes before the first, and their count."""
        lead = min((self._phase - offset) % self._size, len(data))
        return lead, (len(data) - lead) // self._size


@kernel
def _number_items(
    items: U8s, count: int, size: int, table: U32s, bits: int, planes: U8s, new: U8s
) -> int:
    """Count the repeats. `table` holds 1 plus a number, or 0."""
    repeats = 0
    for index in range(count):
        item, numbers = items + index * size, index - repeats
        key = (load_big_endian(item, 0) * _SCRAMBLE + load_big_endian(item, size - 8)) * _SCRAMBLE
        slot, number = shift_right(key, 64 - bits), -1
        for _ in range(_TRIES):
            if table[slot] == 0:
                table[slot] = numbers + 1 if numbers < _MOST_NUMBERS else 0
                break
            if _are_equal(item, new + (table[slot] - 1) * size, size):
                number = table[slot] - 1
                break
            slot = slot + 1 & (1 << bits) - 1
        if number < 0:
            _copy(item, new + numbers * size, size)
        else:
            planes[index] = 1 + (number >> 16)
            planes[count + repeats], planes[2 * count + repeats] = number >> 8, number
            repeats += 1
    return repeats


@kernel
def _restore_items(marks: U8s, count: int, repeats: int, size: int, items: U8s) -> int:
    """0 if a number is too high."""
    middles, numbers = marks + count, 0
    for index in range(count):
        if marks[index]:
            at = index - numbers
            number = marks[index] - 1 << 16 | middles[at] << 8 | middles[repeats + at]
            if number >= numbers:
                return 0
        else:
            number, numbers = numbers, numbers + 1
        _copy(middles + 2 * repeats + number * size, items + index * size, size)
    return 1


@inline
def _are_equal(first: U8s, second: U8s, size: int) -> bool:
    difference = 0
    for at in range(size):
        difference |= first[at] ^ second[at]
    return difference == 0


@inline
def _copy(source: U8s, target: U8s, size: int) -> None:
    for at in range(size):
        target[at] = source[at]
