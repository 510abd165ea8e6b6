"""Context-tree weighting (Willems, Shtarkov and Tjalkens 1995), and its most probable tree."""

import itertools
import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kt_coder.errors import OptionError
from kt_coder.native.memory import Buffer
from kt_coder.theory.code_lengths import LN2, best_bits, kt_worst_regret_bits
from kt_coder.theory.tree_search.recursion import MAX_DEPTH
from kt_coder.theory.tree_search.search import search_trees
from kt_coder.theory.windows import as_data

type Context = tuple[int, ...]  # the latest symbol first


def tree_bits(symbols: ArrayLike, alphabet: int, depth: int) -> float:
    """The log loss of the `tree` model. The first `depth` symbols cost lg `alphabet` each."""
    data = as_data(symbols, alphabet)
    search = search_trees(data, np.size(symbols), alphabet, checked_depth(depth))
    return search.recursion.weighted_bits


def ctw_bits(bits: ArrayLike, depth: int) -> float:
    """The log loss of the original, binary form, with zeros before the start."""
    if np.ndim(bits) != 1 or not np.isin(bits, (0, 1)).all():
        raise ValueError("give a flat sequence of 0s and 1s")
    padded = np.concatenate([np.zeros(checked_depth(depth), np.uint8), np.asarray(bits, np.uint8)])
    return tree_bits(padded, 2, depth) - depth


def checked_depth(depth: int) -> int:
    if not hasattr(depth, "__index__") or not 0 <= depth <= MAX_DEPTH:
        raise OptionError(f"the depth is from 0 to {MAX_DEPTH}, not {depth!r}")
    return operator.index(depth)


@dataclass(frozen=True, eq=False)
class ProbableTree:
    """The most probable tree. Its arrays hold only the leaves that occur."""

    alphabet: int
    greatest_depth: int  # that was searched
    code_bits: float  # of all trees, weighted
    log2_posterior: float
    opening_bits: float  # for the symbols that are only context
    contexts: Any  # a row for each leaf: the latest symbol first, and -1 past its depth
    # For each pair of a leaf and a symbol that followed it.
    pair_leaves: Any
    pair_symbols: Any
    pair_counts: Any

    @property
    def depth(self) -> int:
        return self.contexts.shape[1]

    @property
    def posterior(self) -> float:
        return 2.0**self.log2_posterior

    @cached_property
    def leaf_count(self) -> int:
        """With those that never occur."""
        return 1 + (self.alphabet - 1) * sum(map(self._splits_at, range(self.depth)))

    def loss_bits(self) -> float:
        """With the best probabilities for each leaf in hindsight, and the opening free."""
        return best_bits(self.pair_counts, self.pair_leaves)

    def bound_bits(self) -> float:
        """The most by which the weighted code can exceed `loss_bits`."""
        alphabet, leaves = self.alphabet, self.leaf_count
        deepest = self.greatest_depth
        at_full_depth = alphabet * self._splits_at(deepest - 1) if deepest else 1
        stop_bits = -math.log1p(-(2.0 ** (1 - alphabet))) / LN2 if deepest else 0.0
        prior_bits = leaves - 1 + (leaves - at_full_depth) * stop_bits
        visits, repeats = np.unique_counts(np.bincount(self.pair_leaves, self.pair_counts))
        learning_bits = float(kt_worst_regret_bits(visits, alphabet) @ repeats)
        return self.opening_bits + prior_bits + learning_bits

    def leaves(self, most: int | None = None) -> dict[Context, dict[int, int]]:
        """Every leaf, or the `most` commonest, in order, with how often each symbol followed it."""
        visits = np.bincount(self.pair_leaves, self.pair_counts, len(self.contexts))
        kept = np.argsort(-visits, kind="stable")[:most]
        rows = zip(kept.tolist(), self.contexts[kept].tolist(), strict=True)
        contexts = {leaf: tuple(s for s in row if s >= 0) for leaf, row in rows}
        counts: dict[Context, dict[int, int]] = {context: {} for context in contexts.values()}
        pairs = np.stack([self.pair_leaves, self.pair_symbols, self.pair_counts], axis=1)
        for leaf, symbol, count in pairs[np.isin(self.pair_leaves, kept)].tolist():
            counts[contexts[leaf]][symbol] = count
        if len(kept) != most:
            inner = {context[:depth] for context in counts for depth in range(len(context))}
            children = (
                (*node, symbol) for node in sorted(inner) for symbol in range(self.alphabet)
            )
            unseen = (child for child in children if child not in inner and child not in counts)
            counts |= {leaf: {} for leaf in itertools.islice(unseen, most and most - len(kept))}
        return {leaf: counts[leaf] for leaf in sorted(counts)}

    def _splits_at(self, depth: int) -> int:
        if depth >= self.depth:
            return 0
        below = self.contexts[self.contexts[:, depth] >= 0, :depth]
        below = below[np.lexsort(below.T)] if depth else below
        return 1 + int((below[1:] != below[:-1]).any(axis=1).sum())


def probable_tree(data: Buffer, length: int, alphabet: int, depth: int) -> ProbableTree:
    search = search_trees(data, length, alphabet, depth)
    found = search.recursion
    return ProbableTree(
        alphabet,
        found.depth,
        found.weighted_bits,
        min(found.weighted_bits - found.best_bits, 0.0),
        min(found.depth, length) * math.log2(alphabet),
        *search.leaves_found(),
    )
