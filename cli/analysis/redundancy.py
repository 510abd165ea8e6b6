"""`ktc redundancy`: really code files, and hold each model against its proven bound."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from kt_coder.extras import require
lazy from kt_coder.analysis.redundancy import findings
lazy from kt_coder.analysis.redundancy.html_report import html_report
lazy from kt_coder.analysis.redundancy.named_model import NamedModel
lazy from kt_coder.analysis.redundancy.plots import overview_figure
lazy from kt_coder.analysis.redundancy.survey import Survey, survey
lazy from kt_coder.analysis.symbols.reading import Reader
lazy from kt_coder.models import registry
lazy from kt_coder.models.base import Model

from ..options import format_option, quiet_option, scheduler_option, size, threads_option
from ..scheduler import workers
from ..terminal.output import print_csv, print_json, print_paragraph, print_table
from ..terminal.progress import ProgressBar
from ..terminal.reporting import complain, describe, printable
from .options import check_folder, force_option, plot_option, reading_options
from .reports import check_reports, open_report, write_plot
lazy from .survey_inputs import find_files, total_size

DEFAULT_MODELS = ("kt", "nml", "markov:order=1", "stubborn", "tree", "mix")


@click.command(short_help="Hold models' code lengths against proven bounds.")
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False)
)
@click.option(
    "-m",
    "--model",
    "model_names",
    multiple=True,
    metavar="MODEL",
    help="Repeat it for several. Name your own as package.module:Class. "
    f"Default: {', '.join(DEFAULT_MODELS)}.",
)
@reading_options
@format_option("json", "csv")
@plot_option("regret against its bound and against length, and bits per symbol along each file,")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=check_folder,
    help="Write a self-contained report with the tables and plots.",
)
@force_option
@click.option("--verify", is_flag=True, help="Decode each code, and compare it with the input.")
@click.option(
    "-M",
    "--memlimit",
    type=size,
    default="2G",
    show_default=True,
    help="For each job. A file that would need more is measured block by block.",
)
@threads_option
@scheduler_option
@quiet_option
def redundancy(
    paths: Sequence[str],
    model_names: Sequence[str],
    symbols: str | None,
    column: str | None,
    alphabet: str | None,
    output_format: str,
    plot: Path | None,
    html: Path | None,
    force: bool,
    verify: bool,
    memlimit: int,
    threads: int | None,
    scheduler: str | None,
    quiet: bool,
) -> None:
    """Code files, and hold each model's regret against its proven bound.

    A PATH is a file, a folder, a name from `ktc corpus list`, or - for standard input. The exit
    status is 1 if a bound is broken, a code does not decode or a file cannot be read.

    \b
    Examples:
      ktc redundancy notes.txt
      ktc redundancy calgary -m ctw -m markov:order=2 --html report.html
      ktc redundancy genome.fasta --symbols letters -m tree:depth=10
      ktc redundancy flips.txt --symbols digits -m kt -m nml --format json
      ktc redundancy notes.txt -m my_models:Chain:order=2 -m markov:order=2
    """
    models = {name: _model(name) for name in model_names or DEFAULT_MODELS}
    reader = Reader.of(symbols, column, alphabet)
    if html:
        require("matplotlib", "plot")
    files = find_files(paths)
    check_reports([plot, html], files.values(), force)
    with (
        workers(threads, scheduler, memlimit) as resources,
        ProgressBar("measuring", total_size(files), quiet) as bar,
    ):
        found = survey(
            files,
            models,
            reader,
            resources,
            optional=() if model_names else DEFAULT_MODELS,
            verify=verify,
            trace=bool(plot or html),
            progress=bar.advance,
        )
    failures = [
        f"{name}: {getattr(error, 'strerror', None) or describe(error)}"
        for name, error in found.failures.items()
    ]
    try:
        _print(found, output_format)
    finally:  # a closed pipe ends the printing, and must not cost the reports
        if found.reports:
            _draw(found, plot, html, failures, force)
    problems = findings.faults(found) + failures
    for problem in problems:
        complain(problem)
    if problems:
        sys.exit(1)


def _model(name: str) -> Model | NamedModel:
    if not registry.names_a_class(name):
        return registry.parse(name)
    if (here := os.getcwd()) not in sys.path:
        sys.path.append(here)  # last, so that no file here stands in for a library
    return NamedModel.of(name)


def _print(found: Survey, output_format: str) -> None:
    rows = [row for report in found.reports for row in findings.records(report)]
    totals = findings.records(found.total()) if found.reports else []
    if output_format == "json":
        print_json({"rows": rows, "totals": totals})
    elif output_format == "csv":
        print_csv(findings.FIELDS, rows + totals)
    elif found.reports:
        _print_tables(found)


def _print_tables(found: Survey) -> None:
    total = found.total()
    for report in found.reports + [total] * (len(found.reports) > 1):
        click.secho(f"== {printable(findings.title(report))}", bold=True)
        if read := findings.reading(report):
            print_paragraph(read)
            click.echo()
        for table in findings.tables(report):
            print_table(*table)
            click.echo()
        if note := findings.block_note(report, found.memlimit):
            print_paragraph(note)
            click.echo()
    for meanings in findings.legend(found), findings.bound_names(total):
        width = max(map(len, meanings), default=0) + 2
        for term, meaning in meanings.items():
            print_paragraph(f"{term:{width}}{meaning}", indent=width)
        click.echo(nl=bool(meanings))
    click.echo(findings.conclusion(found))


def _draw(
    found: Survey, plot: Path | None, html: Path | None, failures: list[str], force: bool
) -> None:
    if plot:
        write_plot(overview_figure(found), plot, force)
    if html:
        with open_report(html, force) as file:
            file.write(html_report(found, failures).encode())
