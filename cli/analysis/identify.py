"""`ktc identify`: which source explains a file."""

from contextlib import nullcontext
from pathlib import Path

import click

from kt_coder.errors import KTError
lazy from kt_coder.analysis.identification import search
lazy from kt_coder.analysis.identification.plot import identification_figure
lazy from kt_coder.analysis.symbols.recognition import typed_kind
lazy from kt_coder.analysis.symbols.sequences import SymbolError

from ..files.sources import STDIN, label, open_source, standard_input
from ..options import format_option, quiet_option
from ..terminal.output import print_json
from ..terminal.progress import ProgressBar
from .options import force_option, plot_option, reading_options
from .reports import check_reports, write_plot
lazy from .identify_report import print_report

MAX_TYPED_BYTES = 512 << 20


@click.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@reading_options
@click.option(
    "--depth",
    type=click.IntRange(0, 63),
    metavar="D",
    help="The greatest for a context tree. Default: 10, or 20 on two symbols; less on many.",
)
@format_option("json")
@plot_option("the switches, the cost along the file, the runners-up and the tree")
@force_option
@quiet_option
def identify(
    file: str,
    symbols: str | None,
    column: str | None,
    alphabet: str | None,
    depth: int | None,
    output_format: str,
    plot: Path | None,
    force: bool,
    quiet: bool,
) -> None:
    """Say which source explains FILE, or that none here does.

    It gives the Stubborn rule's choice of coin, Markov chain, periodic pattern or stride, and tests
    whether that fits. It also gives the most probable context tree, change points and a bound on
    the entropy rate. Without --symbols, a file that looks typed is read so, and any other both as
    bits and as bytes. Only the first 16 million symbols, or 134 million bits, are examined.

    \b
    Examples:
      ktc identify genome.fasta --plot genome.png
      ktc identify trials.csv --column response
      ktc corpus generate pattern | ktc identify -
    """
    name = label(file)
    with nullcontext(standard_input()) if file == STDIN else open_source(file) as source:
        check_reports([plot], [source], force)
        data = source.read(search.MAX_BYTES + 1)
        may_need_more = len(data) > search.MAX_BYTES and symbols not in ("bits", "bytes")
        if may_need_more and (symbols or column or alphabet or typed_kind(data)):
            data += source.read(MAX_TYPED_BYTES + 1 - len(data))
    try:
        if len(data) > MAX_TYPED_BYTES:
            raise SymbolError(
                f"typed symbols are read whole, up to {MAX_TYPED_BYTES >> 20} MiB; give a part of "
                "it, or --symbols bytes"
            )
        with ProgressBar(name, len(data), quiet) as bar:
            result = search.identify(
                data,
                symbols,
                column=column,
                alphabet=alphabet,
                depth=depth,
                progress=lambda share: bar.advance(share * len(data)),
            )
    except SymbolError as error:
        raise KTError(f"{name}: {error}") from None
    if plot:  # first, since a closed pipe ends the printing
        write_plot(identification_figure(result, name), plot, force)
    if output_format == "json":
        print_json({"file": name, **result.as_dict()})
    else:
        print_report(name, result)
    if not result.certificate.admits(result.log_loss_bits):
        raise click.ClickException("the consistency check fails, which is a bug in kt-coder")
