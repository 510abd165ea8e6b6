"""Sort a text's valleys.

A quicksort on five bytes at a time settles most. Those in long repeats are left tied, and are then
settled by the ranks of later valleys, twice as far on in each round. So no text takes quadratic time.
"""

from array import array
from collections.abc import Callable

from kt_coder.models.mix.hashing import SCRAMBLE
from kt_coder.models.sorting.items import (
    FEW,
    POSITION,
    POSITION_BITS,
    middle_key,
    partition,
    sort_few,
)
from kt_coder.models.sorting.valleys import (
    WORD,
    Valleys,
    find_valleys,
    new_valleys,
    valleys_before,
)
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import load, mask_bits
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import (
    load_big_endian,
    local_copy,
    prefetch,
    select,
    shift_right,
    trailing_zeros,
    unlikely,
    view,
)

_PAIRS = 1 << 16
_KEY_BYTES = 5
_FIRST_REACH = 16  # valleys that tied suffixes share, before ranks take over from bytes
_BY_RANKS = 1 << 30  # in place of a depth
_SLACK = 256
_AHEAD = 24
_SKIP_FROM, _SKIP = 12, 32  # from that depth, shared bytes are passed over, so many at a time
_TIES_AT_ONCE = 24  # whose bytes are fetched while others are sorted


@struct
class _Ranges(Struct):
    """A stack of ranges of at least two items: start, stop and the depth of their keys."""

    entries: U32s
    height: int


@struct
class _Sorter(Struct):
    text: U8s
    size: int
    valleys: Valleys
    count: int
    items: I64s
    pair_ends: U32s  # in `items`, by their first two bytes
    is_tied: U8s  # for each item, with the next
    ranks: U32s  # for each valley, where its tie starts
    unsorted: _Ranges
    ties: _Ranges
    patience: int  # for deep keys, until it is quicker to rank every valley
    scratch: I64s
    random: int


