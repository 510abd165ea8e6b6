"""One step of the mixer: a nibble, as four binary decisions down a tree of 15 nodes.

Node 1 is the root and node n has children 2n and 2n + 1. Lane n of a vector stands for node n,
so all 15 decisions are predicted at once and the four that happen are picked out afterwards.
"""

from array import array

from kt_coder.coder.range_coder import DECODE, WINDOW_BITS, RangeCoder, move_window, split
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, load
from kt_coder.native.memory import I16s
from kt_coder.native.scalars import select, unlikely

LANES = 16
NO_NIBBLE = 16

_MIN_RANGE = 1 << 32  # within a nibble; ample for probabilities of 15 bits


def _paths() -> array[int]:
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
    """`p_one` has room for two vectors; the second is never used."""
    node, p = 1, _for_coder(p_one[1])
    for place in range(3, -1, -1):
        # Loading both children before the bit is known takes the load off the decoder's chain.
        after_zero, after_one = _for_coder(p_one[2 * node]), _for_coder(p_one[2 * node + 1])
        bit = split(mode, coder, p, nibble >> place & 1)
        node = 2 * node + bit
        p = select(bit, after_one, after_zero) if mode == DECODE else _for_coder(p_one[node])
        if unlikely(coder.range < _MIN_RANGE):
            move_window(mode, coder)
    move_window(mode, coder)  # cheaper than a test that the CPU cannot predict
    return node - 16


@inline
def _for_coder(p: int) -> int:
    return p << WINDOW_BITS - 15


@inline
def nibble_probability(p_one: I16s, nibble: int) -> float:
    probability = 1.0
    for depth in range(4):
        child = (16 + nibble) >> depth
        p = p_one[child >> 1] / (1 << 15)
        probability *= p if child & 1 else 1 - p
    return probability
