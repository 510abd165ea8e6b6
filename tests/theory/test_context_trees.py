"""The search for trees, against a list of every tree."""

import itertools
import math
import random
from collections import Counter

import pytest

from kt_coder.theory.code_lengths import best_bits, kt_bits
from kt_coder.theory.context_trees import probable_tree
from kt_coder.theory.tree_search import search


def every_tree(alphabet, depth, context=()):
    yield [context]
    if len(context) < depth:
        children = [list(every_tree(alphabet, depth, (*context, s))) for s in range(alphabet)]
        for choice in itertools.product(*children):
            yield [leaf for leaves in choice for leaf in leaves]


def counts_at(leaf, symbols, depth):
    before = (tuple(symbols[t - len(leaf) : t][::-1]) for t in range(depth, len(symbols)))
    return Counter(s for s, context in zip(symbols[depth:], before, strict=True) if context == leaf)


def joint_bits(leaves, symbols, alphabet, depth):
    stop = 1 - 2 ** (1 - alphabet)
    prior = (1 - stop) ** ((len(leaves) - 1) / (alphabet - 1))
    prior *= stop ** sum(len(leaf) < depth for leaf in leaves)
    rows = (list(counts_at(leaf, symbols, depth).values()) for leaf in leaves)
    return sum(kt_bits(row, alphabet) for row in rows if row) - math.log2(prior)


@pytest.mark.parametrize("by_table", [False, True])
@pytest.mark.parametrize("alphabet, depth", [(2, 0), (2, 3), (3, 2), (4, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_against_every_tree(alphabet, depth, seed, by_table, monkeypatch):
    monkeypatch.setattr(search, "_MOST_CELLS", 1 << 20 if by_table else 0)
    rng, symbols = random.Random(seed), [0, 1, 1]
    while len(symbols) < 10 + 60 * seed:
        follows = (symbols[-1] + (symbols[-2] if symbols[-1] else 1)) % (alphabet - seed % 2)
        symbols.append(follows if rng.random() < 0.9 else rng.randrange(2))
    joint = {
        tuple(leaves): joint_bits(leaves, symbols, alphabet, depth)
        for leaves in every_tree(alphabet, depth)
    }
    total = math.fsum(2**-bits for bits in joint.values())
    found = probable_tree(bytes(symbols), len(symbols), alphabet, depth)
    leaves = found.leaves()
    assert found.code_bits == pytest.approx(depth * math.log2(alphabet) - math.log2(total))
    assert joint[tuple(leaves)] == pytest.approx(min(joint.values()))
    assert found.posterior == pytest.approx(2 ** -min(joint.values()) / total)
    assert leaves == {leaf: counts_at(leaf, symbols, depth) for leaf in leaves}
    assert (found.leaf_count, found.depth) == (len(leaves), max(map(len, leaves)))
    visits = sorted((sum(counts.values()) for counts in leaves.values()), reverse=True)
    for most in range(1, len(leaves) + 2):
        commonest = found.leaves(most)
        assert commonest == {leaf: leaves[leaf] for leaf in commonest}
        assert sorted((sum(c.values()) for c in commonest.values()), reverse=True) == visits[:most]
    rows = [list(counts.values()) for counts in leaves.values() if counts]
    assert found.loss_bits() == pytest.approx(sum(map(best_bits, rows)))
