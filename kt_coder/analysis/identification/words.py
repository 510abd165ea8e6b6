"""Machines in words."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from kt_coder.analysis.symbols.sequences import Labels
from kt_coder.analysis.symbols.summary import shown
from kt_coder.models.stubborn.race import Chain, KTMachine, Machine, Periodic
from kt_coder.theory.rhythms import Rhythm

_LISTED_PROBABILITIES = 4


def family(machine: Machine) -> str:
    """A short name that leaves out the probabilities."""
    if isinstance(machine, Periodic):
        return f"period {len(machine.pattern)}"
    if isinstance(machine, Chain):
        return f"order-{machine.order} chain" if machine.order else "coin"
    return f"order {machine.order}" + f", stride {machine.stride}" * (machine.stride > 1)


class Wording(NamedTuple):
    """In the sequence's own terms."""

    unit: str
    labels: Labels

    def describe(self, machine: Machine, counts: Any = None) -> str:
        """With a chain's `counts`, it gives no probability for a context that never occurred."""
        if isinstance(machine, Periodic):
            flips = f"{Fraction(machine.flip)} of its {self.unit} flipped"
            return f"{self.form(machine)}, with {flips}"
        if isinstance(machine, Chain):
            return self._describe_chain(machine, counts)
        return f"{self._dependence(machine)} ({family(machine)})"

    def form(self, machine: Machine) -> str:
        """Without its probabilities."""
        if isinstance(machine, Periodic):
            pattern = self.spell(map(int, machine.pattern))
            return f"the pattern {pattern} (period {len(machine.pattern)})"
        if getattr(machine, "stride", 1) > 1:
            return f"a source of {self.describe(machine)}"
        return self.chain(machine.order)

    def chain(self, order: int) -> str:
        return (
            f"a Markov chain of order {order}" if order else f"a source of independent {self.unit}"
        )

    def rhythm(self, found: Rhythm) -> str:
        if found.is_period:
            return f"a source whose probabilities repeat every {found.step} {self.unit}"
        return f"a source of {self._dependence(KTMachine(1, found.step))}"

    def spell(self, symbols: Iterable[int]) -> str:
        names = [shown(self.labels[symbol]) for symbol in symbols]
        return ("" if all(len(name) == 1 for name in names) else " ").join(names)

    @property
    def p_one(self) -> str:
        return f"P({self.spell([1])})"

    def _describe_chain(self, chain: Chain, counts: Any) -> str:
        if chain.p_one == (0.5,):
            return "a fair coin"
        if chain.order == 0:
            return f"a coin with {self.p_one} = {Fraction(chain.p_one[0])}"
        name = f"{self.form(chain)}, with {self.p_one}"
        if len(chain.p_one) > _LISTED_PROBABILITIES:
            return f"{name} in odd multiples of 1/{Fraction(chain.p_one[0]).denominator}"
        are_seen = [True] * len(chain.p_one) if counts is None else counts.any(axis=1)
        pairs = zip(chain.p_one, are_seen, strict=True)
        return f"{name} = {', '.join(str(Fraction(p)) if seen else 'unknown' for p, seen in pairs)}"

    def _dependence(self, machine: KTMachine) -> str:
        order, stride = machine.order, machine.stride
        if order == 0:
            return f"independent {self.unit}" + ", equally likely" * (not machine.learns)
        if stride == 1:
            return f"{self.unit} that depend on the {order if order > 1 else 'one'} before"
        places = " and ".join(str(stride * back) for back in range(1, order + 1))
        return f"{self.unit} that depend on the one{'s' * (order > 1)} {places} places back"