def room_for(size: int) -> int:
    """Zeroed bytes: an item, a rank and a flag for each valley. Most texts touch under 4 `size`."""
    return 13 * (size // 2 + 1) + 3 * _SLACK


def sort_valleys(text: Buffer, size: int, room: Buffer, pause: Callable[[], object]) -> Buffer:
    """Leave their positions, as uint32, at the start of `room`, which has `room_for(size)` bytes.

    Returns where they end for each first byte.
    """
    sorter = _Sorter(
        text=text,
        size=size,
        valleys=new_valleys(size),
        items=room,
        pair_ends=zeros(4 * _PAIRS),
        ties=_Ranges(entries=zeros(12 * (_TIES_AT_ONCE + FEW))),
        scratch=zeros(8 * FEW),
    )
    count = _sort_by_pairs(sorter)
    sorter.is_tied, sorter.ranks = room[8 * count + _SLACK :], room[9 * count + 2 * _SLACK & -4 :]
    sorter.unsorted, sorter.patience = _Ranges(entries=zeros(6 * count + 12)), count // 2
    reach = 0
    while _sort_further(sorter, reach):
        reach = 2 * reach or _FIRST_REACH
        pause()
    return array("q", sorter.pair_ends.cast("I")[255::256])


@kernel
def _sort_by_pairs(shared: _Sorter) -> int:
    shared.count = find_valleys(shared.valleys, shared.text, shared.size)
    sorter = local_copy(shared)
    ends = sorter.pair_ends
    for word in range((sorter.size >> 6) + 1):
        bits = sorter.valleys.bits[word]
        while bits:
            ends[_pair_at(sorter, word * WORD + trailing_zeros(bits))] += 1
            bits &= bits - 1
    start = 0
    for pair in range(_PAIRS):
        ends[pair], start = start, start + ends[pair]
    for word in range((sorter.size >> 6) + 1):
        bits = sorter.valleys.bits[word]
        while bits:
            position = word * WORD + trailing_zeros(bits)
            pair = _pair_at(sorter, position)
            place = ends[pair]
            sorter.items[place], ends[pair] = _by_text(sorter, position, 2), place + 1
            prefetch(sorter.items, place + 8)
            bits &= bits - 1
    return sorter.count


@kernel
def _sort_further(shared: _Sorter, reach: int) -> int:
    """One round: by bytes if `reach` is 0, and else by the rank of the valley so many further on.

    Returns whether ties remain. If not, the items shrink to their positions.
    """
    sorter = local_copy(shared)
    start = pair = 0
    while start < sorter.count:
        if reach:
            start, stop = _next_tie(sorter, start)
            _load_ranks(sorter, start, stop, reach)
        else:
            stop, pair = sorter.pair_ends[pair], pair + 1
        _sort_range(sorter, start, stop, _BY_RANKS if reach else 2)
        if reach:
            _note_ranks(sorter, start, stop)
        start = stop
    if _next_tie(sorter, 0)[0] == sorter.count:
        for index in range(sorter.count):
            view(sorter.items, "uint32")[index] = sorter.items[index] & POSITION
        return False
    if not reach:
        _note_ranks(sorter, 0, sorter.count)
    return True


@inline
def _sort_range(sorter: _Sorter, first: int, last: int, first_depth: int) -> None:
    _push(sorter.unsorted, first, last, first_depth)
    while sorter.unsorted.height:
        while sorter.unsorted.height and sorter.ties.height < _TIES_AT_ONCE:
            start, stop, depth = _pop(sorter.unsorted)
            if stop - start <= FEW:
                _sort_few(sorter, start, stop, depth)
            else:
                _split(sorter, start, stop, depth)
        ties = sorter.ties.entries
        for at in range(0, 3 * sorter.ties.height, 3):
            _look_deeper(sorter, ties[at], ties[at + 1], ties[at + 2] + _KEY_BYTES)
        sorter.ties.height = 0


@inline
def _sort_few(sorter: _Sorter, start: int, stop: int, depth: int) -> None:
    ties = sort_few(sorter.items + start, stop - start, sorter.scratch, sorter.text + depth + 8)
    while ties:
        first = trailing_zeros(ties)
        length = trailing_zeros(~(ties >> first)) + 1
        _push(sorter.ties, start + first, start + first + length, depth)
        ties &= -1 << first + length


@inline
def _split(sorter: _Sorter, start: int, stop: int, depth: int) -> None:
    sorter.random = sorter.random * SCRAMBLE + 1
    pivot = middle_key(sorter.items, start, stop, sorter.random)
    edge = partition(sorter.items, start, stop, pivot | POSITION)
    if edge == stop:  # the pivot is the largest key, and perhaps a common one
        edge = partition(sorter.items, start, stop, pivot)  # no valley is at position 0
        _push(sorter.ties, edge, stop, depth)
    else:
        _push(sorter.unsorted, edge, stop, depth)
    _push(sorter.unsorted, start, edge, depth)


@inline
def _push(ranges: _Ranges, start: int, stop: int, depth: int) -> None:
    entry = ranges.entries + 3 * ranges.height
    entry[0], entry[1], entry[2] = start, stop, depth
    ranges.height += stop - start > 1


@inline
def _pop(ranges: _Ranges) -> tuple[int, int, int]:
    ranges.height -= 1
    entry = ranges.entries + 3 * ranges.height
    return entry[0], entry[1], entry[2]


@inline
def _look_deeper(sorter: _Sorter, start: int, stop: int, depth: int) -> None:
    """For items that agree to this depth: give them their next keys, or leave them tied."""
    if unlikely(depth > 2 * _FIRST_REACH):
        sorter.patience -= stop - start
        if depth >= _BY_RANKS or (sorter.patience < 0 and _share_enough(sorter, start, depth)):
            for index in range(start, stop - 1):
                sorter.is_tied[index] = 1
            return
    if depth > _SKIP_FROM:
        depth += _shared_bytes(sorter, start, stop, depth)
    for index in range(start, stop):
        prefetch(sorter.text + depth, sorter.items[min(index + _AHEAD, stop - 1)] & POSITION)
        sorter.items[index] = _by_text(sorter, sorter.items[index] & POSITION, depth)
    _push(sorter.unsorted, start, stop, depth)


@inline
def _shared_bytes(sorter: _Sorter, start: int, stop: int, depth: int) -> int:
    first = load(_beyond(sorter, sorter.items[start] & POSITION, depth), 0, _SKIP)
    unequal, index = 1 << _SKIP, start + 1
    while (index < stop) & (unequal & 1 == 0):
        other = load(_beyond(sorter, sorter.items[index] & POSITION, depth), 0, _SKIP)
        unequal, index = unequal | mask_bits(first != other), index + 1
    return trailing_zeros(unequal)


@inline
def _share_enough(sorter: _Sorter, index: int, depth: int) -> bool:
    """Whether the last of their shared bytes is a valley depends on what follows, so one more."""
    position = sorter.items[index] & POSITION
    until_end = valleys_before(sorter.valleys, min(position + depth, sorter.size))
    return until_end - valleys_before(sorter.valleys, position + 1) > _FIRST_REACH


@inline
def _next_tie(sorter: _Sorter, start: int) -> tuple[int, int]:
    """An empty one at the end, if there is none."""
    while start < sorter.count:
        tied = mask_bits(load(sorter.is_tied, start, WORD) != 0)
        start += trailing_zeros(tied)
        if tied:
            stop = start + 1
            while sorter.is_tied[stop - 1]:
                stop += 1
            return start, stop
    return sorter.count, sorter.count


@inline
def _load_ranks(sorter: _Sorter, start: int, stop: int, reach: int) -> None:
    for index in range(start, stop):
        position = sorter.items[index] & POSITION
        rank = sorter.ranks[valleys_before(sorter.valleys, position) + reach]
        sorter.items[index], sorter.is_tied[index] = rank << POSITION_BITS | position, 0


@inline
def _note_ranks(sorter: _Sorter, start: int, stop: int) -> None:
    rank = start
    for index in range(start, stop):
        number = valleys_before(sorter.valleys, sorter.items[index] & POSITION)
        prefetch(sorter.ranks, number)
        sorter.ranks[number], rank = rank, select(sorter.is_tied[index], rank, index + 1)


@inline
def _pair_at(sorter: _Sorter, position: int) -> int:
    return shift_right(load_big_endian(sorter.text, position), 48)


@inline
def _by_text(sorter: _Sorter, position: int, depth: int) -> int:
    """The item whose key is the bytes from `depth` on. Items compare as signed."""
    ahead = load_big_endian(_beyond(sorter, position, depth), 0)
    return (ahead ^ -1 << 63) & ~POSITION | position


@inline
def _beyond(sorter: _Sorter, position: int, depth: int) -> U8s:
    """Past the end lie zeros. A valley holds a byte above zero, so no two tie for ever."""
    return sorter.text + min(position + depth, sorter.size)
