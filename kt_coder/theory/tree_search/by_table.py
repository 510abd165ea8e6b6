"""Count every window once in a table, and add those counts up from the longest contexts.

Contexts are numbered level by level from the root, and within a level as `windows` numbers them.
"""

import ctypes
from typing import Any

lazy import numpy as np

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, Struct, U32s, struct, zeros
from kt_coder.native.scalars import local_copy
from kt_coder.theory.tree_search.recursion import (
    Below,
    Belows,
    Recursion,
    begin,
    close,
    context_bits,
    symbol_bits,
)
from kt_coder.theory.windows import Windows, next_cell, start_at

_SLICE = 1 << 22  # windows, between chances for Ctrl-C


@struct
class TableSearch(Struct):
    """For more symbols than the depth."""

    recursion: Recursion
    windows: Windows
    counted: int  # where the next window ends
    inner: int  # contexts above the last level
    counts: U32s  # a row for each context
    belows: Belows  # for each inner one, and a blank

    @classmethod
    def of(cls, data: Buffer, recursion: Recursion) -> TableSearch:
        alphabet, depth = recursion.alphabet, recursion.depth
        inner = sum(alphabet**each for each in range(depth))
        return cls(
            recursion=recursion,
            windows=Windows(data=data, alphabet=alphabet, order=depth),
            counted=depth,
            inner=inner,
            counts=zeros(4 * alphabet * (inner + alphabet**depth)),
            belows=zeros(ctypes.sizeof(Below) * (inner + 1)),
        )

    def advance(self) -> int:
        return advance(self)

    def leaves_found(self) -> tuple[Any, Any, Any, Any]:
        """As `ProbableTree` holds them."""
        alphabet, deepest = self.recursion.alphabet, self.recursion.depth
        counts = np.frombuffer(self.counts, np.uint32).reshape(-1, alphabet)
        splits = np.frombuffer(self.belows, np.dtype(Below))["splits"] > 0
        places, first, found = np.zeros(1, np.int64), 0, []
        for depth in range(deepest + 1):
            places = places[counts[first + places].any(axis=1)]
            is_inner = splits[np.minimum(first + places, self.inner)]
            digits = places[~is_inner, None] // alphabet ** np.arange(deepest) % alphabet
            digits[:, depth:] = -1
            found.append((digits.astype(np.int32), first + places[~is_inner]))
            places = (places[is_inner, None] + alphabet**depth * np.arange(alphabet)).ravel()
            first += alphabet**depth
        contexts, numbers = map(np.concatenate, zip(*found, strict=True))
        contexts = contexts[:, : (contexts >= 0).sum(axis=1).max()]
        leaves, symbols = np.nonzero(counts[numbers])
        return contexts, leaves, symbols, counts[numbers[leaves], symbols].astype(np.int64)


@kernel
def advance(search: TableSearch) -> int:
    """Do some more. Returns whether all is done."""
    start, length = search.counted, search.recursion.length
    search.counted = min(start + _SLICE, length)
    windows = local_copy(search.windows)
    cells = search.counts + search.inner * windows.alphabet
    start_at(windows, start)
    for index in range(start, search.counted):
        cells[next_cell(windows, index)] += 1
    if search.counted == length:
        _add_up(search, windows.contexts)
    return search.counted == length


@inline
def _add_up(search: TableSearch, contexts: int) -> None:
    """`contexts` are those of the last level."""
    recursion, alphabet = search.recursion, search.windows.alphabet
    begin(recursion)
    first = search.inner
    for depth in range(recursion.depth, 0, -1):
        parents = contexts // alphabet
        for oldest in range(alphabet):
            for parent in range(parents):
                context = first + oldest * parents + parent
                _close(search, depth, context, first - parents + parent)
        first, contexts = first - parents, parents
    _close(search, 0, 0, 0)


@inline
def _close(search: TableSearch, depth: int, context: int, parent: int) -> None:
    alphabet, visits, own = search.windows.alphabet, 0, 0.0
    row, above = search.counts + context * alphabet, search.counts + parent * alphabet
    for symbol in range(alphabet):
        visits += row[symbol]
    if visits:
        for symbol in range(alphabet):
            own -= symbol_bits(search.recursion, row[symbol])
            above[symbol] += row[symbol] if depth else 0
        own += context_bits(search.recursion, visits)
        below = search.belows[min(context, search.inner)]
        close(search.recursion, depth, own, below, search.belows[parent])
