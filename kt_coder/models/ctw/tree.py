"""Exact counts and weights for every context of up to `depth` bytes, without a hash table.

A byte is 8 decisions, high bit first. Each context keeps a Patricia trie of the bytes that have
followed it. A node is a run of decisions that have always gone one way, and so share one count
and one weight, and then either a fork or the byte's end. A node at the byte's end links to the
context one byte longer. Until that context recurs, the link is just its position in the data.

At most half as many contexts of each length recur as there are bytes, and all the tries together
have at most one fork for each byte. So `most_nodes` holds for any data, and nothing is evicted.
"""

import ctypes
from typing import Annotated, Any

from kt_coder.errors import LimitError
from kt_coder.native.kernel import inline
from kt_coder.native.memory import I32s, Pointer, Struct, U8s, struct, zeros
from kt_coder.native.scalars import prefetch, select

MAX_SIZE = 1 << 27  # up to here, rounding weights to 32 bits fits in the bound's slack

# A node's 32-bit fields. A lean is the weight of the context's own estimate, less 1/2.
COUNT, SHAPE, LINK, RUN_LEAN, FORK_LEAN = range(5)
NODE_WORDS = 5
NODE_BYTES = 4 * NODE_WORDS
_FORK_SHIFT = 8  # a shape is a byte that follows the run, below the mask of the fork's bit
_LEAN_ONE = 2.0**32
_SWITCH_PERIOD = 4  # after n visits a lean shrinks by 1 / (4 (n + 1)), as bound.py assumes


@struct
class Cursor(Struct):
    """One context's place within the current byte."""

    root: int
    node: int
    run_lean: int  # what the node's run has learnt from this byte
    # From the last prediction: the context's own P(1), its weight, and the mixture's P(1).
    own: float
    weight: float
    mixed: float


type Cursors = Annotated[Any, Pointer(Cursor)]


@struct
class Tree(Struct):
    depth: int
    nodes: I32s
    last: int  # the newest node; node 0 is the empty context's root
    cursors: Cursors  # by context length
    known: int  # how many contexts, from the shortest, came before this byte
    active: int  # how many of those have met the current decision


def most_nodes(size: int, depth: int) -> int:
    return 1 + depth * (size // 2) + 2 * size


def new_tree(size: int, depth: int) -> Tree:
    if size > MAX_SIZE:
        raise LimitError(f"ctw takes at most {MAX_SIZE >> 20} MiB as one block or sequence")
    cursors = zeros((depth + 1) * ctypes.sizeof(Cursor))
    return Tree(depth=depth, nodes=zeros(most_nodes(size, depth) * NODE_BYTES), cursors=cursors)


@inline
def p_one(tree: Tree, mask: int) -> float:
    """P(1) for the bit under `mask`: each context's KT estimate, mixed with the longer ones'."""
    mixed = 0.5
    for length in range(tree.active - 1, -1, -1):
        cursor = tree.cursors[length]
        node = _node(tree, cursor.node)
        forks = _forks(node, mask)
        ones_side = _node(tree, select(forks, node[LINK] + 1, cursor.node))
        ones = select(node[SHAPE] & (mask | mask << _FORK_SHIFT), ones_side[COUNT], 0)
        own = (ones + 0.5) / (node[COUNT] + 1)
        weight = 1.0 if length == tree.depth else 0.5 + node[RUN_LEAN + forks] / _LEAN_ONE
        mixed = weight * own + (1 - weight) * mixed
        cursor.own, cursor.weight, cursor.mixed = own, weight, mixed
    return mixed


@inline
def learn_bit(tree: Tree, mask: int, bit: int) -> None:
    """Learn the bit that followed `p_one`."""
    zero = 1.0 - bit  # P(1) - zero is the bit's probability, up to a sign that cancels
    for length in range(tree.active):
        cursor = tree.cursors[length]
        node = _node(tree, cursor.node)
        posterior = cursor.weight * (cursor.own - zero) / (cursor.mixed - zero)
        drift = 1 / (_SWITCH_PERIOD * (node[COUNT] + 2))
        lean = int((posterior - 0.5) * (1 - drift) * _LEAN_ONE)
        if not _forks(node, mask):
            if _follows_run(node, mask, bit):
                cursor.run_lean = lean
                continue
            _split(tree, node, mask, bit)
            tree.active = min(tree.active, length)
        node[COUNT] += 1
        node[RUN_LEAN], node[FORK_LEAN] = cursor.run_lean, lean
        cursor.node = node[LINK] + bit
        prefetch(tree.nodes, (_node(tree, cursor.node)[LINK] + 1) * NODE_WORDS)


@inline
def end_byte(tree: Tree, data: U8s, index: int) -> None:
    """Count `data[index]`, whose bits have been learnt, and move to the contexts that end in it."""
    for length in range(max(tree.known, 1) - 1, -1, -1):
        cursor = tree.cursors[length]
        leaf = _node(tree, cursor.node)
        if length >= tree.active:
            _plant(leaf, data, index)
            continue
        leaf[COUNT] += 1
        leaf[RUN_LEAN] = cursor.run_lean
        if length < tree.depth:
            if leaf[COUNT] == 2:
                tree.last += 1
                _plant(_node(tree, tree.last), data, leaf[LINK])
                leaf[LINK] = tree.last
            tree.cursors[length + 1].root = leaf[LINK]
    tree.known = min(tree.active, tree.depth) + 1
    rewind(tree)


@inline
def rewind(tree: Tree) -> None:
    """Go to the byte's first decision."""
    tree.active = tree.known
    for length in range(tree.known):
        tree.cursors[length].node = tree.cursors[length].root


@inline
def pass_bit(tree: Tree, mask: int, bit: int) -> None:
    """Go to the decision after `bit` without learning it."""
    for length in range(tree.active):
        cursor = tree.cursors[length]
        node = _node(tree, cursor.node)
        if _forks(node, mask):
            cursor.node = node[LINK] + bit
        elif not _follows_run(node, mask, bit):
            tree.active = min(tree.active, length)


@inline
def _split(tree: Tree, node: I32s, mask: int, bit: int) -> None:
    """Fork a run where `bit` leaves it. That side stays blank until the byte's end."""
    rest = _node(tree, tree.last + 2 - bit)
    for field in range(NODE_WORDS):
        rest[field] = node[field]
    node[SHAPE] = node[SHAPE] & 0xFF | mask << _FORK_SHIFT
    node[LINK] = tree.last + 1
    tree.last += 2


@inline
def _plant(blank: I32s, data: U8s, index: int) -> None:
    """Make a blank node the record of the one byte `data[index]`."""
    blank[COUNT], blank[SHAPE], blank[LINK] = 1, data[index], index + 1


@inline
def _node(tree: Tree, number: int) -> I32s:
    return tree.nodes + number * NODE_WORDS


@inline
def _forks(node: I32s, mask: int) -> int:
    return int(node[SHAPE] >> _FORK_SHIFT == mask)


@inline
def _follows_run(node: I32s, mask: int, bit: int) -> bool:
    return node[SHAPE] & mask == mask * bit
