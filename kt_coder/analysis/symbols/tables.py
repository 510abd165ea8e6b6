"""The cells of a typed file: one column of a table, a list, or its words."""

import csv
import io
import itertools
import operator
import re
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kt_coder.analysis.symbols.headings import (
    MOST_HEADINGS,
    Row,
    count_headings,
    has_numbered_header,
    note_on,
    total_row,
)
from kt_coder.analysis.symbols.labels import is_numeral
from kt_coder.analysis.symbols.lists import listed_items
from kt_coder.analysis.symbols.sequences import SymbolError
from kt_coder.analysis.symbols.summary import counted, listed
from kt_coder.analysis.symbols.text import NEARLY_ALL, WORD, sample_lines

ALL = "all"  # as a column: every cell, with no guess at headings
type Column = int | str | None

_SPACES = " "  # as a delimiter: any white space
_DELIMITERS = ("\t", ";", ",", "|", _SPACES)
_FEWEST_ROWS = 4  # of a table with no header
_WRAPPED_WIDTH = 8  # rows this wide may be one sequence, wrapped
_LATER_ZERO = re.compile(r"[\r\n]0(?![^\r\n])")
_ON_NUMBERED_HEADER = f"pandas writes that where there is no name; --column {ALL} reads it as data."


class ManyColumnsError(SymbolError):
    """A table, of which no column was chosen."""


class Cells(NamedTuple):
    items: Iterable[str]  # with an empty one for each cell that is blank
    start: int = 0  # in the text, after any headings
    notes: tuple[str, ...] = ()
    are_words: bool = False  # all that lies between separators


class _Layout(NamedTuple):
    delimiter: str
    headings: list[Row]
    body: list[Row]  # of the sample
    start: int
    notes: tuple[str, ...] = ()

    @property
    def filled_columns(self) -> list[int]:
        return sorted({index for row in self.body for index, cell in enumerate(row) if cell})


def cells_in(text: str, column: Column, known: Collection[str] = (), wraps: bool = False) -> Cells:
    """`known` cells are never headings. With `wraps`, any wide table is read row by row."""
    if column in (None, ALL, 1) and (found := listed_items(text)):
        return Cells(found[0], len(found[1]), note_on(found[1]))
    lines = sample_lines(text)
    delimiter, is_table = _delimiter_of(lines, column)
    if text[:1] == "0" and _LATER_ZERO.search(text):  # which may lie past the sample
        known = {*known, "0"}
    layout = _layout(lines, delimiter, is_table, column, known)
    notes = note_on(text[: layout.start]) + layout.notes
    if column is None and is_table and len(layout.filled_columns) == 1:
        column = layout.filled_columns[0] + 1
    if column not in (None, ALL):
        index = _index_of(column, layout)
        total = total_row(text, layout.body) if is_table else ""
        notes += note_on(total, "a total")
        body = text.rstrip().removesuffix(total)[layout.start :]
        rows = _rows(body, delimiter if is_table else "\t", strict=is_table)
        return Cells(_column(rows, index, layout, is_table), layout.start, notes)
    if column is None and is_table and (layout.headings or len(layout.body) >= _FEWEST_ROWS):
        _require_wrapped(layout, wraps)
        notes += (f"Its rows of {len(layout.body[0])} were read one after another.",)
    if _has_phrases(layout):
        cells = itertools.chain.from_iterable(_rows(text[layout.start :], delimiter))
        return Cells(filter(None, map(str.strip, cells)), layout.start, notes)
    words = map(operator.itemgetter(0), WORD.finditer(text, layout.start))
    return Cells(words, layout.start, notes, are_words=True)


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    if delimiter == _SPACES:
        lines = (" ".join(line.split()) for line in lines)  # type: ignore[assignment]
    skips = delimiter != _SPACES
    reader, good = csv.reader(lines, delimiter=delimiter, skipinitialspace=skips, strict=strict), 0
    try:
        for row in reader:
            good = reader.line_num
            yield row
    except csv.Error as error:
        raise SymbolError(
            f"line {good + 1:,} of the table's body has a stray quote or too long a cell: {error}"
        ) from None


def _cells_of_line(line: str, delimiter: str) -> Row:
    line = re.sub(r"^# +", "#", line)  # as NumPy writes a header
    return [cell.strip() for cell in next(_rows(line.rstrip("\r\n"), delimiter), [])]


