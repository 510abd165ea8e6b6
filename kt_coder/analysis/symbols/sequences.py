"""Sequences to analyse, from bytes, typed digits and arrays, in the form that models take."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kt_coder.errors import KTError, OptionError
from kt_coder.models.base import BITS, BYTES
from kt_coder.native.buffers import as_bytes
from kt_coder.native.memory import Buffer

KINDS = ("bits", "bytes", "digits")

_STRAY = re.compile(r"[^01,;\s\ufeff]")  # joined files carry a UTF-8 mark each
_LINE_ENDS = "\n\r\x85\u2028\u2029"
_NOT_DIGITS = bytes(set(range(BYTES)) - set(b"01"))


class SymbolError(KTError, ValueError):
    """The input is not a sequence of the symbols that were asked for."""


@dataclass(frozen=True)
class Symbols:
    """`count` bits or bytes. Bits are packed high bit first, and zeros fill the last byte."""

    data: Buffer
    count: int
    alphabet: int

    def array(self) -> Any:
        """One uint8 for each symbol."""
        packed = np.frombuffer(self.data, np.uint8)
        return np.unpackbits(packed, count=self.count) if self.alphabet == BITS else packed

    def for_alphabet(self, alphabet: int) -> Symbols:
        """What a model reads: the bits of bytes, or one byte for each bit."""
        if alphabet == self.alphabet:
            return self
        if alphabet == BITS:
            return Symbols(self.data, 8 * self.count, BITS)
        return Symbols(self.array().tobytes(), self.count, BYTES)

    def split(self, pieces: int) -> Iterator[Symbols]:
        """Consecutive pieces of whole bytes, as equal as can be."""
        return self.cut_at(len(self.data) * number // pieces for number in range(pieces + 1))

    def cut_at(self, edges: Iterable[int]) -> Iterator[Symbols]:
        """`edges` are in bytes, and include both ends."""
        per_byte = 8 if self.alphabet == BITS else 1
        for start, stop in itertools.pairwise(edges):
            count = min(stop * per_byte, self.count) - start * per_byte
            yield Symbols(self.data[start:stop], count, self.alphabet)


def as_symbols(data: Any, kind: str | None = None) -> Symbols:
    """Bytes, typed digits or an array of symbols, read as one of `KINDS`.

    Without `kind`, bytes are bytes, a string is digits, and an array is bits if it holds only
    0 and 1. An array always has one symbol in each element.
    """
    if kind not in (None, *KINDS):
        raise OptionError(f"symbols is one of {', '.join(KINDS)}, not {kind!r}")
    if isinstance(data, Symbols):
        return data
    if isinstance(data, str):
        if kind not in (None, "digits"):
            raise SymbolError(f"a string is read as digits; to read it as {kind}, encode it")
        return _from_digits(data)
    if not isinstance(data, bytes | bytearray | memoryview):
        return _from_array(data, kind)
    content = data if isinstance(data, bytes) else bytes(as_bytes(data))
    if kind == "digits":
        return _from_digits(content.decode(errors="surrogateescape"))
    if kind == "bits":
        return Symbols(content, 8 * len(content), BITS)
    return Symbols(content, len(content), BYTES)


def _from_array(data: Any, kind: str | None) -> Symbols:
    values = np.asarray(data)
    if values.ndim == 0:  # such as a path, an open file or a generator
        raise SymbolError(
            f"data is bytes, a string of digits or an array of symbols, not {type(data).__name__}"
        )
    if values.ndim != 1 or values.dtype.kind not in "biuf":
        raise SymbolError(
            f"symbols are one row of whole numbers, not {values.dtype} of shape {values.shape}"
        )
    if kind is None:
        kind = "bits" if values.max(initial=0) <= 1 else "bytes"
    alphabet = BYTES if kind == "bytes" else BITS
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8)
    wrong = (narrow != values) | (narrow >= alphabet)
    if wrong.any():
        index = wrong.argmax()
        raise SymbolError(
            f"symbol {index} is {values[index]}, not a whole number from 0 to {alphabet - 1}"
        )
    packed = np.packbits(narrow) if alphabet == BITS else narrow
    return Symbols(packed.tobytes(), len(narrow), alphabet)


def _from_digits(text: str) -> Symbols:
    if stray := _STRAY.search(text):
        line, column = _place_after(text[: stray.start()])
        found = _named(stray[0])
        raise SymbolError(f"line {line}, column {column}: expected 0 or 1, found {found}")
    digits = np.frombuffer(text.encode().translate(None, _NOT_DIGITS), np.uint8)
    return Symbols(np.packbits(digits & 1).tobytes(), len(digits), BITS)


def _place_after(text: str) -> tuple[int, int]:
    """The line and column, counted without a list of lines, which could outgrow memory."""
    line = 1 + sum(map(text.count, _LINE_ENDS)) - text.count("\r\n")
    start = 1 + max(map(text.rfind, _LINE_ENDS))
    return line, 1 + len(text) - start - text.count("\ufeff", start)


def _named(char: str) -> str:
    if "\udc80" <= char <= "\udcff":
        return f"the byte 0x{ord(char) & 0xFF:02X}, which is not UTF-8; save the file as UTF-8"
    if char == '"':
        return f"{char!r}; save the cells without quotes"
    return repr(char) if char.isascii() else f"{char!r} (U+{ord(char):04X})"
