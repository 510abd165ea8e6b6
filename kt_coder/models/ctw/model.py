"""The `ctw` model: context-tree weighting (Willems, Shtarkov and Tjalkens 1995) over bytes.

Each weight also drifts back towards 1/2, ever more slowly, as in context-tree switching (Veness,
Ng, Hutter and Bowling 2012). That lets a context change its mind, and keeps a proven bound.
"""

from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.base import BYTES, Guarantee, Model, Option, Predictor
from kt_coder.models.ctw.tree import (
    NODE_BYTES,
    Tree,
    end_byte,
    learn_bit,
    most_nodes,
    new_tree,
    p_one,
    pass_bit,
    rewind,
)
from kt_coder.models.stepwise import Learner, Stepwise
from kt_coder.native.kernel import kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, U8s
from kt_coder.native.scalars import local_copy, write_back
lazy from kt_coder.models.ctw.bound import best_trees

_DEFAULT_DEPTH = 6


@kernel_for(MODES)
def _code(mode: int, shared: RangeCoder, state: Tree, data: U8s, start: int, stop: int) -> None:
    coder, tree = local_copy(shared), local_copy(state)
    for index in range(start, stop):
        for place in range(7, -1, -1):
            p = int(p_one(tree, 1 << place) * PROBABILITY_ONE)
            bit = code_bit(mode, coder, p, data[index] >> place & 1)
            if mode == DECODE:
                data[index] |= bit << place
            learn_bit(tree, 1 << place, bit)
        end_byte(tree, data, index)
    write_back(shared, coder)
    write_back(state, tree)


@kernel
def _learn(tree: Tree, data: U8s, start: int, stop: int) -> None:
    for index in range(start, stop):
        for place in range(7, -1, -1):
            p_one(tree, 1 << place)
            learn_bit(tree, 1 << place, data[index] >> place & 1)
        end_byte(tree, data, index)


@kernel
def _predict(shared: Tree, data: U8s, index: int, row: F64s) -> None:
    """The first byte to reach a decision divides its share with the first on the other side."""
    tree = local_copy(shared)
    row[0] = 1.0
    for byte in range(0, BYTES, 2):
        for place in range(7, -1, -1):
            mask = 1 << place
            if not byte & 2 * mask - 1:
                p = p_one(tree, mask)
                row[byte], row[byte | mask] = row[byte] * (1 - p), row[byte] * p
            pass_bit(tree, mask, byte >> place & 1)
        rewind(tree)


def _learner(size: int, depth: int) -> Learner:
    return Learner(new_tree(size, depth), _predict, _learn, BYTES)


class CTW(Model):
    """Competes with every tree of contexts up to `depth` bytes long, for each bit of a byte."""

    name = "ctw"
    options = (Option("depth", range(8), _DEFAULT_DEPTH),)
    alphabet = BYTES
    block_size = 4 << 20

    def __init__(self, depth: int = _DEFAULT_DEPTH) -> None:
        super().__init__(depth)

    @property
    def depth(self) -> int:
        return self.values[0]

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        channel.run(_code, new_tree(count, self.depth), data, count, steps=8)

    def memory(self, size: int) -> int:
        return most_nodes(size, self.depth) * NODE_BYTES

    def predictor(self) -> Predictor:
        return Stepwise(partial(_learner, depth=self.depth))

    def _guarantee(self, data: Buffer, count: int) -> Guarantee:
        best_bits, bound_bits = best_trees(memoryview(data)[:count], self.depth)
        bound = "the cost of context trees (after Willems, Shtarkov and Tjalkens 1995)"
        rival = "the context trees for which loss plus that cost is least"
        return Guarantee(best_bits, bound_bits, bound, rival)
