"""What identification found."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kt_coder.analysis.identification.words import describe
from kt_coder.models.stubborn.race import Chain, Machine, Periodic, Standing
from kt_coder.theory.stubborn_bounds import Certificate


class Switch(NamedTuple):
    position: int  # the number of symbols seen
    machine: Machine  # held from there on
    gap_bits: float  # how far the old one had fallen behind it


@dataclass(frozen=True)
class Identification:
    unit: str  # what a symbol is: "bits" or "bytes"
    symbols: int  # how many were examined
    complete: bool  # whether that was all of them
    hypothesis: Standing  # the machine held at the end
    runners_up: list[Standing]
    row_length: int | None  # if the bytes look like a table of fixed-width records
    first_machine: Machine
    switches: list[Switch] = field(repr=False)  # the latest 10,000
    switch_count: int
    mistakes: int  # symbols other than the likeliest under the machine held at the time
    log_loss_bits: float  # of coding each symbol with the machine held at the time
    certificate: Certificate
    trace: list[tuple[int, float]] = field(repr=False)  # positions, and the log loss up to each

    def __str__(self) -> str:
        return describe(self.hypothesis.machine) if self.symbols else "nothing to explain"

    def as_dict(self) -> dict[str, Any]:
        """The document that `ktc identify --format json` prints."""
        holds = self.certificate.admits(self.log_loss_bits)
        return {
            "unit": self.unit,
            "symbols": self.symbols,
            "complete": self.complete,
            "hypothesis": _standing(self.hypothesis),
            "runners_up": [_standing(standing) for standing in self.runners_up],
            "row_length": self.row_length,
            "switch_count": self.switch_count,
            "switches": [
                {"position": position, "gap_bits": gap_bits, **_outline(machine)}
                for position, machine, gap_bits in self.switches
            ],
            "mistakes": self.mistakes,
            "log_loss_bits": self.log_loss_bits,
            "certificate": {**self.certificate._asdict(), "holds": holds},
        }


def _outline(machine: Machine) -> dict[str, Any]:
    """Everything but a chain's probabilities, which would swamp a list of switches."""
    if isinstance(machine, Chain):
        facts: dict[str, Any] = {"kind": "chain", "order": machine.order}
    elif isinstance(machine, Periodic):
        facts = {"kind": "periodic", "period": len(machine.pattern), **machine._asdict()}
    else:
        facts = {"kind": "kt", **machine._asdict()}
    return {**facts, "description": describe(machine)}


def _standing(standing: Standing) -> dict[str, Any]:
    machine = standing.machine
    table = {"p_one": list(machine.p_one)} if isinstance(machine, Chain) else {}
    scores = {"phi_bits": standing.phi_bits, "log_loss_bits": standing.log_loss_bits}
    return {**_outline(machine), **table, "size": standing.size, **scores}
