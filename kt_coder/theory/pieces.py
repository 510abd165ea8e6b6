"""Sources that change: partition-tree weighting from counts, and change points."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, F64s, I64s
from kt_coder.native.scalars import local_copy
from kt_coder.theory.code_lengths import best_bits
from kt_coder.theory.logarithms import kt_context_bits, kt_symbol_bits
from kt_coder.theory.windows import Windows, next_cell, start_at

_MOST_BLOCK_CELLS = 1 << 20
_FEWEST_STRETCHES, _MOST_STRETCHES = 8, 512
_SEARCH_WORK = 1 << 21  # cells, summed over every pair of candidates


def partition_bits(data: Buffer, length: int, alphabet: int) -> float:
    """The log loss of the `piecewise` model, up to 2**20 / `alphabet` symbols.

    Past that it leaves out the shortest pieces, which gives another code that sums to 1.
    """
    block = 1 << (max(length * alphabet - 1, 0) // _MOST_BLOCK_CELLS).bit_length()
    windows = Windows(data=data, alphabet=alphabet, order=0)
    counts = _counts_between(windows, np.append(np.arange(0, max(length, 1), block), length))
    weighted = _kt_rows(counts, alphabet)
    while len(counts) > 1:
        firsts = np.arange(0, len(counts), 2)
        counts, halves = np.add.reduceat(counts, firsts), np.add.reduceat(weighted, firsts)
        weighted = 1 - np.logaddexp2(-_kt_rows(counts, alphabet), -halves)
    return float(weighted[0])


class Pieces(NamedTuple):
    """A sequence cut into pieces, each from its own Markov chain."""

    order: int
    cuts: list[int]  # how many symbols come before each change
    counts: Any  # by piece, context and symbol
    # A two-part code: the cuts, the first `order` symbols, and then KT in each piece and context.
    code_bits: float
    uncut_bits: float  # the same code with no cut

    def loss_bits(self) -> float:
        """With the best chain for each piece in hindsight."""
        return best_bits(self.counts.reshape(-1, self.counts.shape[-1]))


def find_pieces(
    data: Buffer, length: int, alphabet: int, order: int, to_beat: float = math.inf
) -> Pieces:
    """The cuts with the shortest code on a grid, and then each moved to its likeliest place.

    The grid has up to 512 stretches, and fewer for a large chain. Two changes within one can pass
    unseen. The cuts stay on the grid if the code is then over `to_beat` bits.
    """
    windows, start = Windows(data=data, alphabet=alphabet, order=order), min(order, length)
    stretches = math.isqrt(2 * min(_SEARCH_WORK, 64 * length) // alphabet ** (order + 1))
    stretches = min(max(stretches, _FEWEST_STRETCHES), _MOST_STRETCHES)
    grid = start + np.arange(stretches + 1) * (length - start) // stretches
    found = _best_cuts(windows, grid)
    for _ in range(2):  # a change in mid-stretch can first show as a cut on either side
        if found.cuts and found.code_bits < to_beat:
            moved = _moved_cuts(windows, found, grid, length // stretches + 1)
            found = _best_cuts(windows, np.unique([start, *found.cuts, *moved, length]))
    return found


def _best_cuts(windows: Windows, edges: Any) -> Pieces:
    """Dynamic programming, over the candidates between the first edge and the last."""
    alphabet, length = windows.alphabet, int(edges[-1])
    before = np.cumulative_sum(_counts_between(windows, edges), axis=0, include_initial=True)
    cut_bits = math.log2(max(length, 1)) + 1  # its place, and a bit to say that it is not the end
    shortest, previous = np.zeros(len(edges)), [0]
    for stop in range(1, len(edges)):
        lengths = shortest[:stop] + _kt_rows(before[stop] - before[:stop], alphabet) + cut_bits
        previous.append(int(lengths.argmin()))
        shortest[stop] = lengths.min()
    chosen = [len(edges) - 1]
    while chosen[0]:
        chosen.insert(0, previous[chosen[0]])
    counts = np.diff(before[chosen], axis=0).reshape(len(chosen) - 1, -1, alphabet)
    fixed_bits = edges[0] * math.log2(alphabet) + 1 - cut_bits
    code_bits, uncut_bits = float(fixed_bits + shortest[-1]), float(fixed_bits + lengths[0])
    return Pieces(windows.order, edges[chosen[1:-1]].tolist(), counts, code_bits, uncut_bits)


def _moved_cuts(windows: Windows, found: Pieces, grid: Any, reach: int) -> list[int]:
    weights = found.counts + 0.5
    logs = np.log2(weights / weights.sum(axis=2, keepdims=True))
    return [
        _likeliest_cut(windows, left - right, max(cut - reach, grid[0]), min(cut + reach, grid[-1]))
        for cut, (left, right) in zip(found.cuts, itertools.pairwise(logs), strict=True)
    ]


@kernel
def _likeliest_cut(shared: Windows, gains: F64s, start: int, stop: int) -> int:
    """`gains` is what each cell saves by being in the earlier piece."""
    windows, cut, gain, most = local_copy(shared), start, 0.0, 0.0
    start_at(windows, start)
    for index in range(start, stop):
        gain += gains[next_cell(windows, index)]
        if gain > most:
            cut, most = index + 1, gain
    return cut


def chain_counts(data: Buffer, length: int, alphabet: int, order: int) -> Any:
    """By context and symbol. The first `order` symbols are only context."""
    windows = Windows(data=data, alphabet=alphabet, order=order)
    return _counts_between(windows, np.array([order, length])).reshape(-1, alphabet)


def _counts_between(windows: Windows, edges: Any) -> Any:
    """A row of cells for each stretch."""
    counts = np.zeros((len(edges) - 1, windows.alphabet ** (windows.order + 1)), np.int64)
    if edges[-1] > edges[0]:
        _count(windows, edges.astype(np.int64), counts, *counts.shape)
    return counts


@kernel
def _count(shared: Windows, edges: I64s, counts: I64s, rows: int, cells: int) -> None:
    windows = local_copy(shared)
    start_at(windows, edges[0])
    for row in range(rows):
        for index in range(edges[row], edges[row + 1]):
            counts[row * cells + next_cell(windows, index)] += 1


def _kt_rows(counts: Any, alphabet: int) -> Any:
    """For each row of cells, the log loss of one KT estimator for each context."""
    lengths = np.zeros(len(counts))
    _add_kt_lengths(counts, len(counts), counts.shape[1] // alphabet, alphabet, lengths)
    return lengths


@kernel
def _add_kt_lengths(counts: I64s, rows: int, contexts: int, alphabet: int, lengths: F64s) -> None:
    for context in range(rows * contexts):
        visits, saved = 0, 0.0
        for cell in range(context * alphabet, (context + 1) * alphabet):
            visits += counts[cell]
            saved += kt_symbol_bits(counts[cell])
        if visits:
            lengths[context // contexts] += kt_context_bits(visits, alphabet) - saved
