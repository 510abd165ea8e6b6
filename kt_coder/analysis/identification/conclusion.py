"""The one sentence that a reader should take away."""

from typing import NamedTuple

import numpy as np

from kt_coder.analysis.identification.evidence import REJECTION_BITS, Codes
from kt_coder.analysis.identification.forms import Form
from kt_coder.analysis.identification.words import Wording
from kt_coder.analysis.symbols.summary import counted
from kt_coder.models.stubborn.race import Chain, Machine, Periodic
from kt_coder.theory.context_trees import ProbableTree
from kt_coder.theory.pieces import Pieces
from kt_coder.theory.rhythms import Rhythm

_FEWEST_SYMBOLS = 50  # for each free probability; with fewer, hardly any misfit is rejected
_LEAST_REPEATS = 3  # of each symbol, on average
_FEW_KINDS = 26
_SINGLED_OUT = 0.01  # a tree's posterior
_FAR_SHORTER = 0.95
_LISTED_CHANGES = 4


class Findings(NamedTuple):
    length: int
    complete: bool
    wording: Wording
    machine: Machine
    form: Form
    tree: ProbableTree
    rhythm: Rhythm
    pieces: Pieces | None
    codes: Codes

    @property
    def extent(self) -> str:
        count = counted(self.length, self.wording.unit[:-1])
        return f"its {count}" if self.complete else f"its first {count}"

    @property
    def named(self) -> str:
        return self.wording.form(self.machine)

    @property
    def approval(self) -> str:
        """How the conclusion starts if it agrees with Stubborn."""
        return f"The best explanation of {self.extent} is {self.named}"

    @property
    def is_rejected(self) -> bool:
        return self.codes.fit(self.form.loss_bits).rejected

    def is_led_by(self, code: str) -> bool:
        """Whether that one is clearly shorter than the rest, and than the named form's own."""
        others = self.codes._asdict()
        return others.pop(code) + REJECTION_BITS <= min(self.form.code_bits, *others.values())


def conclude(found: Findings) -> str:
    if not found.length:
        return "There are no symbols, so there is nothing to explain."
    if len(found.wording.labels) == 1:
        return f"There is only one symbol in {found.extent}: {found.wording.spell([0])}."
    kinds = len(np.unique(found.tree.pair_symbols))
    if kinds > max(found.length / _LEAST_REPEATS, _FEW_KINDS) and found.wording.unit != "bytes":
        return (
            f"Too few symbols recur to explain {found.extent}, of at least {kinds:,} kinds; "
            "round or group them into fewer."
        )
    if found.is_led_by("rhythm"):
        return _on_rhythm(found)
    if found.is_led_by("hidden_states"):
        return _on_hidden_states(found)
    if found.pieces:
        return _on_changes(found, found.pieces)
    if found.is_rejected:
        return _on_misfit(found)
    return _on_fit(found)


def describe_tree(tree: ProbableTree) -> str:
    posterior = f"{tree.posterior:.2g}" if tree.log2_posterior > -40 else "under 1e-12"
    leaves = f"{tree.leaf_count:,} {'leaf' if tree.leaf_count == 1 else 'leaves'}"
    return f"a context tree of depth {tree.depth} with {leaves} (posterior {posterior})"


def _on_rhythm(found: Findings) -> str:
    saving = found.form.code_bits - found.codes.rhythm
    why = f"needs {saving:,.0f} more bits"
    rest = f"{found.named} {'does not fit' if found.is_rejected else why}"
    return (
        f"The best explanation of {found.extent} is {found.wording.rhythm(found.rhythm)}; {rest}."
    )


def _on_hidden_states(found: Findings) -> str:
    saving = min(found.codes.tree, found.form.code_bits) - found.codes.hidden_states
    why = f"a source with hidden states needs {saving:,.0f} fewer bits than the best chain or tree"
    if found.is_rejected:
        return f"Nothing here fits {found.extent}: {found.named} does not fit, and {why}."
    return f"Nothing here explains {found.extent} well: {why}."


