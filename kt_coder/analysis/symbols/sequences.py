"""A sequence to analyse, and the forms in which models take it."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from kt_coder.errors import KTError, OptionError
from kt_coder.models.base import BITS, BYTES, Model
from kt_coder.models.used_bytes import as_ranks, used_bytes
from kt_coder.native.memory import Buffer
from kt_coder.theory.windows import as_array, width_of

KINDS = ("bits", "bytes", "digits", "letters", "values")

type Labels = tuple[Hashable, ...]


class SymbolError(KTError, ValueError):
    """The input is not a sequence of the symbols that were asked for."""


class Input(NamedTuple):
    """The arguments of a model's `encode`, and that model."""

    model: Model
    data: Buffer
    length: int


@dataclass(frozen=True)
class Symbols:
    """With `labels`, `data` holds each symbol's place among them. Without, it is a plain file."""

    data: Buffer
    kind: str = "bytes"  # one of KINDS
    labels: Labels | None = None
    is_declared: bool = False  # whether the labels were known before the data was seen
    notes: tuple[str, ...] = ()  # sentences on what was skipped or changed

    @property
    def alphabet(self) -> int:
        if self.labels is None:
            return BITS if self.kind == "bits" else BYTES
        return max(len(self.labels), 1)

    @property
    def is_binary(self) -> bool:
        """Bytes are not, even if only two occur."""
        return self.alphabet == BITS and self.kind != "bytes"

    @property
    def count(self) -> int:
        if self.labels is None and self.kind == "bits":
            return 8 * len(self.data)
        return len(self.data) // width_of(self.alphabet)

    def array(self) -> Any:
        return as_array(self.data, self.alphabet)

    def numbered(self) -> Symbols:
        """With labels: a plain file's are both bits, or the bytes that occur."""
        if self.labels is not None:
            return self
        if self.kind == "bits":
            return replace(self, data=np.unpackbits(self.array()), labels=(0, 1), is_declared=True)
        used = used_bytes(self.data)
        return replace(self, data=as_ranks(self.data, used), labels=tuple(used))

    def packed(self) -> Buffer:
        """For a sequence of at most two symbols, eight to a byte."""
        return self.data if self.labels is None else np.packbits(self.array()).tobytes()

    def spelt(self) -> Buffer:
        """Its labels if each fits a byte, and otherwise their places."""
        codes = [ord(x) if isinstance(x, str) and len(x) == 1 else x for x in self.labels or ()]
        if not codes or not all(type(code) is int and 0 <= code < BYTES for code in codes):
            return self.data
        if len(set(codes)) < len(codes):
            return self.data
        return bytes(self.data).translate(bytes(codes).ljust(BYTES))  # type: ignore[arg-type]

    def compact(self) -> Buffer:
        """As a general compressor should get it."""
        return self.packed() if self.alphabet == BITS else self.spelt()

    def model_for(self, model: Model) -> Model:
        """The form of `model` that codes this sequence."""
        if self.labels is None and self.kind == "bytes":
            return model
        model = model.over(self.alphabet)
        if model.symbol_bits == 1 and self.alphabet > BITS:
            raise OptionError(f"{model} takes only two symbols, not {self.alphabet:,}")
        return model

    def input_for(self, model: Model) -> Input:
        model = self.model_for(model)
        if model.is_declared:
            return Input(model, self.numbered().data, self.count)
        if model.symbol_bits == 1 and self.labels is not None:
            return Input(model, self.packed(), self.count)
        data = (self.numbered() if self.kind == "bits" and model.symbol_bits > 1 else self).spelt()
        return Input(model, data, model.symbols_in(len(data)))

    def split(self, pieces: int) -> Iterator[Symbols]:
        """Consecutive pieces, as equal as can be."""
        width = width_of(self.alphabet)
        units = len(self.data) // width
        return self.cut_at(units * number // pieces * width for number in range(pieces + 1))

    def cut_at(self, edges: Iterable[int]) -> Iterator[Symbols]:
        """`edges` are in bytes of `data`, and include both ends."""
        for start, stop in itertools.pairwise(edges):
            yield replace(self, data=self.data[start:stop])

    def first(self, count: int) -> Symbols:
        """Of a plain file's bits, as many whole bytes as that fills."""
        is_packed = self.labels is None and self.kind == "bits"
        size = count // 8 if is_packed else count * width_of(self.alphabet)
        return replace(self, data=self.data[:size])
