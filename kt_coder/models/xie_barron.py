"""KT mixed with two coins near 0 and 1, which brings its worst case close to NML's.

KT's regret is half a bit higher on constant sequences than elsewhere. Xie and Barron's remedy
(Freund 1996, section 6) spends a little prior mass there.
"""

from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.predictor import Loop
from kt_coder.coder.range_coder import MODES, RangeCoder
from kt_coder.models import kt
from kt_coder.models.base import Predictor
from kt_coder.models.bits import KnownLengthModel, code_bits
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Buffer, Struct, U8s, struct
from kt_coder.theory.endpoints import endpoint_coins
lazy from kt_coder.models.coin_loops import code_xie_barron
lazy from kt_coder.theory.code_lengths import xie_barron_worst_regret_bits

# A coin that falls this far behind cannot matter again within the horizon. Dropping it keeps
# the arithmetic clear of denormals.
_NEGLIGIBLE = 2.0**-900


@struct
class Mixture(Struct):
    counts: kt.Counts
    rare: float  # P(1) for the low coin, P(0) for the high one
    # The coins' posterior weights, as multiples of KT's.
    low: float
    high: float

    def predict(self) -> float:
        return p_one(self)

    def update(self, bit: int) -> None:
        learn(self, bit)

    def _compiled_loop(self) -> Loop:
        return partial(code_xie_barron, self)


@inline
def p_one(mixture: Mixture) -> float:
    low, high, rare = mixture.low, mixture.high, mixture.rare
    if low + high == 0:
        return kt.p_one(mixture.counts)
    return (kt.p_one(mixture.counts) + low * rare + high * (1 - rare)) / (1 + low + high)


@inline
def learn(mixture: Mixture, bit: int) -> None:
    counts, rare = mixture.counts, mixture.rare
    if mixture.low + mixture.high > 0:
        alike = counts.ones if bit else counts.seen - counts.ones
        surprise = (counts.seen + 1) / (alike + 0.5)
        low = mixture.low * ((rare if bit else 1 - rare) * surprise)
        high = mixture.high * ((1 - rare if bit else rare) * surprise)
        mixture.low = low if low > _NEGLIGIBLE else 0.0
        mixture.high = high if high > _NEGLIGIBLE else 0.0
    kt.learn(counts, bit)


@kernel_for(MODES)
def _code(mode: int, coder: RangeCoder, state: Mixture, data: U8s, start: int, stop: int) -> None:
    code_bits(mode, p_one, learn, coder, state, data, start, stop)


def _prior(horizon: int) -> Mixture:
    mass, rare = endpoint_coins(max(horizon, 1))
    weight = mass / (1 - 2 * mass)
    return Mixture(rare=rare, low=weight, high=weight)


class XieBarron(KnownLengthModel):
    """Within about 0.015 bits of the minimax regret on long sequences, in one pass."""

    name = "xie-barron"
    bound = "worst case of KT with endpoint coins (Freund 1996, section 6)"

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        channel.run(_code, _prior(count), data, count)

    def predictor_for(self, horizon: int) -> Predictor:
        return _prior(horizon)

    def worst_regret_bits(self, length: int) -> float:
        return xie_barron_worst_regret_bits(length)
