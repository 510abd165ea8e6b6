"""Text in which each character is a symbol."""

import re
import unicodedata

from kt_coder.analysis.symbols.headings import note_on
from kt_coder.analysis.symbols.labels import alphabet_for
from kt_coder.analysis.symbols.residues import residues_in
from kt_coder.analysis.symbols.sequences import Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.tables import ALL, Column, ManyColumnsError, cells_in
from kt_coder.analysis.symbols.text import SAMPLE, sample_lines
from kt_coder.theory.windows import width_of

_TITLE_SHARE = 10


def title_of(text: str) -> str:
    """A first line that has letters of its own, above a sequence of a few others."""
    first = re.match(r"\s*[^\r\n]*", text[:SAMPLE])[0]  # type: ignore[index]
    rest = "".join(text[len(first) : SAMPLE].split())
    is_sequence = rest.isalnum() and len(rest) > _TITLE_SHARE * max(len(first), len(set(rest)))
    own = [char for char in first if not char.isspace() and char not in rest]
    return first if is_sequence and 2 * len(own) > len(first.strip()) else ""


def from_letters(text: str, column: Column, declared: Labels | None) -> Symbols:
    declared = declared and tuple("".join(map(str, declared)))
    if declared and len(set(declared)) < len(declared):
        raise SymbolError("an alphabet of letters has one character for each symbol")
    text, notes = _sequence_in(text, column, declared or ())
    text = unicodedata.normalize("NFC", text)
    characters = set(text)
    spaces = set(filter(str.isspace, characters))
    labels = alphabet_for(sorted(characters - spaces), declared)
    table = {ord(str(label)): place for place, label in enumerate(labels)}
    places = text.translate(table | dict.fromkeys(map(ord, spaces)))
    data = places.encode("latin-1" if width_of(len(labels)) == 1 else "utf-16-be", "surrogatepass")
    return Symbols(data, "letters", labels, declared is not None, notes)


def _sequence_in(text: str, column: Column, declared: Labels) -> tuple[str, tuple[str, ...]]:
    """The part of the text that holds letters, and notes on the rest."""
    if column == ALL:
        return text, ()
    if column is not None:
        cells = cells_in(text, column)
        items = list(cells.items)
        if len(set(items)) <= len(items) / 2 and any(len(item) > 1 for item in items):
            raise SymbolError("that column holds words that recur; --symbols values reads those")
        return "".join(items), cells.notes
    if found := residues_in(text, declared):
        return found
    title = title_of(text)
    body = text.removeprefix(title)
    _refuse_cells(body, declared)
    return body, note_on(title)


def _refuse_cells(text: str, declared: Labels) -> None:
    """One letter to a cell is ambiguous if there are also headings, commas or quotes."""
    sample = "".join(sample_lines(text))
    letters = "".join(sample.split())
    if declared and set(letters) <= set(declared):
        return
    try:
        cells = list(cells_in(sample, None, wraps=True).items)
    except ManyColumnsError:
        if all(len(cell) == 1 for cell in cells_in(sample, 1).items):
            raise
    except SymbolError:
        return
    else:
        if 1 < len(cells) < len(letters) and all(len(cell) < 2 for cell in cells):
            raise SymbolError(
                "it could be one letter in each cell, or text in which separators and headings are "
                f"letters too. --symbols values reads the cells, and --column {ALL} every character"
            )
