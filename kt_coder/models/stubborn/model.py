"""The model that codes each symbol with the machine that Stubborn holds."""

from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.errors import OptionError
from kt_coder.models.any_alphabet import AlphabetModel, Verdict
from kt_coder.models.base import BITS, Guarantee, Option, Predictor
from kt_coder.models.context_counts import counts_memory
from kt_coder.models.stepwise import Learner, Stepwise
from kt_coder.models.stubborn.binary_machines import BinaryRace
from kt_coder.models.stubborn.kt_machines import KTRace, kt_class
from kt_coder.models.stubborn.race import Race
from kt_coder.native.memory import Buffer
from kt_coder.theory.stubborn_rule import MARGIN, SIZE_COST

_BINARY_MEMORY = 1 << 20
_CHECK = (
    "a consistency check and no bound: the rival's prior, one bit, and the gap at each switch of "
    "this same run (from the rule of Evans, Rajagopalan and Vazirani 1993)"
)
_RIVAL = "the machine for which log loss plus prior is least"


class Stubborn(AlphabetModel):
    """Holds one machine at a time, and changes it only for one that is a whole bit better.

    The class `decisions` has a KT estimator for each binary decision in each context, and `kt` has
    one for each context, on all 256 bytes. `binary` is coins, chains and noisy patterns on bits.
    """

    name = "stubborn"
    options = (Option("class", ("kt", "binary", "decisions"), "decisions"),)
    _steps_as_kt = False

    def __init__(self, machine_class: str | None = None, *, alphabet: int | None = None) -> None:
        super().__init__(machine_class or "decisions", alphabet=alphabet)
        if self.is_declared and self.values[0] != "decisions":
            raise OptionError(f"{self} has a fixed alphabet, and takes no other")
        if machine_class == "binary":
            self.alphabet = BITS
        # Stored streams of `Encoder.encode_with(..., Stubborn())` depend on this.
        self._steps_as_kt = machine_class is None

    def __str__(self) -> str:
        """Once trained it runs only step by step, so it names the class that does."""
        return f"{self.name}:class={self._stepping_class}" if self.is_trained else super().__str__()

    @property
    def symbol_bits(self) -> int:
        return 1 if self.values[0] == "binary" else super().symbol_bits

    def predictor(self) -> Predictor:
        return Stepwise(partial(_learner, self._stepping_class, self.alphabet), self.symbol_bits)

    @property
    def _stepping_class(self) -> str:
        return "kt" if self._steps_as_kt and not self.is_declared else self.values[0]

    @property
    def _takes_all(self) -> bool:
        return self.is_declared or self.values[0] != "decisions"

    def _tables(self, size: int, alphabet: int) -> int:
        """Up to 8 symbols, the class has more machines."""
        if self.values[0] == "binary":
            return _BINARY_MEMORY
        return max(
            sum(counts_memory(machine.order, size, each) for machine in kt_class(each, True))
            for each in ([alphabet] if self._takes_all else [*range(2, 9), alphabet])
        )

    def _code_symbols(self, channel: Channel, data: Buffer, count: int, alphabet: int) -> Verdict:
        race = _race(self.values[0], alphabet, len(data))
        race.code(channel, data, count)
        return lambda: _certificate(race, data, count)

    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        race = _race(self.values[0], alphabet, len(data))
        race.learner().learn(data, 0, count)
        return _certificate(race, data, count)


def _race(machine_class: str, alphabet: int, size: int) -> Race:
    if machine_class == "binary":
        return BinaryRace()
    return KTRace(size, kt_class(alphabet, machine_class == "decisions"), alphabet)


def _learner(machine_class: str, alphabet: int, size: int) -> Learner:
    return _race(machine_class, alphabet, size).learner()


def _certificate(race: Race, data: Buffer, count: int) -> Guarantee:
    best = next(race.standings(data, count))
    most_bits = SIZE_COST * best.size + MARGIN + race.gaps_bits
    return Guarantee(best.log_loss_bits, most_bits, _CHECK, _RIVAL, is_bound=False)
