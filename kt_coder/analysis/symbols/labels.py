"""From the labels in a sequence to their places in its alphabet."""

import csv
import itertools
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from kt_coder.analysis.symbols.sequences import Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.summary import listed, shown
from kt_coder.errors import OptionError
from kt_coder.theory.windows import MAX_ALPHABET, checked_alphabet, width_of

# Without leading zeros, which make a code such as 007 a word.
_NUMBER = re.compile(r"[-+\u2212]?((0|[1-9]\d{0,99})([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # or three decimals, so it stays a word
_TRUTHS = {"false": 0, "true": 1}
_RANGE = re.compile(r"(-?\d{1,18})\.\.(-?\d{1,18})", re.ASCII)
_SLICE = 1 << 20


def number_in(cell: str) -> int | float | None:
    """What the cell spells, however it was exported: 1, 1.0, 1,0, 1e+00 and TRUE are all 1."""
    if not _NUMBER.fullmatch(cell) or _THOUSANDS.fullmatch(cell):
        return _TRUTHS.get(cell.lower())
    number = Decimal(cell.replace(",", ".").replace("\u2212", "-"))
    return int(number) if number == int(number) else float(number)


def is_numeral(cell: str) -> bool:
    return cell.isdecimal() or number_in(cell) is not None


def first_seen(items: Iterable[Hashable]) -> tuple[list[Any], Any]:
    """The distinct items, and the index among them of each item."""
    indices, rest = array("I"), iter(items)
    known: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    while part := array("I", map(known.__getitem__, itertools.islice(rest, _SLICE))):
        indices += part
        check_distinct(len(known) // 2)  # spellings may yet merge
    return list(known), np.frombuffer(indices, np.uint32)


def check_distinct(count: int) -> None:
    if count > MAX_ALPHABET:
        raise SymbolError(
            f"it has over {MAX_ALPHABET:,} different symbols; round or group them into fewer"
        )


def alphabet_for(found: Sequence[Hashable], declared: Labels | None) -> Labels:
    if declared is not None:
        if strays := list(dict.fromkeys(itertools.filterfalse(set(declared).__contains__, found))):
            raise SymbolError(f"it holds {listed(strays, 5)}; the alphabet is {listed(declared)}")
        return declared
    distinct: set[Any] = set(found)
    check_distinct(len(distinct))
    try:
        return tuple(sorted(distinct))
    except TypeError:  # labels of several types
        return tuple(sorted(distinct, key=repr))


def labelled(
    found: Sequence[Hashable], indices: Any, kind: str, declared: Labels | None, *notes: str
) -> Symbols:
    """The sequence `found[indices]`. Numbers that are all 0 or 1 may be either."""
    if declared is None and kind != "letters" and set(found) <= {0, 1}:
        declared = (0, 1)
    labels = alphabet_for(found, declared)
    places = {label: place for place, label in enumerate(labels)}
    table = np.array([places[label] for label in found], f">u{width_of(len(labels))}")
    parts = (table[indices[at : at + _SLICE]].tobytes() for at in range(0, len(indices), _SLICE))
    return Symbols(b"".join(parts), kind, labels, declared is not None, notes)


def declared_labels(alphabet: Any) -> Labels | None:
    """From a size, a collection of labels, or text such as `ACGT`, `low,high` or `1..6`."""
    if alphabet is None:
        return None
    if isinstance(alphabet, str):
        alphabet = _labels_in(unicodedata.normalize("NFC", alphabet))
    elif not hasattr(alphabet, "__len__"):
        alphabet = range(checked_alphabet(alphabet))
    checked_alphabet(len(alphabet))
    labels = tuple(map(plain, alphabet))
    if len(set(labels)) < len(labels):
        raise OptionError(f"the alphabet repeats {shown(Counter(labels).most_common(1)[0][0])}")
    return labels


def plain(label: Any) -> Hashable:
    """A Python value in place of NumPy's, and a whole number as an `int`."""
    if isinstance(label, np.generic) and label.dtype.kind not in "mM":
        label = label.item()
    return int(label) if isinstance(label, bool | float) and label % 1 == 0 else label


def _labels_in(text: str) -> Sequence[Hashable]:
    if span := _RANGE.fullmatch(text.strip()):
        return range(int(span[1]), int(span[2]) + 1)
    [cells] = csv.reader([" ".join(text.split())], skipinitialspace=True)
    items = [cell.strip() for cell in cells] if len(cells) > 1 else text.split()
    if len(items) > 1 and all(items):
        return items
    return list("".join(text.split()))
