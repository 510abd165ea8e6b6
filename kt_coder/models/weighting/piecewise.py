"""The `piecewise` model: partition-tree weighting (Veness, White, Bowling and Gyorgy 2013).

Its contexts are the stretches of 2**d, ..., 2 and 1 symbols that hold the present. Each starts
afresh when its stretch ends.
"""

import operator
from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder
from kt_coder.errors import OptionError
from kt_coder.models.any_alphabet import AlphabetModel
from kt_coder.models.base import Guarantee, Predictor
from kt_coder.models.stepwise import Learner, Stepwise
from kt_coder.models.weighting.path import (
    Path,
    clear,
    code_symbol,
    fill_row,
    learn_symbol,
    new_path,
)
from kt_coder.models.weighting.tries import CELL_BYTES, new_tries, room_for
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, U8s
from kt_coder.native.scalars import local_copy, trailing_zeros, write_back
from kt_coder.theory.windows import put_symbol, symbol_at, width_of
lazy from kt_coder.theory.code_lengths import kt_worst_regret_bits
lazy from kt_coder.theory.pieces import find_pieces

_MAX_HORIZON = 1 << 30


@inline
def _begin_stretches(path: Path, index: int) -> None:
    """Those that start at `index`."""
    for depth in range(max(path.depth - trailing_zeros(index), 0), path.depth + 1):
        path.steps[depth].head = depth * (1 + path.tries.room)
        clear(path, path.steps[depth].head)


@kernel_for(MODES)
def _code(mode: int, shared: RangeCoder, state: Path, data: U8s, start: int, stop: int) -> None:
    coder, path = local_copy(shared), local_copy(state)
    for index in range(start, stop):
        _begin_stretches(path, index)
        symbol = code_symbol(mode, coder, path, symbol_at(data, path.alphabet, index))
        if mode == DECODE:
            put_symbol(data, path.alphabet, index, symbol)
        learn_symbol(path, symbol)
    write_back(shared, coder)


@kernel
def _learn(path: Path, data: U8s, start: int, stop: int) -> None:
    """And be ready to predict."""
    for index in range(start, stop + 1):
        _begin_stretches(path, index)
        if index < stop:
            learn_symbol(path, symbol_at(data, path.alphabet, index))


@kernel
def _predict(path: Path, data: U8s, index: int, row: F64s) -> None:
    fill_row(path, row)


def _depth(length: int) -> int:
    return max(length - 1, 0).bit_length()


def _cells(length: int, alphabet: int) -> int:
    return (_depth(length) + 1) * (1 + room_for(alphabet))


def _new_stretches(length: int, alphabet: int) -> Path:
    tries = new_tries(_cells(length, alphabet), room_for(alphabet))
    return new_path(tries, alphabet, _depth(length), 1)


def _learner(horizon: int, alphabet: int, size: int) -> Learner:
    path = _new_stretches(horizon, alphabet)
    _learn(path, b"", 0, 0)
    return Learner(path, _predict, _learn, alphabet)


class Piecewise(AlphabetModel):
    """Competes with every memoryless source that changes now and then.

    Step by step it is the code for a sequence of `horizon` symbols.
    """

    name = "piecewise"

    def __init__(self, horizon: int = _MAX_HORIZON, *, alphabet: int | None = None) -> None:
        super().__init__(alphabet=alphabet)
        if not 0 <= operator.index(horizon) <= _MAX_HORIZON:
            raise OptionError(f"piecewise: the horizon is from 0 to 2**30 symbols, not {horizon}")
        self.horizon = int(horizon)

    def predictor(self) -> Predictor:
        return Stepwise(partial(_learner, self.horizon, self.alphabet), self.symbol_bits)

    def _tables(self, size: int, alphabet: int) -> int:
        return CELL_BYTES * _cells(size, alphabet)

    def _code_symbols(self, channel: Channel, data: Buffer, count: int, alphabet: int) -> None:
        channel.run(
            _code, _new_stretches(count, alphabet), data, count, steps=8 * width_of(alphabet)
        )

    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        pieces = find_pieces(data, count, alphabet, 0)
        stretches = 1 + len(pieces.cuts) * _depth(count)
        learning_bits = stretches * float(kt_worst_regret_bits(count / stretches, alphabet))
        return Guarantee(
            pieces.loss_bits(),
            2 * stretches - 1 + learning_bits,
            "the cost of covering the rival's pieces, and KT's worst case (Veness et al. 2013)",
            "the best memoryless source in hindsight with the changes that a two-part code finds",
        )
