"""Text in which each character is a symbol, and FASTA and FASTQ files."""

import re
import unicodedata

from kt_coder.analysis.symbols.labels import alphabet_for
from kt_coder.analysis.symbols.sequences import Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.summary import counted
from kt_coder.analysis.symbols.tables import ALL, Column, ManyColumnsError, cells_in
from kt_coder.analysis.symbols.text import sample_lines
from kt_coder.theory.windows import width_of

_FASTA_HEADER = re.compile(r"(?:^|(?<=\r))[>;][^\r\n]*", re.MULTILINE)
_FASTQ_RECORD = re.compile(r"@.*\n(.*)\n\+.*\n.*(?:\n|\Z)")
_RESIDUES = re.compile(r"[A-Za-z*.\-\s]*")


def is_fasta(text: str) -> bool:
    sample = "".join(sample_lines(text)).strip()
    residues = _FASTA_HEADER.sub("", sample)
    is_headed = sample[:1] in (">", ";") and re.search(r"(^|[\r\n])>", sample)
    return bool(is_headed and _RESIDUES.fullmatch(residues))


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
        return "".join(cells.items), cells.notes
    if is_fasta(text) or (text[:1] == ">" and text.count(">") == 1):
        records = len(re.findall(r"(?:^|[\r\n])>", text.lstrip()))
        joined = ", and joined the records" * (records > 1)
        note = f"Skipped {counted(records, 'FASTA header')}{joined}."
        return _one_case(_FASTA_HEADER.sub("", text.lstrip()), note, declared)
    if _FASTQ_RECORD.match(text):
        reads = _FASTQ_RECORD.findall(text)
        note = f"Joined {counted(len(reads), 'FASTQ read')}, without their names and qualities."
        return _one_case("".join(reads), note, declared)
    _refuse_cells(text, declared)
    return text, ()


def _one_case(residues: str, note: str, declared: Labels) -> tuple[str, tuple[str, ...]]:
    """Lower case marks repeats in a genome, and is no other base."""
    upper = residues.upper()
    if upper == residues or any(str(label).islower() for label in declared):
        return residues, (note,)
    return upper, (note, "Lower case was read as upper case.")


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
