"""Options that `ktc redundancy`, `identify` and `regret` share."""

from pathlib import Path
from typing import Any

import click

from kt_coder.analysis.figures import figure_format
from kt_coder.errors import OptionError

from ..options import Decorator

force_option = click.option("-f", "--force", is_flag=True, help="Overwrite an existing file.")


def symbols_option(default: str | None) -> Decorator:
    """Passes `symbols`."""
    return click.option(
        "--symbols",
        type=click.Choice(["bits", "bytes", "digits"]),
        default=default,
        show_default=True,
        help="Read a file as its bits, as its bytes, or as typed 0s and 1s.",
    )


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
