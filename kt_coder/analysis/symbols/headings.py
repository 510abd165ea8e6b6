"""The rows of a typed file that are no data: titles, a header and a total."""

import itertools
import re
from collections import Counter
from collections.abc import Collection

from kt_coder.analysis.symbols.labels import is_numeral
from kt_coder.analysis.symbols.summary import shown
from kt_coder.analysis.symbols.text import NEARLY_ALL, WORD

type Row = list[str]

MOST_HEADINGS = 20

_RARE = 0.01  # the chance that a row of data holds a label that no other does
_RARE_NUMBER = 0.05  # the same, where the row is also just what pandas would write
_NO_VALUE = re.compile(r"#?n/?a|nan|null|none|-?inf(inity)?|#[a-z/0]+[!?]", re.IGNORECASE)
_TOTAL = re.compile(r"\W*(total|sum|mean|average)\b", re.IGNORECASE)


class _Later:
    """What a column holds, below where any heading can be."""

    def __init__(self, cells: Counter[str]) -> None:
        self.cells = cells
        numerals = sum(count for cell, count in cells.items() if is_numeral(cell))
        self.is_numeric = numerals > NEARLY_ALL * cells.total()
        self.singles = sum(count == 1 for count in cells.values())
        self.is_small_set = bool(cells) and self.singles <= _RARE * cells.total()
        self.has_numbers = numerals > 0

    def is_usual(self, cell: str) -> bool:
        words = cell.split()
        is_seen = cell in self.cells or all(word in self.cells for word in words)
        is_number = all(map(is_numeral, words)) or 2 * sum(map(str.isdigit, cell)) > len(cell) + 1
        return is_seen or (is_number and self.has_numbers) or bool(_NO_VALUE.fullmatch(cell))

    def rules_out(self, number: str) -> bool:
        """Whether it is missing from so many recurring numbers that it is hardly one of them."""
        is_settled = len(self.cells) > 1 and self.singles + 1 <= _RARE_NUMBER * self.cells.total()
        return self.is_numeric and is_settled and number not in self.cells


def has_numbered_header(rows: list[Row], known: Collection[str]) -> bool:
    """pandas calls columns that have no names 0, 1, 2 and so on."""
    if not rows or rows[0] != list(map(str, range(len(rows[0])))):
        return False
    return all(len(row) == len(rows[0]) for row in rows) and any(
        name not in known and _Later(Counter(filter(None, cells))).rules_out(name)
        for name, *cells in zip(*rows, strict=True)
    )


def count_headings(rows: list[Row], is_table: bool, known: Collection[str]) -> int:
    """A heading has words where later rows have numbers, or only a few other words."""
    most = min(MOST_HEADINGS, len(rows) // 2)
    if is_table and len(rows) > 2:
        by_column = itertools.zip_longest(*rows[most:])
        columns = [_Later(Counter(filter(None, cells))) for cells in by_column]
    else:
        cells = Counter(word for row in rows[most:] for word in WORD.findall(" ".join(row)))
        cells.update(cell for row in rows[most:] for cell in row if " " in cell)
        columns = [_Later(cells)]
    filled = sum(bool(column.cells) for column in columns)
    for count, row in enumerate(rows[:most]):
        recurring = {*known, *itertools.chain(*rows[count + 1 : most])}
        strange = usual = 0
        for index, cell in enumerate(row):
            column = columns[min(index, len(columns) - 1)]
            if cell and (cell in recurring or column.is_usual(cell)):
                usual += cell in column.cells or not column.is_small_set
            elif cell and (column.is_numeric or column.is_small_set):
                strange += 1
        is_comment = row[0].startswith(("#", "//")) and not _NO_VALUE.fullmatch(row[0])
        is_title = is_comment or (filled > 2 and len(row) == 1)
        # pandas leaves the cell above its index empty.
        is_indexed = not row[0] and columns[0].cells.total() == len(rows) - most and filled > 1
        if not (is_title or is_indexed or strange > usual):
            return count
        if is_indexed or (not is_comment and 1 < filled <= sum(map(bool, row))):
            return count + 1  # a table has one header
    return most


def total_row(text: str, body: list[Row]) -> str:
    """The last line, if it starts as no other does, with a word such as Total."""
    last = "".join(text[-4096:].rstrip().splitlines()[-1:])
    is_rare = sum(bool(_TOTAL.match(row[0])) for row in body) <= 1
    return last if _TOTAL.match(last) and is_rare else ""


def note_on(skipped: str, what: str = "a heading") -> tuple[str, ...]:
    lines = [shown(line.strip(), 40) for line in skipped.splitlines() if line.strip(" \t,;")]
    which = what if len(lines) == 1 else f"{len(lines)} lines of title or header"
    return (f"Skipped {which}: {', '.join(lines[:3])}{', ...' * (len(lines) > 3)}.",) * bool(lines)
