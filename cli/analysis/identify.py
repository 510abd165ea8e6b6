"""`ktc identify`: which source explains a file."""

from contextlib import nullcontext
from pathlib import Path

import click

from kt_coder.errors import KTError
lazy from kt_coder.analysis.identification import Identification, search
lazy from kt_coder.analysis.identification.plot import identification_figure
lazy from kt_coder.analysis.identification.words import describe
lazy from kt_coder.analysis.symbols.sequences import SymbolError
lazy from kt_coder.models.stubborn.race import Chain

from ..files.sources import STDIN, label, open_source, standard_input
from ..options import format_option, quiet_option
from ..terminal.output import print_json, print_paragraph, print_table
from ..terminal.progress import ProgressBar
from .options import force_option, plot_option, symbols_option
from .reports import check_reports, write_plot

SHOWN_SWITCHES = 10
CONTEXTS_IN_LINE = 4
SHOWN_CONTEXTS = 32


@click.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@symbols_option(None)
@format_option("json")
@plot_option("the switches, the cost along the file and the runners-up")
@force_option
@quiet_option
def identify(
    file: str, symbols: str | None, output_format: str, plot: Path | None, force: bool, quiet: bool
) -> None:
    """Say which source explains FILE, by the Stubborn rule.

    Bits are held against coins, Markov chains and noisy periodic patterns. Bytes are held against
    KT machines of several orders and strides, which also finds a table's row length. Without
    --symbols, both are tried and the shorter explanation wins. Only the first 16 MiB are examined.

    \b
    Examples:
      ktc identify table.dat
      ktc identify tosses.txt --symbols digits --plot tosses.png
      ktc corpus generate pattern | ktc identify -
    """
    name = label(file)
    with nullcontext(standard_input()) if file == STDIN else open_source(file) as source:
        check_reports([plot], [source], force)
        data = source.read(-1 if symbols == "digits" else search.MAX_BYTES + 1)
    try:
        with ProgressBar(name, len(data), quiet) as bar:
            result = search.identify(
                data, symbols, progress=lambda share: bar.advance(share * len(data))
            )
    except SymbolError as error:
        raise KTError(f"{name}: {error}") from None
    if plot:  # first, since a closed pipe ends the printing
        write_plot(identification_figure(result, name), plot, force)
    if output_format == "json":
        print_json({"file": name, **result.as_dict()})
    else:
        _print_report(name, result)
    if not result.certificate.admits(result.log_loss_bits):
        raise click.ClickException("the certificate does not hold, which is a bug in kt-coder")


def _print_report(name: str, result: Identification) -> None:
    if not result.symbols:
        print_paragraph(f"{name} has no symbols, so there is nothing to explain.")
        return
    extent = f"{'its' if result.complete else 'its first'} {result.symbols:,} {result.unit}"
    print_paragraph(f"{name}: the best explanation of {extent} is {result}.")
    if result.row_length:
        print_paragraph(f"Its bytes line up in rows of {result.row_length} bytes.")
    for print_section in (_print_probabilities, _print_standings, _print_switches, _print_costs):
        print_section(result)


def _print_probabilities(result: Identification) -> None:
    chain = result.hypothesis.machine
    if not isinstance(chain, Chain) or chain.order == 0:
        return
    click.echo()
    if len(chain.p_one) > SHOWN_CONTEXTS:
        print_paragraph(f"--format json lists its {len(chain.p_one)} probabilities.")
        return
    cells = [(f"{context:0{chain.order}b}", f"{p:.4f}") for context, p in enumerate(chain.p_one)]
    width = min(CONTEXTS_IN_LINE, len(cells))
    rows = [sum(cells[start : start + width], ()) for start in range(0, len(cells), width)]
    print_table(["after", "P(1)"] * width, rows, left=0)


def _print_standings(result: Identification) -> None:
    held = result.hypothesis
    rows = [
        [
            describe(standing.machine),
            f"{standing.log_loss_bits / result.symbols:.4f}",
            f"{standing.phi_bits:,.1f}",
            "held" if standing is held else f"{standing.phi_bits - held.phi_bits:+,.1f}",
        ]
        for standing in (held, *result.runners_up)
    ]
    click.echo()
    print_table(["machine", "bits/symbol", "score", "behind"], rows)
    print_paragraph("A score is the bits to describe a machine, plus the bits to code the data.")


def _print_switches(result: Identification) -> None:
    click.echo()
    start = f"Starting from {describe(result.first_machine)}, it"
    if not result.switches:
        print_paragraph(f"{start} never changed its mind.")
        return
    times = "once" if result.switch_count == 1 else f"{result.switch_count:,} times"
    last = f". The last {SHOWN_SWITCHES}" * (result.switch_count > SHOWN_SWITCHES)
    print_paragraph(f"{start} changed its mind {times}{last}:")
    rows: list[list[str]] = []
    previous = None
    for position, machine, gap_bits in result.switches[-SHOWN_SWITCHES:]:
        words = describe(machine)
        name = "  the same, with other probabilities" if words == previous else words
        rows.append([name, f"{position:,}", f"{gap_bits:.2f}"])
        previous = words
    print_table(["to", f"after {result.unit}", "gap in bits"], rows)


def _print_costs(result: Identification) -> None:
    certificate, loss = result.certificate, result.log_loss_bits
    click.echo()
    print_paragraph(
        f"Mistakes: the held machine's likeliest symbol was wrong {result.mistakes:,} times "
        f"({result.mistakes / result.symbols:.2%})."
    )
    print_paragraph(
        f"Certificate: coding with the held machine costs {loss:,.2f} bits. That must lie between "
        f"{certificate.lower_bits:,.2f} (the least score, plus a bit for each switch) and "
        f"{certificate.upper_bits:,.2f} (the least score, plus the gaps and one bit), "
        f"and it {'does' if certificate.admits(loss) else 'does NOT'}."
    )
