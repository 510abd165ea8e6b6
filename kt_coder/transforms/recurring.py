"""Replace items of one size, such as keys or hashes, by their number once they have been seen.

The result is a mark for each item, the middle and then the low byte of each number, the new items,
and the bytes before the first item and after the last. A mark is 0 for a new item, or else 1 plus
its number's high byte. New items are numbered from 0, across segments, until they fill 12 MiB.
"""

from functools import cached_property
from typing import ClassVar

from kt_coder.errors import CorruptError
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import load_big_endian, shift_right
from kt_coder.transforms.base import Transform

SIZES = range(8, 264)
_SCRAMBLE = 0x2545F4914F6CDD1D
_TRIES = 8  # of the table; an item that finds no place is simply new again next time


@struct
class _Known(Struct):
    size: int  # of an item
    count: int
    most: int
    items: U8s


class Recurring(Transform):
    """Items start where the offset in the block is `phase`, modulo `size`."""

    options: ClassVar = {"size": SIZES, "phase": range(SIZES.stop)}
    memory = 12 << 20

    def __init__(self, size: int, phase: int) -> None:
        self._size, self._phase = size, phase
        self._known = _Known(size=size, most=self.memory // size, items=zeros(self.memory))
        self._bits = self._known.most.bit_length() + 1

    def forward(self, data: Buffer, offset: int) -> Buffer:
        lead, count = self._items_in(data, offset)
        planes, new = zeros(3 * count), zeros(count * self._size)
        repeats = _number_items(
            self._known, data[lead:], count, self._table, self._bits, planes, new
        )
        numbers = planes[: count + repeats], planes[2 * count : 2 * count + repeats]
        rest = data[:lead], data[lead + count * self._size :]
        return memoryview(b"".join((*numbers, new[: (count - repeats) * self._size], *rest)))

    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        lead, count = self._items_in(data, offset)
        repeats = count - bytes(rewritten[:count]).count(0)
        if len(rewritten) != len(data) + count - repeats * (self._size - 2):
            raise CorruptError("its recurring items do not fill their segment")
        if not _restore_items(self._known, rewritten, count, repeats, data[lead:]):
            raise CorruptError("an item recurs before it has occurred")
        rest = rewritten[count + 2 * repeats + (count - repeats) * self._size :]
        data[:lead], data[lead + count * self._size :] = rest[:lead], rest[lead:]

    @cached_property
    def _table(self) -> Buffer:
        """The encoder's: by an item's hash, 1 plus its number, or 0."""
        return zeros(4 << self._bits)

    def _items_in(self, data: Buffer, offset: int) -> tuple[int, int]:
        """The bytes before the first, and their count."""
        lead = min((self._phase - offset) % self._size, len(data))
        return lead, (len(data) - lead) // self._size


@kernel
def _number_items(
    known: _Known, items: U8s, count: int, table: U32s, bits: int, planes: U8s, new: U8s
) -> int:
    """Count the repeats."""
    size, repeats = known.size, 0
    for index in range(count):
        item = items + index * size
        key = (load_big_endian(item, 0) * _SCRAMBLE + load_big_endian(item, size - 8)) * _SCRAMBLE
        slot, number = shift_right(key, 64 - bits), -1
        for _ in range(_TRIES):
            if table[slot] == 0:
                table[slot] = known.count + 1 if known.count < known.most else 0
                break
            if _are_equal(item, known.items + (table[slot] - 1) * size, size):
                number = table[slot] - 1
                break
            slot = slot + 1 & (1 << bits) - 1
        if number < 0:
            _take_new(known, item, new + (index - repeats) * size)
        else:
            planes[index] = 1 + (number >> 16)
            planes[count + repeats], planes[2 * count + repeats] = number >> 8, number
            repeats += 1
    return repeats


@kernel
def _restore_items(known: _Known, marks: U8s, count: int, repeats: int, items: U8s) -> int:
    """0 if a number is too high."""
    size, middles, used = known.size, marks + count, 0
    for index in range(count):
        if marks[index] == 0:
            _take_new(known, middles + 2 * repeats + (index - used) * size, items + index * size)
            continue
        number = marks[index] - 1 << 16 | middles[used] << 8 | middles[repeats + used]
        if number >= known.count:
            return 0
        _copy(known.items + number * size, items + index * size, size)
        used += 1
    return 1


@inline
def _take_new(known: _Known, item: U8s, target: U8s) -> None:
    _copy(item, target, known.size)
    if known.count < known.most:
        _copy(item, known.items + known.count * known.size, known.size)
        known.count += 1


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
