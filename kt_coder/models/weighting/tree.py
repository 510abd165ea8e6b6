"""The `tree` model: Bayesian context trees on any alphabet (Kontoyiannis et al. 2022).

The node of a symbol in a context links to the context that is those two together. So counting a
symbol along the path also finds the next path, and nothing is hashed.
"""

from functools import partial
from typing import Any

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder, code_uniform
from kt_coder.errors import LimitError
from kt_coder.models.any_alphabet import AlphabetModel
from kt_coder.models.base import Guarantee, Option, Predictor
from kt_coder.models.stepwise import Learner, Stepwise
from kt_coder.models.weighting.path import (
    Path,
    clear,
    code_symbol,
    fill_row,
    learn_symbol,
    new_path,
)
from kt_coder.models.weighting.tree_depth import AUTO, auto_depth, most_auto_bytes
from kt_coder.models.weighting.tries import (
    CELL_BYTES,
    LINK,
    add_symbol,
    new_head,
    new_tries,
    room_for,
)
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, U8s
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.theory.tree_search.recursion import MAX_DEPTH
from kt_coder.theory.windows import put_symbol, symbol_at, width_of
lazy from kt_coder.theory.context_trees import probable_tree

_MOST_CELLS = 1 << 32  # links have 32 bits
_BLOCK_TABLES = 1 << 30


@inline
def _take(path: Path, index: int, symbol: int) -> None:
    """Learn the symbol at `index`, or among the first `depth` only pass it, and move on."""
    if index == 0:
        clear(path, new_head(path.tries))
    if index >= path.depth:
        learn_symbol(path, symbol)
    else:
        for depth in range(index + 1):
            path.steps[depth].end = add_symbol(path.tries, path.steps[depth].head, symbol, 0)
    for depth in range(min(index + 1, path.depth)):
        end = path.steps[depth].end
        if not end[LINK]:
            end[LINK] = new_head(path.tries)
            clear(path, end[LINK])
        path.steps[depth + 1].head = end[LINK]


@kernel_for(MODES)
def code_symbols(
    mode: int, shared: RangeCoder, state: Path, data: U8s, start: int, stop: int
) -> None:
    coder, path = local_copy(shared), local_copy(state)
    for index in range(start, stop):
        symbol = symbol_at(data, path.alphabet, index)
        if index < path.depth:
            symbol = code_uniform(mode, coder, symbol, path.alphabet)
        else:
            symbol = code_symbol(mode, coder, path, symbol)
        if mode == DECODE:
            put_symbol(data, path.alphabet, index, symbol)
        _take(path, index, symbol)
    write_back(shared, coder)
    write_back(state, path)


@kernel
def _learn(path: Path, data: U8s, start: int, stop: int) -> None:
    for index in range(start, stop):
        _take(path, index, symbol_at(data, path.alphabet, index))


@kernel
def _predict(path: Path, data: U8s, index: int, row: F64s) -> None:
    if index >= path.depth:
        fill_row(path, row)
    else:
        for symbol in range(path.alphabet):
            row[symbol] = 1 / path.alphabet


def _layout(length: int, alphabet: int, depth: int) -> tuple[int, int]:
    """The cells and the room of whichever layout needs less, on any `length` symbols."""
    heads = sum(min(alphabet**each, length + 1) for each in range(depth + 1))
    forks = min(alphabet ** (depth + 1), length) + depth
    room = room_for(alphabet)
    return min((heads * (1 + room), room), (heads + forks, 0))


def _new_tree(length: int, alphabet: int, depth: int) -> Path:
    cells, room = _layout(length, alphabet, depth)
    if cells > _MOST_CELLS:
        raise LimitError(f"{length:,} symbols are too many for a tree of depth {depth}")
    return new_path(new_tries(cells, room), alphabet, depth, alphabet - 1)


def _learner(alphabet: int, depth: int, size: int) -> Learner:
    path = _new_tree(size // width_of(alphabet), alphabet, depth)
    return Learner(path, _predict, _learn, alphabet)


class Tree(AlphabetModel):
    """Competes with every tree of contexts up to `depth` symbols long.

    With m symbols, the depth `auto` is the greatest D with m**(D + 1) at most 2**20.
    """

    name = "tree"
    options = (Option("depth", (AUTO, *range(MAX_DEPTH + 1)), AUTO),)

    def __init__(self, depth: int | str = AUTO, *, alphabet: int | None = None) -> None:
        super().__init__(depth, alphabet=alphabet)
        while self.memory(self.block_size) > _BLOCK_TABLES:
            self.block_size //= 2

    @property
    def depth(self) -> Any:
        return self.values[0]

    def depth_for(self, alphabet: int) -> int:
        return auto_depth(alphabet) if self.depth == AUTO or alphabet == 1 else self.depth

    def predictor(self) -> Predictor:
        learner = partial(_learner, self.alphabet, self.depth_for(self.alphabet))
        return Stepwise(learner, self.symbol_bits)

    def _tables(self, size: int, alphabet: int) -> int:
        if self.depth == AUTO and not self.is_declared:
            return most_auto_bytes(size)
        return (
            CELL_BYTES * _layout(size // width_of(alphabet), alphabet, self.depth_for(alphabet))[0]
        )

    def _code_symbols(self, channel: Channel, data: Buffer, count: int, alphabet: int) -> None:
        path = _new_tree(count, alphabet, self.depth_for(alphabet))
        channel.run(code_symbols, path, data, count, steps=8 * width_of(alphabet))

    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        tree = probable_tree(data, count, alphabet, self.depth_for(alphabet))
        return Guarantee(
            tree.loss_bits(),
            tree.bound_bits(),
            "the rival's prior, and KT's worst case at its leaves (Kontoyiannis et al. 2022)",
            "the most probable context tree, with the best probabilities in hindsight",
        )
