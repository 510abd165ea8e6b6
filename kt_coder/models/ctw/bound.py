"""The context trees that give `ctw` its best bound on a sequence.

Each of a byte's 255 decisions has its own tree, which branches on whole bytes. With n visits, a
leaf costs lg(n)/2 + 1 bits to learn, and a node shallower than the depth costs lg(n)/8 + 1 bits to
choose between stopping and splitting, or nothing if n is 1.

The bytes are taken in order of context, so only one context of each length is open at a time.
"""

import ctypes
from typing import Annotated, Any

import numpy as np

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, F64s, I64s, Pointer, Struct, U8s, struct

_DIGIT_BITS = 9  # a byte, or the mark that stands before the data
_START_MARK = 256
_DECISIONS = 256  # numbered by a 1 and then the byte's earlier bits
_SLICE = 1 << 18  # between chances for Ctrl-C


@struct
class _Tally(Struct):
    ones: int
    visits: int
    # Of the best trees under the children closed so far: their loss, and that with their cost.
    loss: float
    total: float


type _Tallies = Annotated[Any, Pointer(_Tally)]


@struct
class _Search(Struct):
    """Row `length` of each table is the open context of that length."""

    depth: int
    tallies: _Tallies
    met: U8s  # the decisions that have visits
    met_count: I64s
    log2: F64s
    # Summed over the roots.
    loss: float
    total: float


def best_trees(data: Buffer, depth: int) -> tuple[float, float]:
    """The trees' log loss with the best probability at each leaf, and their cost, in bits."""
    keys, symbols = _sorted_by_context(np.frombuffer(data, np.uint8), depth)
    size, entries = len(symbols), (depth + 1) * _DECISIONS
    search = _Search(
        depth=depth,
        tallies=bytearray(entries * ctypes.sizeof(_Tally)),
        met=bytearray(entries),
        met_count=np.zeros(depth + 1, np.int64),
        log2=np.log2(np.arange(size + 1, dtype=np.int32).clip(1)),
    )
    for start in range(0, size, _SLICE):
        _visit(search, keys, symbols, size, start, min(start + _SLICE, size))
    return search.loss, search.total - search.loss


def _sorted_by_context(symbols: Any, depth: int) -> tuple[Any, Any]:
    """The contexts in order, as numbers with the nearest byte highest, and the byte after each."""
    padded = np.concatenate([np.full(depth, _START_MARK, np.int16), symbols])
    keys = np.zeros(len(symbols), np.int64)
    for start in reversed(range(depth)):
        keys <<= _DIGIT_BITS
        keys |= padded[start : start + len(symbols)]
    order = np.argsort(keys)
    return keys[order], symbols[order]


@kernel
def _visit(search: _Search, keys: I64s, symbols: U8s, size: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        for place in range(8):
            tally = _open(search, search.depth, (_DECISIONS | symbols[index]) >> place + 1)
            tally.ones += symbols[index] >> place & 1
            tally.visits += 1
        change = keys[index] ^ keys[index + 1] if index + 1 < size else -1
        length = search.depth
        while change and length >= 0:
            _close(search, length)
            change >>= _DIGIT_BITS
            length -= 1


@inline
def _open(search: _Search, length: int, decision: int) -> _Tally:
    tally = search.tallies[length * _DECISIONS + decision]
    if not tally.visits:
        search.met[length * _DECISIONS + search.met_count[length]] = decision
        search.met_count[length] += 1
    return tally


@inline
def _close(search: _Search, length: int) -> None:
    """Choose to stop or split at each of a context's decisions, and pass the result up."""
    log2 = search.log2
    for entry in range(search.met_count[length]):
        decision = search.met[length * _DECISIONS + entry]
        tally = search.tallies[length * _DECISIONS + decision]
        ones, zeros, log_visits = tally.ones, tally.visits - tally.ones, log2[tally.visits]
        loss = ones * (log_visits - log2[ones]) + zeros * (log_visits - log2[zeros])
        total = loss + log_visits / 2 + 1
        if length < search.depth and tally.visits > 1:
            if tally.total < total:
                loss, total = tally.loss, tally.total
            total += log_visits / 8 + 1
        if length:
            parent = _open(search, length - 1, decision)
            parent.ones += ones
            parent.visits += tally.visits
            parent.loss += loss
            parent.total += total
        else:
            search.loss += loss
            search.total += total
        tally.ones, tally.visits, tally.loss, tally.total = 0, 0, 0.0, 0.0
    search.met_count[length] = 0
