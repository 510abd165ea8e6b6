"""Options that `ktc redundancy`, `identify` and `regret` share."""

from pathlib import Path
from typing import Any

import click

from kt_coder.analysis.figures import figure_format
from kt_coder.errors import OptionError

from ..options import Decorator

force_option = click.option("-f", "--force", is_flag=True, help="Overwrite an existing file.")


def reading_options(command: Any) -> Any:
    """Passes `symbols`, `column` and `alphabet`."""
    symbols = click.option(
        "--symbols",
        type=click.Choice(["bits", "bytes", "digits", "letters", "values"]),
        help="Read a file as its bits or bytes, as typed 0s and 1s, as its characters (or FASTA), "
        "or as its cells or words (or a .npy array).",
    )
    column = click.option(
        "--column",
        metavar="NAME|N",
        help="Read one column of a table, counted from 1; or `all` for every cell.",
    )
    alphabet = click.option(
        "--alphabet",
        metavar="SYMBOLS",
        help="Such as ACGT, low,high or 1..6. Default: the symbols that occur.",
    )
    return symbols(column(alphabet(command)))


def plot_option(subject: str) -> Decorator:
    """Passes `plot`: None, or a path that was checked before the work starts."""
    return click.option(
        "--plot",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        callback=_check_plot,
        help=f"Draw {subject} to a .png, .svg or .pdf file.",
    )


def check_folder(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}")
    return path


def _check_plot(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path:
        try:
            figure_format(path)
        except OptionError as error:
            raise click.BadParameter(str(error)) from None
    return check_folder(context, parameter, path)
