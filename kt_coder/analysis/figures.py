"""What all plots share. Figures are made without pyplot, so no window or display is needed."""

import os
import warnings
from pathlib import Path
from typing import IO, Any

from kt_coder.errors import OptionError
from kt_coder.extras import require

FORMATS = ("png", "svg", "pdf")


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4.5), **options: Any
) -> tuple[Any, list[Any]]:
    """A figure of `size` inches and its axes, row by row. `options` go to `Figure.subplots`."""
    figure = blank_figure(size)
    return figure, add_panels(figure, rows, columns, **options)


def blank_figure(size: tuple[float, float]) -> Any:
    return require("matplotlib.figure", "plot").Figure(size, layout="constrained")


def add_panels(figure: Any, rows: int = 1, columns: int = 1, **options: Any) -> list[Any]:
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
    return panels


def displayable(text: str) -> str:
    """A user's text with a mark in place of each control character or undecodable byte."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def literal(text: str) -> str:
    """A user's text as a label, which matplotlib would otherwise read as maths between two $."""
    return displayable(text).replace("$", r"\$")


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that the name asks for. Raises now what saving would raise after the work."""
    require("matplotlib", "plot")
    suffix = Path(path).suffix[1:].lower()
    if suffix not in FORMATS:
        raise OptionError(f"a plot's name ends in .png, .svg or .pdf, unlike {os.fspath(path)!r}")
    return suffix


def save_figure(figure: Any, file: IO[bytes], file_format: str = "png") -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file name in any script
        figure.savefig(file, format=file_format, dpi=130)
