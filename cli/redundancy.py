"""`ktc redundancy`: really code files, and hold each model against its proven bound."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kt_coder.errors import KTError
from kt_coder.extras import require

from .analysis_options import check_folder, format_option, plot_option, symbols_option
from .corpus import fetched
from .options import size
from .output import print_csv, print_json, print_paragraph, print_table
from .progress import ProgressBar
from .reporting import complain, describe, printable
from .scheduler import scheduler_option, threads_option, workers
from .sources import STDIN, label

if TYPE_CHECKING:
    from kt_coder.analysis.survey import File, Survey

DEFAULT_MODELS = ("kt", "nml", "markov:order=1", "stubborn", "mix")


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False)
)
@click.option(
    "-m",
    "--model",
    "model_names",
    multiple=True,
    default=DEFAULT_MODELS,
    metavar="MODEL",
    help=f"Repeat it for several. Default: {', '.join(DEFAULT_MODELS)}.",
)
@symbols_option("bytes")
@format_option("json", "csv")
@plot_option("regret against its bound, and bits per symbol along each file,")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=check_folder,
    help="Write a self-contained report with the tables and plots.",
)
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
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def redundancy(
    paths: Sequence[str],
    model_names: Sequence[str],
    symbols: str,
    output_format: str,
    plot: Path | None,
    html: Path | None,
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
      ktc redundancy flips.txt --symbols digits -m kt -m nml --format json
    """
    from kt_coder.analysis import findings
    from kt_coder.analysis.survey import survey
    from kt_coder.models import registry

    models = {name: registry.parse(name) for name in model_names}
    if html:
        require("matplotlib", "plot")
    files = {name: file for path in paths for name, file in _find(path)}
    if not files:
        raise KTError(f"there are no files in {', '.join(paths)}")
    _refuse_to_overwrite(paths, plot, html)
    with (
        workers(threads, scheduler) as pool,
        ProgressBar("measuring", _total_size(files), quiet) as bar,
    ):
        found = survey(
            files,
            models,
            symbols,
            verify=verify,
            trace=bool(plot or html),
            memlimit=memlimit,
            progress=bar.advance,
            **pool._asdict(),
        )
    failures = [
        f"{name}: {getattr(error, 'strerror', None) or describe(error)}"
        for name, error in found.failures.items()
    ]
    _print(found, output_format)
    problems = findings.faults(found) + failures
    for problem in problems:
        complain(problem)
    if found.reports:
        _draw(found, plot, html, failures)
    if problems:
        sys.exit(1)


def _find(path: str) -> Iterator[tuple[str, "File"]]:
    """The files that a PATH stands for, under the names to report."""
    from kt_coder.analysis.corpora import CORPORA
    from kt_coder.analysis.corpus_hashes import SHA256

    if path == STDIN:
        yield label(path), sys.stdin.buffer
    elif path in CORPORA and not os.path.lexists(path):
        corpus = fetched(path)
        yield from ((f"{path}/{name}", corpus / name) for name in SHA256[path])
    elif os.path.isdir(path):
        yield from ((name, name) for name in sorted(_files_below(path)))
    else:
        yield path, path


def _files_below(path: str) -> list[str]:
    found: list[str] = []
    # A folder that cannot be listed is kept, so that opening it reports why.
    for folder, _, names in os.walk(path, onerror=lambda error: found.append(error.filename)):
        inside = (os.path.join(folder, name) for name in names)
        # A pipe or a device might never end; a broken link is worth a message.
        found.extend(name for name in inside if os.path.isfile(name) or not os.path.exists(name))
    return found


def _refuse_to_overwrite(paths: Sequence[str], *outputs: Path | None) -> None:
    for output in outputs:
        if (
            output
            and output.exists()
            and any(os.path.exists(p) and output.samefile(p) for p in paths)
        ):
            raise KTError(f"{output} is an input, so it cannot take the report")


def _total_size(files: dict[str, "File"]) -> int | None:
    paths = [file for file in files.values() if isinstance(file, str | Path)]
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) or None


def _print(found: "Survey", output_format: str) -> None:
    from kt_coder.analysis import findings

    rows = [row for report in found.reports for row in findings.records(report, found.unit)]
    totals = findings.records(found.total(), found.unit) if found.reports else []
    if output_format == "json":
        print_json({"rows": rows, "totals": totals})
    elif output_format == "csv":
        print_csv(findings.FIELDS, rows + totals)
    elif found.reports:
        _print_tables(found)


def _print_tables(found: "Survey") -> None:
    from kt_coder.analysis import findings

    total = found.total()
    for report in found.reports + [total] * (len(found.reports) > 1):
        click.secho(f"== {printable(findings.title(report, found.unit))}", bold=True)
        for table in findings.tables(report, found.unit):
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


def _draw(found: "Survey", plot: Path | None, html: Path | None, failures: list[str]) -> None:
    if plot:
        from kt_coder.analysis.figures import save_figure
        from kt_coder.analysis.redundancy_plots import overview_figure

        save_figure(overview_figure(found), plot)
    if html:
        from kt_coder.analysis.html_report import html_report

        html.write_text(html_report(found, failures), encoding="utf-8")
