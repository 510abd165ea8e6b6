"""Shtarkov's minimax code for bits: no code for a known length has a smaller worst-case regret.

The coder sends the number of ones and then their places. That has the same length as coding with
NML's conditionals, which `predict` gives, and is as fast as KT.
"""

from typing import Any

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.coder.predictor import Loop
from kt_coder.coder.range_coder import MODES, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.base import BITS, Model, Predictor
from kt_coder.models.bits import KnownLengthModel, code_bits, ones_in
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Buffer, Struct, U8s, struct
from kt_coder.theory.shtarkov import LONG_HORIZON, count_mass, h_series_table, nml_p_one
lazy from kt_coder.models.coin_loops import Horizon, code_nml
lazy from kt_coder.models.multinomial import Multinomial
lazy from kt_coder.theory.code_lengths import nml_regret_bits


@struct
class _Urn(Struct):
    """The bits still to come, drawn without replacement."""

    ones: int
    left: int


@inline
def _p_one(urn: _Urn) -> float:
    return urn.ones * (1.0 / max(urn.left, 1))


@inline
def _draw(urn: _Urn, bit: int) -> None:
    urn.ones -= bit
    urn.left -= 1


@kernel_for(MODES)
def _code_places(mode: int, coder: RangeCoder, urn: _Urn, data: U8s, start: int, stop: int) -> None:
    code_bits(mode, _p_one, _draw, coder, urn, data, start, stop)


@kernel
def _bisect(mode: int, coder: RangeCoder, length: int, ones: int, others: int) -> int:
    start, stop = 0, length + 1
    while stop - start > 1:
        middle = (start + stop) >> 1
        lower = count_mass(length, start, middle, others)
        upper = count_mass(length, middle, stop, others)
        p_upper = int(upper / (lower + upper) * PROBABILITY_ONE)
        if code_bit(mode, coder, p_upper, int(ones >= middle)):
            start = middle
        else:
            stop = middle
    return start


def code_count(channel: Channel, length: int, ones: int, others: int = 1) -> int:
    """Code how many of `length` symbols are the first of 1 + `others`, and return it."""
    channel.reserve(length.bit_length() * MAX_STEP_BYTES)
    return _bisect(channel.mode, channel.coder, length, ones, others)


class _Conditionals:
    def __init__(self, horizon: int) -> None:
        self.horizon, self.ones, self.zeros = horizon, 0, 0

    def predict(self) -> float:
        return nml_p_one(self.horizon, self.ones, self.zeros)

    def update(self, bit: int) -> None:
        self.ones += bit
        self.zeros += 1 - bit

    def _compiled_loop(self) -> Loop | None:
        return self._code if self.horizon >= LONG_HORIZON else None

    def _code(self, run: Any) -> None:
        ones, zeros = self.ones, self.zeros
        state = Horizon(length=self.horizon, ones=ones, zeros=zeros, series=h_series_table())
        run.stop = min(run.stop, self.horizon - ones - zeros)
        try:
            code_nml(state, run)
        finally:  # Ctrl-C is raised as the kernel returns
            self.ones, self.zeros = state.ones, state.zeros


class NML(KnownLengthModel):
    """Has the same regret against the best coin on every sequence of a length."""

    name = "nml"
    bound = "minimax regret (Shtarkov 1987)"

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        ones = code_count(channel, count, 0 if channel.decoding else ones_in(data, count))
        channel.run(_code_places, _Urn(ones=ones, left=count), data, count)

    def over(self, alphabet: int) -> Model:
        return self if alphabet == BITS else Multinomial(alphabet)

    def predictor_for(self, horizon: int) -> Predictor:
        return _Conditionals(horizon)

    def worst_regret_bits(self, length: int) -> float:
        return nml_regret_bits(length)
