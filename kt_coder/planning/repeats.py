"""Find a block's exact repeats, from a sample of places that the bytes themselves pick.

A repeat has its places where its source does, so one of a few hundred bytes is almost sure to be
found, and short ones are found often enough to count.
"""

import bisect
from typing import Annotated, Any, NamedTuple

from kt_coder.models.mix.hashing import STRING, hash_string, table_bits
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import load, mask_bits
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
from kt_coder.native.scalars import (
    count_ones,
    select,
    shift_right,
    trailing_zeros,
)
from kt_coder.planning.traits import GROUP, MARGIN, WINDOW, WINDOW_BITS, outside_runs

MAX_PARTS = 60
IN_LONG, IN_SHORT, _COLUMNS = range(MAX_PARTS, MAX_PARTS + 3)
_SHORTEST = STRING
_SPACING = 64  # between places, on average
_LONG = 64  # from here on, a repeat costs the mixer little time


@struct
class Repeat(Struct):
    start: int
    size: int
    distance: int
    active: int  # its bytes outside runs
    worth: int  # the same, less what it repeats of itself


@struct
class _Query(Struct):
    parts: U8s  # for each window
    sums: I64s
    dull_windows: U8s
    least_within: I64s
    least_across: int
    chosen: U32s


class Repeats(NamedTuple):
    """In order, and apart. `parts` has a byte for each window: the number of its part."""

    each: Buffer
    found: int

    def summed(self, parts: Buffer, dull_windows: bytearray) -> Buffer:
        """A table. Each window that is mostly long repeats is also marked as dull.

        At [a, b] is the worth of a's repeats from b. At [a, IN_LONG] and [a, IN_SHORT] are a's
        active bytes in repeats of each length. Few of the short ones have been found.
        """
        query = self._ask(parts, dull_windows, zeros(8 * MAX_PARTS), 0)[0]
        return query.sums.cast("q", (MAX_PARTS, _COLUMNS))

    def worth_at_least(self, parts: Buffer, within: Buffer, across: int) -> list[Repeat]:
        """`within` has the least worth for each part, and `across` is for a source in another."""
        query, count = self._ask(parts, zeros(len(parts)), within, across)
        return [self.each[index] for index in query.chosen.cast("I")[:count]]

    def some_in(self, start: int, stop: int, count: int) -> list[Repeat]:
        first, last = self._before(start), self._before(stop)
        return self.each[first : last : (last - first) // count + 1]

    def share_of(self, start: int, stop: int) -> float:
        """About that of these bytes which lie in short repeats."""
        return (self._before(stop) - self._before(start)) * _SPACING / (stop - start)

    def _before(self, place: int) -> int:
        return bisect.bisect(self.each, place, hi=self.found, key=lambda repeat: repeat.start)

    def _ask(self, parts: Buffer, dull: Buffer, within: Buffer, across: int) -> tuple[_Query, int]:
        query = _Query(
            parts=parts,
            sums=zeros(8 * MAX_PARTS * _COLUMNS),
            dull_windows=dull,
            least_within=within,
            least_across=across,
            chosen=zeros(4 * self.found + 4),
        )
        return query, answer(query, self.each, self.found)


def find_repeats(data: Buffer) -> Repeats:
    places = len(data) // _SPACING
    bits = table_bits(8 * places, 24)
    each = struct_array(Repeat, places + 1)
    return Repeats(each, scan(data, len(data), zeros(1 << bits), 64 - (bits - 2), each, places))


type _Repeats = Annotated[Any, Pointer(Repeat)]


@kernel
def scan(data: U8s, size: int, table: U32s, shift: int, repeats: _Repeats, most: int) -> int:
    count = covered = 0
    group = MARGIN
    while group + GROUP + _SHORTEST <= size and count < most:
        places = _places(data + group)
        while places:
            place = group + trailing_zeros(places)
            places &= places - 1
            hashed = hash_string(data, place)
            slot, tag = shift_right(hashed, shift), shift_right(hashed, 8) & 3 << 30
            source, table[slot] = table[slot] ^ tag, place | tag
            if place >= covered and 0 < source < place and count < most:
                repeat = repeats[count]
                _extend(repeat, data, size, place, place - source, covered)
                if repeat.size >= _SHORTEST:
                    count, covered = count + 1, repeat.start + repeat.size
        group = max(group + GROUP, covered - GROUP)
    return count


@inline
def _places(data: U8s) -> int:
    """A bit for each place in a group. Data with a short period may pick none, and gets one."""
    mixed = load(data, 0, GROUP) * 5 + (load(data, 1, GROUP) ^ load(data, 4, GROUP) >> 2)
    mixed = mixed * 9 + (load(data, 2, GROUP) ^ load(data, 7, GROUP) << 1) + load(data, 3, GROUP)
    active = outside_runs(data)
    places = mask_bits(mixed & _SPACING - 1 == 37) & active
    return select(places, places, active & -active)


@inline
def _extend(repeat: Repeat, data: U8s, size: int, place: int, distance: int, floor: int) -> None:
    start = stop = place
    active = 0
    while stop + GROUP <= size:
        unequal = mask_bits(load(data, stop, GROUP) != load(data, stop - distance, GROUP))
        active += count_ones(outside_runs(data + stop) & (unequal & -unequal) - 1)
        stop += trailing_zeros(unequal)
        if unequal:
            break
    while stop < size and data[stop] == data[stop - distance]:
        stop += 1
    if stop - place >= _SHORTEST:
        while start > max(floor, distance) and data[start - 1] == data[start - 1 - distance]:
            start -= 1
            active += data[start] != data[start + 1]
    repeat.start, repeat.size, repeat.distance = start, stop - start, distance
    repeat.active, repeat.worth = active, min(active, distance)


@kernel
def answer(query: _Query, repeats: _Repeats, count: int) -> int:
    """Fill in the sums and the windows, and count the repeats that are chosen."""
    taken = window = covered = 0
    for index in range(count):
        repeat = repeats[index]
        start, stop = repeat.start, repeat.start + repeat.size
        target = query.parts[start + stop >> WINDOW_BITS + 1]
        source = query.parts[(start + stop >> 1) - repeat.distance >> WINDOW_BITS]
        query.sums[target * _COLUMNS + source] += repeat.worth
        length = select(repeat.size >= _LONG, IN_LONG, IN_SHORT)
        query.sums[target * _COLUMNS + length] += repeat.active
        while length == IN_LONG and start < stop:
            covered = select(start >> WINDOW_BITS == window, covered, 0)
            window, end = start >> WINDOW_BITS, min((start | WINDOW - 1) + 1, stop)
            start, covered = end, covered + end - start
            query.dull_windows[window] |= covered > WINDOW // 2
        least = query.least_within[target]
        query.chosen[taken] = index
        taken += repeat.worth >= select(target == source, least, min(least, query.least_across))
    return taken
