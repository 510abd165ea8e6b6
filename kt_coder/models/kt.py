"""The Krichevsky-Trofimov estimator on bits: P(1) = (ones + 1/2) / (bits + 1)."""

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.base import BITS, Guarantee, Model, Predictor
from kt_coder.models.bits import ones_in
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, write_back


@struct
class Counts(Struct):
    ones: int
    seen: int

    def predict(self) -> float:
        return p_one(self)

    def update(self, bit: int) -> None:
        learn(self, bit)


@inline
def p_one(counts: Counts) -> float:
    # The reciprocal does not wait for the previous bit, which a division would.
    return (counts.ones + 0.5) * (1.0 / (counts.seen + 1))


@inline
def learn(counts: Counts, bit: int) -> None:
    counts.ones += bit
    counts.seen += 1


@kernel
def _code(mode: int, shared: RangeCoder, state: Counts, data: U8s, start: int, stop: int) -> None:
    coder, counts = local_copy(shared), local_copy(state)
    for index in range(start, stop):
        place = ~index & 7
        bit = data[index >> 3] >> place & 1
        bit = code_bit(mode, coder, int(p_one(counts) * PROBABILITY_ONE), bit)
        if mode == DECODE:
            data[index >> 3] |= bit << place
        learn(counts, bit)
    write_back(shared, coder)
    write_back(state, counts)


class KT(Model):
    """Learns one coin's bias, within half a log of the length of the best coin in hindsight."""

    name = "kt"
    alphabet = BITS

    def code(self, channel: Channel, data: Buffer, count: int) -> None:
        channel.run(_code, Counts(), data, count)

    def memory(self, size: int) -> int:
        return 0

    def predictor(self) -> Predictor:
        return Counts()

    def guarantee(self, data: Buffer, count: int) -> Guarantee:
        from kt_coder.theory.code_lengths import best_bits, kt_worst_regret_bits

        ones = ones_in(data, count)
        bound = "KT's worst case (Krichevsky and Trofimov 1981)"
        return Guarantee(best_bits([ones, count - ones]), float(kt_worst_regret_bits(count)), bound)
