"""What the models on bits share: one coding loop, and the comparison with the best coin.

A model gives the loop a struct and two inline functions, `p_one(state)` and `learn(state, bit)`.
"""

import operator
from abc import abstractmethod
from collections.abc import Callable

from kt_coder.coder.range_coder import DECODE, MIN_RANGE, WINDOW_BITS, RangeCoder, code_bit
from kt_coder.errors import OptionError
from kt_coder.models.base import BITS, Guarantee, Model, Predictor
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, Struct, U8s
from kt_coder.native.scalars import count_ones, load_big_endian, local_copy, select, write_back
lazy from kt_coder.theory.code_lengths import best_bits

MAX_HORIZON = 1 << 44  # keeps 1 / (4 * horizon) within the coder's reach

# Looking past an impossible bit can give a "probability" up to 2, which must still fit.
_SCALE_BITS = 61
_ONE = 1 << _SCALE_BITS
_LEAST = _ONE // MIN_RANGE


@inline
def code_bits[S: Struct](
    mode: int,
    p_one: Callable[[S], float],
    learn: Callable[[S, int], None],
    shared_coder: RangeCoder,
    shared_state: S,
    data: U8s,
    start: int,
    stop: int,
) -> None:
    """Code bits `start` to `stop` of `data`, high bit first. A certain bit takes no code."""
    coder, state = local_copy(shared_coder), local_copy(shared_state)
    bit = 0
    after_zero = after_one = int(p_one(state) * _ONE)
    for index in range(start, stop):
        if mode == DECODE:
            # Predicting past both values of a bit, before it is decoded, halves the wait.
            p = select(bit, after_one, after_zero)
            after_zero, after_one = _after(p_one, learn, state, 0), _after(p_one, learn, state, 1)
        else:
            p = int(p_one(state) * _ONE)
        if _LEAST <= p <= _ONE - _LEAST:
            bit = code_bit(mode, coder, p << WINDOW_BITS - _SCALE_BITS, bit_at(data, index))
        else:
            bit = int(p > _LEAST)
        if mode == DECODE:
            data[index >> 3] |= bit << (~index & 7)
        learn(state, bit)
    write_back(shared_coder, coder)
    write_back(shared_state, state)


@inline
def _after[S: Struct](
    p_one: Callable[[S], float], learn: Callable[[S, int], None], state: S, bit: int
) -> int:
    """The scaled prediction that would follow `bit`."""
    trial = local_copy(state)
    learn(trial, bit)
    return int(p_one(trial) * _ONE)


@inline
def bit_at(data: U8s, index: int) -> int:
    return data[index >> 3] >> (~index & 7) & 1


@kernel
def ones_in(data: U8s, count: int) -> int:
    """How many of the first `count` bits are ones."""
    ones = 0
    for word in range(count >> 6):
        ones += count_ones(load_big_endian(data, 8 * word))
    for index in range(count & ~63, count):
        ones += bit_at(data, index)
    return ones


class CoinModel(Model):
    """A model on bits that competes with the best fixed coin in hindsight."""

    alphabet = BITS
    max_size = MAX_HORIZON // 8
    bound: str

    @abstractmethod
    def worst_regret_bits(self, length: int) -> float:
        """The exact worst case over all sequences of this length."""

    def _guarantee(self, data: Buffer, count: int) -> Guarantee:
        ones = ones_in(data, count)
        best, rival = best_bits([ones, count - ones]), "the best coin in hindsight"
        return Guarantee(best, self.worst_regret_bits(count), self.bound, rival)

    def memory(self, size: int) -> int:
        return 0


class KnownLengthModel(CoinModel):
    """A model tuned to the sequence's length. Only `predict` and `update` need to be told it."""

    def __init__(self, horizon: int | None = None) -> None:
        super().__init__()
        if horizon is not None and not 0 <= operator.index(horizon) <= MAX_HORIZON:
            raise OptionError(f"{self.name}: the horizon is from 0 to 2**44 bits, not {horizon}")
        self.horizon = horizon

    @abstractmethod
    def predictor_for(self, horizon: int) -> Predictor:
        """A fresh step-by-step form for `horizon` bits."""

    def predictor(self) -> Predictor:
        if self.horizon is None:
            example = f"{type(self).__name__}(horizon=1000)"
            raise OptionError(f"{self.name} must know how many bits will come, as in {example}")
        return self.predictor_for(int(self.horizon))
