"""Visit only the contexts that occur, depth first, sorting each one's positions by child."""

import ctypes
from typing import Annotated, Any

lazy import numpy as np

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I64s, Pointer, Struct, U8s, U32s, struct, zeros
from kt_coder.theory.tree_search.recursion import (
    Below,
    Recursion,
    begin,
    close,
    context_bits,
    symbol_bits,
)
from kt_coder.theory.windows import as_array, symbol_at

_WORK = 1 << 22  # positions, between chances for Ctrl-C


@struct
class _Context(Struct):
    """One on the path from the root."""

    start: int  # of its positions
    stop: int
    cursor: int  # at its next child's
    first_leaf: int
    own: float  # KT's length
    below: Below


type _Contexts = Annotated[Any, Pointer(_Context)]


@struct
class SortingSearch(Struct):
    recursion: Recursion
    data: U8s
    count: int  # of the symbols that have a whole context
    positions: U32s  # theirs
    spare: U32s
    tally: U32s  # for each symbol; all zero between uses
    met: U32s  # the symbols that it has counted
    path: _Contexts
    open_count: int  # of contexts on the path
    leaves: I64s  # of the most probable tree: where its positions start, above its depth
    leaf_count: int

    @classmethod
    def of(cls, data: Buffer, recursion: Recursion) -> SortingSearch:
        count = max(recursion.length - recursion.depth, 0)
        return cls(
            recursion=recursion,
            data=data,
            count=count,
            positions=zeros(4 * count),
            spare=zeros(4 * count),
            tally=zeros(4 * recursion.alphabet),
            met=zeros(4 * recursion.alphabet + 4),
            path=zeros((recursion.depth + 1) * ctypes.sizeof(_Context)),
            leaves=zeros(8 * count + 8),
        )

    def advance(self) -> int:
        return advance(self)

    def leaves_found(self) -> tuple[Any, Any, Any, Any]:
        """As `ProbableTree` holds them."""
        alphabet = self.recursion.alphabet
        symbols, positions = as_array(self.data, alphabet), np.frombuffer(self.positions, np.uint32)
        starts, depths = np.divmod(np.frombuffer(self.leaves, np.int64, self.leaf_count), 256)
        contexts = np.full((len(starts), depths.max()), -1, np.int32)
        for back in range(depths.max()):
            contexts[depths > back, back] = symbols[positions[starts[depths > back]] - back - 1]
        keys = np.repeat(np.arange(len(starts)) * alphabet, np.diff(starts, append=self.count))
        keys += symbols[positions]
        pairs, counts = np.unique_counts(keys)
        return contexts, *np.divmod(pairs, alphabet), counts


@kernel
def advance(search: SortingSearch) -> int:
    """Do some more. Returns whether all is done."""
    start, stop, work = 0, search.count, 0
    if not search.open_count:
        begin(search.recursion)
        for index in range(search.count):
            search.positions[index] = search.recursion.depth + index
    while work < _WORK:
        if search.open_count:
            parent = search.path[search.open_count - 1]
            start, stop = parent.cursor, _end_of_child(search, parent)
            parent.cursor = stop
        _enter(search, start, stop)
        work += stop - start
        while search.path[search.open_count - 1].cursor == search.path[search.open_count - 1].stop:
            _leave(search)
            if not search.open_count:
                return True
    return False


@inline
def _symbol(search: SortingSearch, index: int, back: int) -> int:
    return symbol_at(search.data, search.recursion.alphabet, search.positions[index] - back)


@inline
def _end_of_child(search: SortingSearch, parent: _Context) -> int:
    back, stop = search.open_count, parent.cursor
    child = _symbol(search, stop, back)
    while stop < parent.stop and _symbol(search, stop, back) == child:
        stop += 1
    return stop


@inline
def _count(search: SortingSearch, start: int, stop: int, back: int) -> int:
    """Tally the symbols `back` places before those positions. Returns how many kinds it met."""
    tally, met, kinds = search.tally, search.met, 0
    for index in range(start, stop):
        met[kinds] = symbol = _symbol(search, index, back)
        kinds += tally[symbol] == 0
        tally[symbol] += 1
    return kinds


@inline
def _enter(search: SortingSearch, start: int, stop: int) -> None:
    depth, context = search.open_count, search.path[search.open_count]
    search.open_count += 1
    context.own = context_bits(search.recursion, stop - start)
    for kind in range(_count(search, start, stop, 0)):
        context.own -= symbol_bits(search.recursion, search.tally[search.met[kind]])
        search.tally[search.met[kind]] = 0
    context.start, context.stop, context.first_leaf = start, stop, search.leaf_count
    below = context.below
    below.children, below.weighted, below.best, below.splits = 0, 0.0, 0.0, 0
    context.cursor = stop
    if depth < search.recursion.depth and stop - start > 1:
        context.cursor = start
        _sort(search, start, stop, depth + 1)


@inline
def _sort(search: SortingSearch, start: int, stop: int, back: int) -> None:
    tally, met, positions, spare = search.tally, search.met, search.positions, search.spare
    kinds, place = _count(search, start, stop, back), start
    for kind in range(kinds):
        tally[met[kind]], place = place, place + tally[met[kind]]
    for index in range(start, stop):
        child = _symbol(search, index, back)
        spare[tally[child]] = positions[index]
        tally[child] += 1
    for index in range(start, stop):
        positions[index] = spare[index]
    for kind in range(kinds):
        tally[met[kind]] = 0


@inline
def _leave(search: SortingSearch) -> None:
    depth = search.open_count = search.open_count - 1
    context = search.path[depth]
    close(search.recursion, depth, context.own, context.below, search.path[max(depth - 1, 0)].below)
    if not context.below.splits:
        search.leaves[context.first_leaf] = context.start << 8 | depth
        search.leaf_count = context.first_leaf + 1
