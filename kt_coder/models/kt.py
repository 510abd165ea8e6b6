"""The Krichevsky-Trofimov estimator on bits: P(1) = (ones + 1/2) / (bits + 1)."""

from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.predictor import Loop
from kt_coder.coder.range_coder import MODES, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.base import BITS, Model, Predictor
from kt_coder.models.bits import CoinModel, code_bits
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Buffer, Struct, U8s, struct
lazy from kt_coder.models.coin_loops import code_kt
lazy from kt_coder.models.markov import Markov
lazy from kt_coder.theory.code_lengths import kt_worst_regret_bits


@struct
class Counts(Struct):
    ones: int
    seen: int

    def predict(self) -> float:
        return p_one(self)

    def update(self, bit: int) -> None:
        learn(self, bit)

    def _compiled_loop(self) -> Loop:
        return partial(code_kt, self)


@inline
def p_one(counts: Counts) -> float:
    # The decoder's two predictions share the reciprocal.
    return (counts.ones + 0.5) * (1.0 / (counts.seen + 1))


@inline
def learn(counts: Counts, bit: int) -> None:
    counts.ones += bit
    counts.seen += 1


@inline
def code_flag(mode: int, coder: RangeCoder, counts: Counts, flag: bool) -> int:
    bit = code_bit(mode, coder, int(p_one(counts) * PROBABILITY_ONE), int(flag))
    learn(counts, bit)
    return bit


@kernel_for(MODES)
def _code(mode: int, coder: RangeCoder, counts: Counts, data: U8s, start: int, stop: int) -> None:
    code_bits(mode, p_one, learn, coder, counts, data, start, stop)


class KT(CoinModel):
    """Learns one coin's bias, within half a log of the length of the best coin in hindsight."""

    name = "kt"
    bound = "KT's worst case (Krichevsky and Trofimov 1981)"

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        channel.run(_code, Counts(), data, count)

    def over(self, alphabet: int) -> Model:
        return self if alphabet == BITS else Markov(0, alphabet=alphabet)

    def predictor(self) -> Predictor:
        return Counts()

    def worst_regret_bits(self, length: int) -> float:
        return float(kt_worst_regret_bits(length))
