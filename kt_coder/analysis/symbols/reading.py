"""The way in: anything that a user may give, as `Symbols`."""

import operator
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kt_coder.analysis.symbols.arrays import NPY_MAGIC, from_array, from_npy
from kt_coder.analysis.symbols.labels import declared_labels, is_numeral, labelled, number_in
from kt_coder.analysis.symbols.letters import from_letters
from kt_coder.analysis.symbols.recognition import TABLE, typed_kind
from kt_coder.analysis.symbols.sequences import KINDS, Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.tables import Column
from kt_coder.analysis.symbols.text import SAMPLE, WORD, as_text
from kt_coder.analysis.symbols.values import from_digits, from_values
from kt_coder.errors import OptionError
from kt_coder.models.base import BYTES
from kt_coder.native.buffers import as_bytes

_DIGITS = re.compile(r"[01,;\s\ufeff]+")
_DIGITS_PER_SLIP = 8
_LONGEST_VALUE = 32
_ONE_IN_EACH_BYTE = re.compile(rb"(?=[\t-\r]*+[^\t-\r])[\0-\x1f]++")


class Reader(NamedTuple):
    """How to read: the options `symbols`, `column` and `alphabet`, checked."""

    kind: str | None = None
    column: Column = None
    declared: Labels | None = None

    @classmethod
    def of(cls, kind: str | None = None, column: Any = None, alphabet: Any = None) -> Reader:
        if kind not in (None, *KINDS):
            raise OptionError(f"symbols is one of {', '.join(KINDS)}, not {kind!r}")
        if column is not None and kind in ("bits", "bytes"):
            raise OptionError(f"a file of {kind} has no columns; read it as values")
        if alphabet is not None and kind in ("bits", "digits"):
            raise OptionError(f"the alphabet of {kind} is 0 and 1; read it as letters or values")
        if column is not None and (not isinstance(column, str) or column.isdecimal()):
            column = int(column) if isinstance(column, str) else operator.index(column)
        return cls(
            kind or (None if column is None else "values"), column, declared_labels(alphabet)
        )

    @property
    def is_plain(self) -> bool:
        """Whether a file needs no parsing, and so can be read in parts."""
        return self.kind in (None, "bits", "bytes") and self.declared is None

    def read(self, data: Any) -> Symbols:
        """With no kind, bytes are bytes, a string is digits or letters, and an array values."""
        if isinstance(data, str):
            if self.kind in ("bits", "bytes"):
                raise SymbolError(f"a string is text; to read it as {self.kind}, encode it")
            return self._from_text(data, self.kind or self._string_kind(data))
        if not isinstance(data, bytes | bytearray | memoryview):
            return self._from_array(data)
        content = data if isinstance(data, bytes) else bytes(as_bytes(data))
        kind = self.kind or ("bytes" if self.declared is None else self._file_kind(content))
        if kind in ("bits", "bytes"):
            return Symbols(content, kind) if self.declared is None else self._from_bytes(content)
        if kind != "letters" and _ONE_IN_EACH_BYTE.fullmatch(content):
            note = "Each byte was read as one number, since it holds no text."
            return from_array(np.frombuffer(content, np.uint8), kind, self._numbers(kind), note)
        if content.startswith(NPY_MAGIC):
            return from_npy(content, kind, self.column, self._numbers(kind))
        return self._from_text(content, kind)

    def _numbers(self, kind: str) -> Labels | None:
        return (0, 1) if kind == "digits" else self.declared

    def _string_kind(self, text: str) -> str:
        if self.declared is not None:
            return self._text_kind()
        strays = _DIGITS.sub("", text)
        if not strays or (len(strays) * _DIGITS_PER_SLIP < len(text) and not strays.isdecimal()):
            return "digits"
        words = WORD.findall(text[:SAMPLE])
        are_values = all(map(is_numeral, words)) or 2 * len(set(words)) <= len(words)
        if len(words) > 1 and are_values and 1 < max(map(len, words)) < _LONGEST_VALUE:
            raise SymbolError(
                "it could be values or their letters; give symbols='values' or symbols='letters'"
            )
        return "letters"

    def _text_kind(self) -> str:
        return "letters" if all(len(str(each)) == 1 for each in self.declared or ()) else "values"

    def _file_kind(self, content: bytes) -> str:
        kind = typed_kind(content)
        if kind is None and re.match(rb"[^\0-\x08]{0,4096}[\0-\x08]", content):
            return "bytes"
        if kind == "digits" and not re.search(b"[01]{2}", content[:4096]):
            return "values"
        return "values" if kind in ("values", TABLE) else self._text_kind()

    def _from_text(self, content: bytes | str, kind: str) -> Symbols:
        if kind == "digits":
            return from_digits(as_text(content), self.column)
        reader = from_letters if kind == "letters" else from_values
        return reader(as_text(content), self.column, self.declared)

    def _from_bytes(self, content: bytes) -> Symbols:
        """The alphabet is of numbers, or else of characters."""
        names = list(map(str, self.declared or ()))
        declared = tuple(map(number_in, names))
        if None in declared:
            declared = tuple("".join(names).encode())
        if not set(declared) <= set(range(BYTES)) or len(set(declared)) < len(declared):
            raise OptionError("an alphabet of bytes is of different numbers from 0 to 255")
        found = Symbols(content).numbered()
        return labelled(found.labels or (), found.array(), "bytes", declared)

    def _from_array(self, data: Any) -> Symbols:
        if self.column is not None:
            raise OptionError("columns belong to files; give the column itself")
        if self.kind in ("bits", "digits"):
            return from_array(data, "digits", (0, 1))
        if self.kind == "bytes" and self.declared is None:
            return Symbols(from_array(data, "bytes", tuple(range(BYTES))).data)
        symbols = from_array(data, self.kind or "values", self.declared)
        is_bits = self.kind is None and symbols.labels == (0, 1)
        return replace(symbols, kind="digits") if is_bits else symbols
