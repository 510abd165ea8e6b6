"""Replace numbers of 4 or 8 bytes, or their differences, by their ranks among the few that occur.

The result is the count of ranks in two bytes, each number's rank, the ranked numbers, and the bytes
after the last number. A count of 0 stands for too many, and then the bytes follow unchanged.
"""

from array import array
from typing import ClassVar

from kt_coder.errors import CorruptError
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import shift_right, view
from kt_coder.transforms.base import Transform

COUNT_BYTES = 2
_MOST = (1 << 16) - 1
_NUMBERS_PER_RANK, _FEW = 8, 32  # the encoder takes more ranks for too many
_SCRAMBLE = 0x2545F4914F6CDD1D
_TRIES = 64  # of the table, beyond which the numbers are taken to be too many


@struct
class _Numbers(Struct):
    first: U8s
    count: int
    size: int
    carry: int  # a mask: all ones for differences
    table_bits: int


class Palette(Transform):
    """The numbers are little-endian, and the first starts the segment."""

    options: ClassVar = {"is_wide": range(2), "of_differences": range(2)}
    memory = 8 << 20
    needs_whole = True

    def __init__(self, is_wide: int, of_differences: int) -> None:
        self._size, self._carry = 8 if is_wide else 4, -of_differences

    def forward(self, data: Buffer, offset: int) -> Buffer:
        numbers = self._numbers(data)
        most = min(max(numbers.count // _NUMBERS_PER_RANK, _FEW), _MOST)
        numbers.table_bits = most.bit_length() + 2
        table, keys = zeros(4 << numbers.table_bits), zeros(8 * most)
        if not (found := _collect(numbers, table, keys, most)):
            return memoryview(bytes(COUNT_BYTES) + data)
        seen = keys.cast("q")[:found]
        ranked = array("q" if self._size == 8 else "i", sorted(seen))
        rank_of = {key: rank for rank, key in enumerate(ranked)}
        ranks = zeros(numbers.count * rank_size(found))
        _rank(
            numbers,
            table,
            keys,
            array("I", map(rank_of.__getitem__, seen)),
            ranks,
            rank_size(found),
        )
        rest = data[numbers.count * self._size :]
        return memoryview(b"".join((found.to_bytes(COUNT_BYTES), ranks, ranked, rest)))

    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        found, rest = int.from_bytes(rewritten[:COUNT_BYTES]), rewritten[COUNT_BYTES:]
        numbers = self._numbers(data if found else data[:0])
        done, used = numbers.count * self._size, numbers.count * rank_size(found)
        if len(rest) - used - found * self._size != len(data) - done:
            raise CorruptError("its palette does not fill its segment")
        if found and not _restore(numbers, rest, rank_size(found), rest[used:], found):
            raise CorruptError("a rank lies outside its palette")
        data[done:] = rest[used + found * self._size :]

    def _numbers(self, data: Buffer) -> _Numbers:
        count = len(data) // self._size
        return _Numbers(first=data, count=count, size=self._size, carry=self._carry)


def rank_size(found: int) -> int:
    return 1 if found <= 256 else 2


@inline
def _number(first: U8s, size: int, index: int) -> int:
    return view(first, "int64")[index] if size == 8 else view(first, "int32")[index]


@inline
def _key(numbers: _Numbers, index: int) -> int:
    before = _number(numbers.first, numbers.size, index - 1) & numbers.carry if index else 0
    spare = 64 - 8 * numbers.size
    return _number(numbers.first, numbers.size, index) - before << spare >> spare


@inline
def _slot(table: U32s, bits: int, keys: I64s, key: int) -> int:
    """The one that holds 1 plus the key's place in `keys`, or else an empty one, or else -1."""
    slot = shift_right((key ^ shift_right(key, 32)) * _SCRAMBLE, 64 - bits)
    for _ in range(_TRIES):
        if table[slot] == 0 or keys[table[slot] - 1] == key:
            return slot
        slot = slot + 1 & (1 << bits) - 1
    return -1


@kernel
def _collect(numbers: _Numbers, table: U32s, keys: I64s, most: int) -> int:
    """Count the distinct keys. 0 if they are too many."""
    found = 0
    for index in range(numbers.count):
        key = _key(numbers, index)
        slot = _slot(table, numbers.table_bits, keys, key)
        if slot < 0 or (table[slot] == 0 and found == most):
            return 0
        if table[slot] == 0:
            keys[found], table[slot] = key, found + 1
            found += 1
    return found


@kernel
def _rank(
    numbers: _Numbers, table: U32s, keys: I64s, rank_of: U32s, ranks: U8s, width: int
) -> None:
    for index in range(numbers.count):
        rank = rank_of[table[_slot(table, numbers.table_bits, keys, _key(numbers, index))] - 1]
        ranks[index * width] = rank >> 8
        ranks[index * width + width - 1] = rank


@kernel
def _restore(numbers: _Numbers, ranks: U8s, width: int, ranked: U8s, found: int) -> int:
    """0 if a rank is too high."""
    number = 0
    for index in range(numbers.count):
        rank = ranks[2 * index] << 8 | ranks[2 * index + 1] if width == 2 else ranks[index]
        if rank >= found:
            return 0
        number = (number & numbers.carry) + _number(ranked, numbers.size, rank)
        if numbers.size == 8:
            view(numbers.first, "int64")[index] = number
        else:
            view(numbers.first, "int32")[index] = number
    return 1
