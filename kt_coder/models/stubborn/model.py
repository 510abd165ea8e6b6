"""The model that codes each symbol with the machine that Stubborn holds."""

from functools import partial

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import MEASURE
from kt_coder.models.base import BITS, BYTES, Coded, Guarantee, Model, Option, Predictor
from kt_coder.models.context_counts import counts_memory
from kt_coder.models.stepwise import Stepwise
from kt_coder.models.stubborn.binary_machines import BinaryRace
from kt_coder.models.stubborn.kt_machines import KT_CLASS, KTRace
from kt_coder.models.stubborn.race import Race
from kt_coder.native.memory import Buffer
from kt_coder.theory.stubborn_rule import MARGIN, SIZE_COST

_BINARY_MEMORY = 1 << 20
_CERTIFICATE = (
    "Stubborn's certificate, against the machine of least score: its prior, one bit and the gap "
    "at each switch (from the rule of Evans, Rajagopalan and Vazirani 1993)"
)


class Stubborn(Model):
    """Holds one machine at a time, and changes it only for one that is a whole bit better.

    The class `kt` is eight KT machines on bytes. The class `binary` is coins, chains and noisy
    periodic patterns on bits.
    """

    name = "stubborn"
    options = (Option("class", ("kt", "binary"), "kt"),)

    def __init__(self, machine_class: str = "kt") -> None:
        super().__init__(machine_class)
        self.alphabet = BITS if machine_class == "binary" else BYTES

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        _race(self.alphabet, count).code(channel, data, count)

    def memory(self, size: int) -> int:
        if self.alphabet == BITS:
            return _BINARY_MEMORY
        return sum(counts_memory(machine.order, size) for machine in KT_CLASS)

    def predictor(self) -> Predictor:
        return Stepwise(partial(_race, self.alphabet), self.alphabet)

    def _guarantee(self, data: Buffer, count: int) -> Guarantee:
        return self._measure(data, count, None)[1]

    def _measure(self, data: Buffer, count: int, watch: Watcher | None) -> tuple[Coded, Guarantee]:
        channel, race = Channel(MEASURE, watch=watch), _race(self.alphabet, count)
        race.code(channel, data, count)
        best = next(race.standings(data, count))
        bound_bits = SIZE_COST * best.size + MARGIN + race.gaps_bits
        return self._coded(channel), Guarantee(best.log_loss_bits, bound_bits, _CERTIFICATE)


def _race(alphabet: int, count: int) -> Race:
    return BinaryRace() if alphabet == BITS else KTRace(count)
