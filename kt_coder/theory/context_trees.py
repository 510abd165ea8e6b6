"""Context-tree weighting (Willems, Shtarkov and Tjalkens 1995): its length and its bound.

Both fold a tree of counts from the longest contexts to the empty one. At each node, weighting
mixes stopping with splitting, and the bound takes the cheaper of the two.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kt_coder.native.memory import Buffer
from kt_coder.theory.code_lengths import LN2, Reals, best_coin_nats, kt_regrets_nats

_DIGIT_BITS = 9  # a byte, or the mark that stands before the data
_START_MARK = 256
_KEY_BITS = 63


def ctw_bits(bits: ArrayLike, depth: int) -> float:
    """The log loss of the original, binary method, with zeros before the start."""
    if not 0 <= depth <= _KEY_BITS:
        raise ValueError(f"the depth is from 0 to {_KEY_BITS}, not {depth}")
    ones = np.asarray(bits, np.int64)
    if not ones.size:
        return 0.0
    keys = _context_keys(ones, depth, 1, 0)
    order = np.argsort(keys)
    ones, visits = ones[order], np.ones_like(ones)
    weighted: Reals = None
    for starts in _levels(keys[order], np.zeros_like(ones), depth, 1):
        ones, visits = np.add.reduceat(ones, starts), np.add.reduceat(visits, starts)
        own = (best_coin_nats(ones, visits) + kt_regrets_nats(ones, visits)) / LN2
        if weighted is None:
            weighted = own
        else:
            weighted = 1 - np.logaddexp2(-own, -np.add.reduceat(weighted, starts))
    return float(weighted[0])


def best_byte_trees(data: Buffer, depth: int) -> tuple[float, float]:
    """The log loss and the cost, in bits, of the trees that give the `ctw` model its best bound.

    Each of a byte's 255 decisions has a tree that branches on whole bytes. A leaf with n visits
    costs lg(n)/2 + 1. Any node shallower than `depth` with n > 1 costs a further lg(n)/8 + 1.
    """
    symbols = np.frombuffer(data, np.uint8)
    if not symbols.size:
        return 0.0, 0.0
    keys = _context_keys(symbols, depth, _DIGIT_BITS, _START_MARK)
    keys, symbols, visits = _distinct_pairs(keys, symbols)
    loss = cost = 0.0
    for place in range(8):
        decisions = symbols >> place >> 1
        order = np.argsort(decisions, kind="stable")
        levels = _levels(keys[order], decisions[order], depth, _DIGIT_BITS)
        losses, totals = _prune(levels, (visits * (symbols >> place & 1))[order], visits[order])
        loss += losses.sum()
        cost += (totals - losses).sum()
    return float(loss), float(cost)


def _prune(levels: Iterator[Any], ones: Any, visits: Any) -> tuple[Reals, Reals]:
    """For each root, the loss of its best tree, and that loss with the tree's cost added."""
    loss: Reals = None
    total: Reals = None
    for starts in levels:
        ones, visits = np.add.reduceat(ones, starts), np.add.reduceat(visits, starts)
        log_visits = np.log2(visits)
        leaf_loss = best_coin_nats(ones, visits) / LN2
        leaf_total = leaf_loss + log_visits / 2 + 1
        if total is None:
            loss, total = leaf_loss, leaf_total
            continue
        loss, total = np.add.reduceat(loss, starts), np.add.reduceat(total, starts)
        loss = np.where(total < leaf_total, loss, leaf_loss)
        total = np.minimum(total, leaf_total) + log_visits / 8 + (visits > 1)
    return loss, total


def _context_keys(symbols: Any, depth: int, digit_bits: int, padding: int) -> Any:
    """The `depth` symbols before each one as the digits of a number, the nearest highest."""
    padded = np.concatenate([np.full(depth, padding, np.int16), symbols])
    keys = np.zeros(len(symbols), np.int64)
    for start in reversed(range(depth)):
        keys <<= digit_bits
        keys |= padded[start : start + len(symbols)]
    return keys


def _distinct_pairs(keys: Any, symbols: Any) -> tuple[Any, Any, Any]:
    """Each context and byte that occur together, in order of context, and how often they do."""
    contexts, ranks = np.unique(keys, return_inverse=True)
    pairs, counts = np.unique(ranks << 8 | symbols, return_counts=True)
    return contexts[pairs >> 8], pairs.astype(np.uint8), counts


def _levels(keys: Any, trees: Any, depth: int, digit_bits: int) -> Iterator[Any]:
    """From the deepest level up, where each node starts among the nodes of the level below.

    The rows are sorted by tree, then by key.
    """
    for _ in range(depth + 1):
        changes = (keys[1:] != keys[:-1]) | (trees[1:] != trees[:-1])
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        yield starts
        keys, trees = keys[starts] >> digit_bits, trees[starts]
