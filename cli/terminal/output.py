"""Results on standard output, as a table, JSON or CSV."""

import csv
import io
import json
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
lazy from rich.cells import cell_len

from .reporting import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Aligned columns: the first `left` flush left, the rest flush right. No cell is ever cut."""
    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            cell + gap if column < left else gap + cell
            for column, (cell, gap) in enumerate(zip(line, gaps, strict=True))
        ]
        text = "  ".join(cells).rstrip()
        click.echo(text if number else click.style(text, bold=True))


def print_paragraph(text: str, indent: int = 0) -> None:
    """Text wrapped to the terminal, with lines after the first indented."""
    width = min(shutil.get_terminal_size().columns, 100)
    click.echo(
        textwrap.fill(
            printable(text), width, subsequent_indent=" " * indent, break_on_hyphens=False
        )
    )


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def print_csv(fields: Sequence[str], records: Iterable[Mapping[str, Any]]) -> None:
    """One line for each record. None is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([_csv_cell(record.get(field)) for field in fields] for record in records)
    click.echo(text.getvalue(), nl=False)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(_FORMULA_STARTS) + printable(value)
    return value
