"""Whether a file that was given with no options looks typed."""

import contextlib
import re

from kt_coder.analysis.symbols.arrays import NPY_MAGIC
from kt_coder.analysis.symbols.headings import MOST_HEADINGS
from kt_coder.analysis.symbols.labels import is_numeral
from kt_coder.analysis.symbols.letters import title_of
from kt_coder.analysis.symbols.residues import holds_residues
from kt_coder.analysis.symbols.sequences import SymbolError
from kt_coder.analysis.symbols.tables import ManyColumnsError
from kt_coder.analysis.symbols.text import NEARLY_ALL, SAMPLE, as_text
from kt_coder.analysis.symbols.values import StrayWordError, from_digits, from_values

TABLE = "table"

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_LABEL = re.compile(r"[\w .,+\-/?*()]+")
_FEWEST_SYMBOLS = 8
_MOST_KINDS = 32
_LEAST_REPEATS = 4  # of each symbol, on average
_SHORTEST_LINE = 32  # of digits; shorter ones may be numbers
_SHORTEST_BLOCK = 5


def typed_kind(content: bytes) -> str | None:
    """`digits`, `letters`, `values` or `TABLE`, judged by its start; None for any other file."""
    if content.startswith(NPY_MAGIC):
        return "values"
    sample = bytes(content[:SAMPLE])
    if _CONTROL.search(sample):
        return None
    try:
        text = as_text(sample.decode(errors="ignore"))
        if len(content) > SAMPLE and text.lstrip()[:1] == "[":
            text = text.rpartition(",")[0] + "]"
        elif len(content) > SAMPLE and (cut := re.search(r"[\r\n][^\r\n]{0,99}\Z|,[^,]*\Z", text)):
            text = text[: cut.start()]
        return _kind_of(text)
    except ManyColumnsError:
        return TABLE if _is_regular(text) else None
    except StrayWordError:
        return "values" if len(text.split()) * NEARLY_ALL <= len(text.splitlines()) else None
    except SymbolError:
        return None


def hint(kind: str | None) -> str | None:
    """The doubt about a file of that kind that was read as bytes."""
    if kind == TABLE:
        return "It looks like a table, of which --column reads one column"
    return kind and f"It looks like typed {kind}, which --symbols {kind} reads"


def _kind_of(text: str) -> str | None:
    if holds_residues(text):
        return "letters"
    with contextlib.suppress(SymbolError):
        if from_digits(text, None).count >= _FEWEST_SYMBOLS:
            return "digits"
    if _are_letters(text[len(title_of(text)) :].split()):
        return "letters"
    values = from_values(text, None, None)
    labels, lines = values.labels or (), len(text.strip().splitlines())
    if all(isinstance(label, int | float) for label in labels):
        return "values" if values.count >= _FEWEST_SYMBOLS else None
    if not all(_LABEL.fullmatch(str(label)) for label in labels):
        return None
    is_column = values.count <= lines
    is_small = len(labels) <= _MOST_KINDS
    return "values" if (is_column or is_small) and _recur(values.count, len(labels)) else None


def _is_regular(text: str) -> bool:
    """Verse and source code can pass for a table, but seldom in every line."""
    lines = [line for line in text.splitlines()[MOST_HEADINGS // 4 : -1] if line.strip()]
    bare = [re.sub('"[^"]*"', "", line.lstrip("\t")) for line in lines]
    are_numbers = all(map(is_numeral, " ".join(lines[:_FEWEST_SYMBOLS]).split()))
    counts = ({line.count(delimiter) for line in bare} for delimiter in ",;\t")
    is_even = any(len(each) == 1 and 0 not in each for each in counts)
    return len(lines) >= _FEWEST_SYMBOLS and (is_even or are_numbers)


def _are_letters(groups: list[str]) -> bool:
    """In lines or blocks of one length, which seldom recur."""
    letters = "".join(groups)
    shortest = _SHORTEST_BLOCK if letters.isalpha() else _SHORTEST_LINE
    widths = {len(group) for group in groups[:-1] or groups}
    if not letters.isalnum() or len(set(letters)) > _MOST_KINDS:
        return False
    are_blocks = len(widths) == 1 and min(widths) >= shortest and 2 * len(set(groups)) > len(groups)
    is_cut = min(widths) >= _SHORTEST_LINE or len(groups) == 1 or are_blocks
    return is_cut and _recur(len(letters), len(set(letters)))


def _recur(length: int, alphabet: int) -> bool:
    return length >= max(_FEWEST_SYMBOLS, _LEAST_REPEATS * alphabet)
