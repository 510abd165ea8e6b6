"""The text that `ktc identify` prints."""

import heapq
import itertools
import math

import click

from kt_coder.analysis.identification import Identification
from kt_coder.analysis.identification.conclusion import describe_tree
from kt_coder.analysis.identification.evidence import REJECTION_BITS, RISK
from kt_coder.analysis.symbols.summary import shown
from kt_coder.models.stubborn.race import Chain

from ..terminal.output import print_paragraph, print_table

SHOWN_SWITCHES = 10
SHOWN_ROWS = 40
SHOWN_SYMBOLS = 4
CONTEXTS_IN_LINE = 2


def print_report(name: str, result: Identification) -> None:
    print_paragraph(f"{name}: {result.conclusion}")
    click.echo()
    print_paragraph(str(result.read))
    if not result.symbols:
        return
    if result.row_length:
        print_paragraph(f"Its bytes line up in rows of {result.row_length} bytes.")
    _print_entropy(result)
    for section in _print_fit, _print_changes, _print_tree, _print_standings, _print_switches:
        click.echo()
        section(result)
    _print_costs(result)


def _print_entropy(result: Identification) -> None:
    rate = math.ceil(result.entropy_rate_at_most * 1e4) / 1e4
    given = ", if no other symbol can occur" * (not result.read.is_declared)
    print_paragraph(
        f"Entropy rate along this sequence: at most {rate:.4f} bits a symbol, with {1 - RISK:.0%} "
        f"confidence{given}. That is no measure of how hard it is to guess: a pseudo-random "
        "generator scores in full."
    )


def _print_fit(result: Identification) -> None:
    form, fit = result.wording.form(result.hypothesis.machine), result.fit
    verdict = "rejected" if fit.rejected else "not rejected, which does not prove it"
    print_paragraph(
        f"Fit: {form}, with any probabilities, is {verdict}. The evidence against it is "
        f"{fit.evidence_bits:,.1f} bits; a true source reaches {REJECTION_BITS} less than once in "
        f"{2**REJECTION_BITS // 1000 * 1000:,} times."
    )


def _print_changes(result: Identification) -> None:
    if not (pieces := result.pieces):
        print_paragraph("Change points: none that explain it better than one fixed source does.")
        return
    print_paragraph(f"Change points: {len(pieces.cuts):,}. The pieces, and their symbols:")
    edges = itertools.pairwise([0, *pieces.cuts, result.symbols])
    rows = [
        [f"{start + 1:,}", f"{stop:,}", _shares(result, dict(enumerate(counts.sum(axis=0))))]
        for (start, stop), counts in zip(edges, pieces.counts[:SHOWN_ROWS], strict=False)
    ]
    print_table(["from", "to", "shares"], rows, left=0)
    if len(rows) <= len(pieces.cuts):
        print_paragraph("--format json lists them all.")


def _print_tree(result: Identification) -> None:
    tree, deepest = result.tree, result.tree.found.greatest_depth
    print_paragraph(
        f"The most probable tree up to depth {deepest} is {describe_tree(tree.found)}. All trees "
        f"together code what follows the first {deepest} symbols in {tree.code_bits:,.1f} bits."
    )
    rows = [
        [
            result.wording.spell(leaf) or "(any)",
            f"{sum(counts.values()):,}",
            _shares(result, counts),
        ]
        for leaf, counts in tree.found.leaves(SHOWN_ROWS).items()
    ]
    print_table(["after (latest first)", "seen", "shares of the next"], rows)
    if len(rows) < tree.found.leaf_count:
        print_paragraph(f"Those are the {len(rows)} commonest; --format json lists them all.")


def _shares(result: Identification, counts: dict[int, int]) -> str:
    """Of every symbol of a small alphabet, or else of the commonest."""
    labels, total = result.read.labels, sum(counts.values())
    if not total:
        return "never occurred"
    symbols = list(range(len(labels)))
    if len(labels) > SHOWN_SYMBOLS:
        symbols = heapq.nlargest(SHOWN_SYMBOLS, counts, key=counts.__getitem__)
    return "  ".join(f"{shown(labels[s])}: {counts.get(s, 0) / total:.3f}" for s in symbols)


def _print_probabilities(result: Identification, chain: Chain) -> None:
    if len(chain.p_one) > SHOWN_ROWS:
        print_paragraph(f"--format json lists its {len(chain.p_one)} probabilities and counts.")
        return
    contexts = itertools.product(range(2), repeat=chain.order)
    cells = [
        (result.wording.spell(context), f"{seen:,}", f"{p:.4f}" if seen else "-")
        for context, seen, p in zip(contexts, result.form.counts.sum(1), chain.p_one, strict=True)
    ]
    rows = [sum(line, ()) for line in itertools.batched(cells, CONTEXTS_IN_LINE, strict=True)]
    headings = ["after (latest last)", "seen", result.wording.p_one]
    print_table(headings * CONTEXTS_IN_LINE, rows, left=0)


def _print_standings(result: Identification) -> None:
    held = result.hypothesis
    print_paragraph(
        f"Stubborn's choice for {result.symbols:,} {result.unit} is {result.description}."
        + " It does not fit." * result.fit.rejected
    )
    if isinstance(held.machine, Chain) and held.machine.order:
        _print_probabilities(result, held.machine)
    rows = [
        [
            result.description if standing is held else result.wording.describe(standing.machine),
            f"{standing.log_loss_bits / result.symbols:z.4f}",
            f"{standing.phi_bits:z,.1f}",
            "held" if standing is held else f"{standing.phi_bits - held.phi_bits:+,.1f}",
        ]
        for standing in (held, *result.runners_up)
    ]
    click.echo()
    print_table(["machine", "bits/symbol", "score", "behind"], rows)
    print_paragraph("A score is the bits to describe a machine, plus the bits to code the data.")


def _print_switches(result: Identification) -> None:
    start = f"Starting from {result.wording.describe(result.first_machine)}, it"
    if not result.switches:
        print_paragraph(f"{start} never changed its mind.")
        return
    times = "once" if result.switch_count == 1 else f"{result.switch_count:,} times"
    last = f". The last {SHOWN_SWITCHES}" * (result.switch_count > SHOWN_SWITCHES)
    print_paragraph(f"{start} changed its mind {times}{last}:")
    rows: list[list[str]] = []
    previous = None
    for position, machine, gap_bits in result.switches[-SHOWN_SWITCHES:]:
        words = result.wording.describe(machine)
        name = "  the same, with other probabilities" if words == previous else words
        rows.append([name, f"{position:,}", f"{gap_bits:.2f}"])
        previous = words
    print_table(["to", f"after {result.unit}", "gap in bits"], rows)


def _print_costs(result: Identification) -> None:
    certificate, loss = result.certificate, result.log_loss_bits
    click.echo()
    print_paragraph(
        f"Mistakes: the held machine's guess was wrong {result.mistakes:,} times "
        f"({result.mistakes / result.symbols:.2%})."
    )
    print_paragraph(
        "Consistency check, of the arithmetic and not of the fit: coding with the held machine "
        f"costs {loss:z,.2f} bits. That must lie between {certificate.lower_bits:z,.2f} (the least "
        f"score, plus a bit for each switch) and {certificate.upper_bits:,.2f} (the least score, "
        f"plus the gaps and one bit), and it {'does' if certificate.admits(loss) else 'does NOT'}."
    )
