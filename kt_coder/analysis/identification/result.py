"""What identification found."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kt_coder.analysis.identification.conclusion import Findings, conclude
from kt_coder.analysis.identification.evidence import Codes, Fit
from kt_coder.analysis.identification.forms import Form
from kt_coder.analysis.identification.racing import Run
from kt_coder.analysis.identification.words import Wording
from kt_coder.analysis.symbols.sequences import Labels
from kt_coder.analysis.symbols.summary import Summary
from kt_coder.models.stubborn.race import Chain, Machine, Periodic, Standing
from kt_coder.theory.context_trees import Context, ProbableTree
from kt_coder.theory.pieces import Pieces
from kt_coder.theory.rhythms import Rhythm


class NamedTree:
    """The most probable context tree, in the sequence's own symbols."""

    def __init__(self, found: ProbableTree, labels: Labels) -> None:
        self.found, self._names = found, list(map(str, labels))
        self._separator = "" if all(len(name) == 1 for name in self._names) else ","
        self.depth, self.posterior = found.depth, found.posterior
        # Given the symbols that are only context, as this figure is usually published.
        self.code_bits = max(found.code_bits - found.opening_bits, 0.0)

    def name_of(self, context: Context) -> str:
        return self._separator.join(self._names[symbol] for symbol in context)

    @cached_property
    def _by_leaf(self) -> dict[Context, dict[int, int]]:
        return self.found.leaves()

    @property
    def leaves(self) -> list[str]:
        """Each is a context, the latest symbol first."""
        return list(map(self.name_of, self._by_leaf))

    @property
    def counts(self) -> list[dict[str, int]]:
        """How often each symbol followed each leaf."""
        return [{self._names[s]: n for s, n in each.items()} for each in self._by_leaf.values()]

    def as_dict(self) -> dict[str, Any]:
        own = ("depth", "leaves", "counts", "posterior", "code_bits")
        more = ("log2_posterior", "greatest_depth", "opening_bits")
        return {n: getattr(self, n) for n in own} | {n: getattr(self.found, n) for n in more}


@dataclass(frozen=True)
class Identification(Run):
    unit: str  # what a symbol is: "bits", "bytes", "letters" or "values"
    complete: bool  # whether every symbol was examined
    read: Summary
    tree: NamedTree = field(repr=False, compare=False)
    rhythm: Rhythm = field(repr=False, compare=False)
    pieces: Pieces | None = field(repr=False, compare=False)
    form: Form = field(repr=False, compare=False)  # of the hypothesis
    codes: Codes
    doubt: str | None = None  # that it was read as it was meant

    @property
    def alphabet(self) -> list[Any]:
        return list(self.read.labels)

    @property
    def change_points(self) -> list[int]:
        """How many symbols come before each."""
        return self.pieces.cuts if self.pieces else []

    @property
    def fit(self) -> Fit:
        return self.codes.fit(self.form.loss_bits)

    @property
    def entropy_rate_at_most(self) -> float:
        return self.codes.entropy_rate_at_most(self.symbols, max(len(self.read.labels), 1))

    @property
    def wording(self) -> Wording:
        return Wording(self.unit, self.read.labels)

    @property
    def conclusion(self) -> str:
        """One sentence: what to take away."""
        sentence = conclude(self._findings)
        if not self.doubt:
            return sentence
        return f"{self.doubt}; as it is stored, {sentence[0].lower()}{sentence[1:]}"

    @property
    def _findings(self) -> Findings:
        found = self.form, self.tree.found, self.rhythm, self.pieces, self.codes
        return Findings(self.symbols, self.complete, self.wording, self.hypothesis.machine, *found)

    @property
    def description(self) -> str:
        """Of the hypothesis."""
        return self.wording.describe(self.hypothesis.machine, self.form.counts)

    def __str__(self) -> str:
        if not self.symbols:
            return "nothing to explain"
        conclusion = self.conclusion
        return self.description if conclusion.startswith(self._findings.approval) else conclusion

    def as_dict(self) -> dict[str, Any]:
        """The document that `ktc identify --format json` prints."""
        holds, hypothesis = self.certificate.admits(self.log_loss_bits), self.hypothesis
        is_chain = isinstance(hypothesis.machine, Chain)
        counts = {"counts": self.form.counts.tolist()} if is_chain else {}
        return {
            "conclusion": self.conclusion,
            "read": str(self.read),
            "unit": self.unit,
            "symbols": self.symbols,
            "complete": self.complete,
            "alphabet": self.read.plain_labels(),
            "hypothesis": self._standing(hypothesis) | counts | {"description": self.description},
            "fit": self.fit._asdict(),
            "change_points": self.change_points,
            "entropy_rate_at_most": self.entropy_rate_at_most,
            "code_bits": {k: v if v < math.inf else None for k, v in self.codes._asdict().items()},
            "tree": self.tree.as_dict(),
            "runners_up": list(map(self._standing, self.runners_up)),
            "row_length": self.row_length,
            "switch_count": self.switch_count,
            "switches": [
                {"position": position, "gap_bits": gap_bits, **self._outline(machine)}
                for position, machine, gap_bits in self.switches
            ],
            "mistakes": self.mistakes,
            "log_loss_bits": self.log_loss_bits,
            "certificate": {**self.certificate._asdict(), "holds": holds},
        }

    def _outline(self, machine: Machine) -> dict[str, Any]:
        """Everything but a chain's probabilities, which would swamp a list of switches."""
        if isinstance(machine, Chain):
            facts: dict[str, Any] = {"kind": "chain", "order": machine.order}
        elif isinstance(machine, Periodic):
            facts = {"kind": "periodic", "period": len(machine.pattern), **machine._asdict()}
        else:
            facts = {"kind": "kt", **machine._asdict()}
        return {**facts, "description": self.wording.describe(machine)}

    def _standing(self, standing: Standing) -> dict[str, Any]:
        machine = standing.machine
        table = {"p_one": list(machine.p_one)} if isinstance(machine, Chain) else {}
        scores = {"phi_bits": standing.phi_bits, "log_loss_bits": standing.log_loss_bits}
        return {**self._outline(machine), **table, "size": standing.size, **scores}
