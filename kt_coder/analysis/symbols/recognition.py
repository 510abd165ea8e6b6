"""Whether a file that was given with no options looks typed."""

import contextlib
import re

from kt_coder.analysis.symbols.arrays import NPY_MAGIC
from kt_coder.analysis.symbols.letters import is_fasta
from kt_coder.analysis.symbols.sequences import SymbolError
from kt_coder.analysis.symbols.tables import ManyColumnsError
from kt_coder.analysis.symbols.text import SAMPLE, as_text
from kt_coder.analysis.symbols.values import from_digits, from_values

TABLE = "table"

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_FEWEST_SYMBOLS = 8
_MOST_KINDS = 32
_LEAST_REPEATS = 4  # of each symbol, on average
_SHORTEST_LINE = 32  # of letters; shorter ones may be records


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
        return TABLE
    except SymbolError:
        return None


def hint(kind: str | None) -> tuple[str, ...]:
    """The note for a file of that kind that was read as bytes."""
    if kind == TABLE:
        return ("It looks like a table; --column reads the values in one of its columns.",)
    return (f"It looks like typed {kind}; --symbols {kind} reads it so.",) if kind else ()


def _kind_of(text: str) -> str | None:
    if is_fasta(text):
        return "letters"
    with contextlib.suppress(SymbolError):
        if from_digits(text, None).count >= _FEWEST_SYMBOLS:
            return "digits"
    lines = text.split()
    letters = "".join(lines)
    if letters.isalnum() and all(len(line) >= _SHORTEST_LINE for line in lines[:-1]):
        return "letters" if _is_small_set(len(letters), len(set(letters))) else None
    values = from_values(text, None, None)
    return "values" if _is_small_set(values.count, values.alphabet) else None


def _is_small_set(length: int, alphabet: int) -> bool:
    return length >= max(_FEWEST_SYMBOLS, _LEAST_REPEATS * alphabet) and alphabet <= _MOST_KINDS