def _on_changes(found: Findings, pieces: Pieces) -> str:
    *others, last = (f"{cut:,}" for cut in pieces.cuts)
    when = f"{len(pieces.cuts):,} times"
    if len(pieces.cuts) <= _LISTED_CHANGES:
        places = " and ".join(filter(None, [", ".join(others), last]))
        when = f"after about {places} {found.wording.unit}"
    between = found.wording.chain(pieces.order)
    if found.codes.fit(pieces.loss_bits()).rejected:
        return (
            f"Nothing here fits {found.extent}: the source changes {when}, and even between "
            f"changes {between} does not fit."
        )
    lead = "One fixed source does not fit" if found.is_rejected else "No fixed source best explains"
    return f"{lead} {found.extent}: it changes {when}, like {between} in each piece."


def _on_misfit(found: Findings) -> str:
    tree, codes = found.tree, found.codes
    is_tree_rejected = codes.fit(tree.loss_bits()).rejected
    is_tree_best = codes.tree < min(codes) + REJECTION_BITS
    if is_tree_best and not is_tree_rejected and tree.posterior >= _SINGLED_OUT:
        return (
            f"The best explanation of {found.extent} is {describe_tree(tree)}; "
            f"{found.named} does not fit."
        )
    if is_tree_best:
        why = f"no one tree stands out; the closest is {describe_tree(tree)}"
    elif min(codes) == codes.mix:
        why = "a general compressor finds repeats or structure that no chain or tree here has"
    elif min(codes) == codes.hidden_states:
        why = "there are signs of a hidden state"
    elif min(codes) == codes.rhythm:
        why = f"the closest is {found.wording.rhythm(found.rhythm)}"
    else:
        why = "the source seems to change, too briefly or too often to say where"
    return f"Nothing here fits {found.extent}: {found.named} does not fit, and {why}."


def _on_fit(found: Findings) -> str:
    """No rejection is no proof, least of all where there are few data or a shorter code."""
    form, tree, codes = found.form, found.tree, found.codes
    is_weak = found.length < _FEWEST_SYMBOLS * max(form.parameters, 1)
    if is_weak and codes.mix < _FAR_SHORTER * min(form.code_bits, codes.tree) - REJECTION_BITS:
        return (
            f"Nothing here explains {found.extent} well: the closest is {found.named}, but a "
            f"general compressor needs {1 - codes.mix / form.code_bits:.0%} fewer bits."
        )
    order, stride = getattr(found.machine, "order", 0), getattr(found.machine, "stride", 1)
    is_tree_new = tree.depth > (order if stride == 1 else 0)
    if is_tree_new and codes.tree + REJECTION_BITS <= form.code_bits:
        best = (
            "The best explanation of" if tree.posterior >= _SINGLED_OUT else "The closest here to"
        )
        return (
            f"{best} {found.extent} is {describe_tree(tree)}, which needs "
            f"{form.code_bits - codes.tree:,.0f} fewer bits than {found.named}."
        )
    changing_bits = min(codes.piecewise, codes.change_points)
    if changing_bits + REJECTION_BITS <= min(form.code_bits, codes.uniform, codes.tree):
        doubt = "but there are signs that the source changes"
    else:
        doubt = "but they are too few to test that" if is_weak else "and no misfit was found"
    return f"{found.approval}{_estimate(found)}, {doubt}."


def _estimate(found: Findings) -> str:
    """From the counts, since Stubborn's probabilities lie on a coarse grid."""
    machine = found.machine
    if isinstance(machine, Periodic):
        return f" with {found.form.counts[0, 1]:,} of them flipped"
    if isinstance(machine, Chain) and machine.order == 0:
        return f" with {found.wording.p_one} near {found.form.counts[0, 1] / found.length:.3g}"
    return ""