def _delimiter_of(lines: list[str], column: Column) -> tuple[str, bool]:
    """The first that gives nearly all later rows one width; or else the first in a last row."""
    filled = [line for line in lines if line.strip() and line[0] != "#"]
    later = "".join(filled[min(MOST_HEADINGS, len(filled) // 2) :][:200])
    # Lines such as `turn left` are one cell each, unless a column among them is asked for.
    is_named = isinstance(column, str) and any(
        column in words and len(words) > 1 for words in map(str.split, lines[:MOST_HEADINGS])
    )
    are_phrases = not (is_named or isinstance(column, int) or re.search(r'[\d"]|\b\w\b', later))
    for delimiter in _DELIMITERS:
        widths = [len(row) for row in _rows(later, delimiter)]
        for width, rows in Counter(widths[:-1] or widths).most_common(1):
            if width > 1 and rows >= NEARLY_ALL * (len(widths) - 1):
                return delimiter, True
        if delimiter == "|" and (any(each in later for each in ",;") or are_phrases):
            break
    return next((each for each in ";," if each in later), "\t"), False


def _layout(
    lines: list[str], delimiter: str, is_table: bool, column: Column, known: Collection[str]
) -> _Layout:
    ends = itertools.accumulate(map(len, lines))
    parsed = ((_cells_of_line(line, delimiter), end) for line, end in zip(lines, ends, strict=True))
    filled = list(itertools.islice((pair for pair in parsed if any(pair[0])), 1000))
    rows, count = [row for row, _ in filled], 0
    if isinstance(column, str) and column != ALL:
        for index, line in enumerate(rows[:MOST_HEADINGS]):
            if _place_of(column, line if is_table else [delimiter.join(line)]) is not None:
                count = index + 1
    if column != ALL and not count:
        if has_numbered_header(rows, known):
            return _Layout(delimiter, rows[:1], rows[1:], filled[0][1], (_ON_NUMBERED_HEADER,))
        count = count_headings(rows, is_table, known)
    return _Layout(delimiter, rows[:count], rows[count:], filled[count - 1][1] if count else 0)


def _place_of(name: str, header: Row) -> int | None:
    header, name = [each.removeprefix("#") for each in header], name.removeprefix("#")
    for names, wanted in (header, name), ([each.casefold() for each in header], name.casefold()):
        if names.count(wanted.strip()) > 1:
            raise SymbolError(f"several columns are called {name!r}; give --column a number")
        if wanted.strip() in names:
            return names.index(wanted.strip())
    return None


def _index_of(column: Column, layout: _Layout) -> int:
    header = layout.headings[-1] if layout.headings else []
    width = statistics.mode(map(len, layout.body)) if layout.body else len(header)
    if isinstance(column, str) and (index := _place_of(column, header)) is not None:
        # R writes no name above its row names.
        is_full = (
            sum(len(row) == width and bool(row[-1]) for row in layout.body) > len(layout.body) / 2
        )
        are_names = len({row[0] for row in layout.body}) == len(layout.body)
        return index + (len(header) == width - 1 and is_full and are_names)
    if isinstance(column, int) and 1 <= column <= max(width, len(header)):
        return column - 1
    names = f", called {listed(header)}" if header else " and no header"
    raise SymbolError(f"there is no column {column!r}; it has {counted(width, 'column')}{names}")


def _column(rows: Iterable[Row], index: int, layout: _Layout, is_table: bool) -> Iterator[str]:
    if not is_table and sum(len(row) > 1 for row in layout.body) > len(layout.body) // 2:
        raise SymbolError("its rows differ in width, so it has no columns; leave out --column")
    for row in rows:
        if len(row) > index and (cell := row[index].strip()):
            yield cell
        elif any(map(str.strip, row)):
            yield ""


def _require_wrapped(layout: _Layout, wraps: bool) -> None:
    width, header = len(layout.body[0]), layout.headings[-1] if layout.headings else []
    is_wide = width >= _WRAPPED_WIDTH and (len(header) < width - 1 or len(layout.body) == 1)
    if is_wide and (wraps or layout.delimiter == _SPACES or len(layout.body[-1]) < width):
        return
    if is_wide and len(layout.body) < _FEWEST_ROWS:
        return
    names = f" ({listed(header, 8)})" * (len(header) == width)
    is_decimal = width == 2 and layout.delimiter == "," and not header
    decimals = " If those are decimal commas, the first column is the whole part." * is_decimal
    raise ManyColumnsError(
        f"it could be a table of {width} columns{names} or one sequence. --column N or NAME reads "
        f"one column, and --column {ALL} reads every cell, row by row.{decimals}"
    )


def _has_phrases(layout: _Layout) -> bool:
    """Cells of several words, such as `deep sleep`, are labels only if they recur."""
    cells = [cell for row in layout.body for cell in row if cell]
    words = {word for cell in cells for word in WORD.findall(cell)}
    has_breaks = not words.issuperset(cells) and not all(map(is_numeral, words))
    return has_breaks and len(set(cells)) <= len(cells) // 2
