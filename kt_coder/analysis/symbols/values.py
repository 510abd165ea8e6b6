"""Typed values, and typed 0s and 1s."""

import re
import unicodedata
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from kt_coder.analysis.symbols.labels import first_seen, is_numeral, labelled, number_in
from kt_coder.analysis.symbols.sequences import Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.summary import counted, listed, shown
from kt_coder.analysis.symbols.tables import ALL, Cells, Column, cells_in
from kt_coder.analysis.symbols.text import NEARLY_ALL, SAMPLE, index_of, place

_STRAY = re.compile(r"[^01,;\s]")
_NOT_DIGITS = bytes(set(range(256)) - set(b"01"))
_AS_BITS = bytes.maketrans(b"01", b"\0\1")
_LONG_WORD = 40  # characters, on average; such words are lines of a sequence
_FEWEST_NUMBERS = 8  # runs of digits that could all start with 1 by chance
_LONGEST_NUMBER = 7
_SMALL_ALPHABET = 64
_MANY_REPEATS = 10


class StrayWordError(SymbolError):
    """Among numbers."""


def from_values(text: str, column: Column, declared: Labels | None) -> Symbols:
    cells = cells_in(text, column, set(map(str, declared or ())))
    words, indices, notes = _gathered(cells)
    are_lines = len(words) > len(indices) // 2 and sum(map(len, words)) > _LONG_WORD * len(words)
    if are_lines and column is None and declared is None:
        raise SymbolError(
            f"it could be {counted(len(indices), 'long value')}, or letters that run together. "
            f"--symbols letters reads those, and --column {ALL} the values"
        )
    typed = [unicodedata.normalize("NFKC", word) for word in words]
    found, names = _as_labels(typed), list(map(str, declared or ()))
    if declared is not None:
        both = _as_labels(typed + names)
        found, declared = both[: len(typed)], tuple(dict.fromkeys(both[len(typed) :]))
    elif column != ALL:
        _require_one_kind(words, indices, text, cells.start)
    return labelled(found, indices, "values", declared, *notes, *_on_slips(found, indices))


def from_digits(text: str, column: Column) -> Symbols:
    runs = re.findall("[01]{2,}", text[:SAMPLE])
    is_plain = not _STRAY.search(text)
    if is_plain and (column == ALL or (column is None and any(run[0] == "0" for run in runs))):
        return _from_plain_digits(text)
    cells = cells_in(text, column, wraps=True)
    if is_plain and cells.are_words and not runs:
        return _from_plain_digits(text, *cells.notes)
    words, indices, notes = _gathered(cells)
    digits = [_digits_in(word, text, cells.start) for word in words]
    is_run = np.array([len(each) > 1 for each in digits], bool)
    run_count = int(is_run[indices].sum())
    are_numbers = all(len(run) <= _LONGEST_NUMBER and number_in(run) is not None for run in digits)
    if are_numbers and column != ALL and run_count >= _FEWEST_NUMBERS:
        raise SymbolError(
            f"it could be {len(indices):,} numbers such as {digits[is_run.argmax()]}, or their "
            "digits as bits. --symbols values reads the numbers; --symbols letters, or digits "
            f"with --column {ALL}, reads the bits"
        )
    if 0 < run_count < (1 - NEARLY_ALL) * len(indices):
        notes += (
            f"Read {counted(run_count, 'cell')} such as {digits[is_run.argmax()]} as several bits.",
        )
    return _from_plain_digits("".join(np.array(digits, object)[indices]), *notes)


def _from_plain_digits(text: str, *notes: str) -> Symbols:
    return Symbols(text.encode().translate(_AS_BITS, _NOT_DIGITS), "digits", (0, 1), True, notes)


def _digits_in(word: str, text: str, start: int) -> str:
    if not (stray := re.search("[^01]", word)):
        return word
    if (number := number_in(word)) in (0, 1):
        return str(number)
    found = repr(stray[0]) + f" (U+{ord(stray[0]):04X})" * (not stray[0].isascii())
    where = place(text, index_of(word, text, start) + stray.start())
    raise SymbolError(f"{where}: expected 0 or 1, found {found}")


def _gathered(cells: Cells) -> tuple[list[str], Any, tuple[str, ...]]:
    """The distinct cells that are not blank, the index of each one in turn, and the notes."""
    words, indices = first_seen(cells.items)
    if "" not in words:
        return words, indices, cells.notes
    blank = words.index("")
    kept = indices[indices != blank]
    note = f"Skipped {counted(len(indices) - len(kept), 'empty cell')}."
    return words[:blank] + words[blank + 1 :], kept - (kept > blank), (*cells.notes, note)


def _as_labels(words: list[str]) -> list[Hashable]:
    """Numbers if all are; a column of words keeps its 'true' and its '1.0' as typed."""
    numbers = list(map(number_in, words))
    return list(words if None in numbers else numbers)


def _on_slips(labels: list[Hashable], indices: Any) -> Iterator[str]:
    """In a small alphabet, `REM` beside `rem.` is likely one, as is a word that never recurs."""
    if len(labels) > _SMALL_ALPHABET:
        return
    if len(indices) >= _MANY_REPEATS * len(labels) > 0:
        singles = [labels[index] for index in np.flatnonzero(np.bincount(indices) == 1)]
        if words := [label for label in singles if isinstance(label, str)]:
            yield f"These occur only once, and may be no data: {listed(words, 5)}."
    by_letters: dict[str, str] = {}
    for label in labels:
        letters = re.sub(r"[\s.]", "", label).casefold() if isinstance(label, str) else ""
        if len(letters) > 1 and (other := by_letters.setdefault(letters, str(label))) != label:
            yield f"{shown(other)} and {shown(label)} look alike, but count as different symbols."
            return


def _require_one_kind(words: list[str], indices: Any, text: str, start: int) -> None:
    are_numerals = np.array(list(map(is_numeral, words)), bool)
    if not are_numerals.all() and are_numerals[indices].mean() > NEARLY_ALL:
        word = words[are_numerals.argmin()]
        raise StrayWordError(
            f"{place(text, index_of(word, text, start))}: {shown(word)} is not a number like the "
            "rest. Remove it, or list it in --alphabet to make it a symbol"
        )
