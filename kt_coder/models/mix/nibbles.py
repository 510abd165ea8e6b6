"""One step of the mixer: a nibble, as four binary decisions down a tree of 15 nodes.

Node 1 is the root and node n has children 2n and 2n + 1. Lane n of a vector stands for node n,
so all 15 decisions are predicted at once and the four that happen are picked out afterwards.
"""

from array import array

from kt_coder.coder.range_coder import WINDOW_BITS, RangeCoder, code_bit
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, load
from kt_coder.native.memory import I16s

LANES = 16
NO_NIBBLE = 16


def _paths() -> "array[int]":
    paths = array("h", bytes(2 * LANES * (NO_NIBBLE + 1)))
    for nibble in range(16):
        for depth in range(4):
            child = (16 + nibble) >> (3 - depth)
            paths[nibble * LANES + (child >> 1)] = 0x7FFF if child & 1 else -0x7FFF
    return paths


PATHS = _paths()


@inline
def path_of(paths: I16s, nibble: int) -> Lanes:
    """Full lean towards `nibble` at the nodes on its path, and 0 elsewhere."""
    return load(paths, nibble * LANES, LANES)


@inline
def code_nibble(mode: int, coder: RangeCoder, p_one: I16s, nibble: int) -> int:
    node = _code_node(mode, coder, p_one, 1, nibble >> 3)
    node = _code_node(mode, coder, p_one, node, nibble >> 2 & 1)
    node = _code_node(mode, coder, p_one, node, nibble >> 1 & 1)
    return _code_node(mode, coder, p_one, node, nibble & 1) - 16


@inline
def _code_node(mode: int, coder: RangeCoder, p_one: I16s, node: int, bit: int) -> int:
    return 2 * node + code_bit(mode, coder, p_one[node] << (WINDOW_BITS - 15), bit)


@inline
def nibble_probability(p_one: I16s, nibble: int) -> float:
    probability = 1.0
    for depth in range(4):
        child = (16 + nibble) >> depth
        p = p_one[child >> 1] / (1 << 15)
        probability *= p if child & 1 else 1 - p
    return probability
