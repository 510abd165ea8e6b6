"""Sequences from lists, NumPy arrays, .npy files and pandas."""

import io
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from kt_coder.analysis.symbols.labels import check_distinct, first_seen, labelled, number_in, plain
from kt_coder.analysis.symbols.sequences import Labels, SymbolError, Symbols
from kt_coder.analysis.symbols.tables import ALL, Column

NPY_MAGIC = np.lib.format.MAGIC_PREFIX


def from_array(data: Any, kind: str, declared: Labels | None, *notes: str) -> Symbols:
    """One symbol in each element. A categorical declares its categories."""
    if hasattr(categorical := getattr(data, "cat", data), "categories"):
        found, indices = list(map(plain, categorical.categories)), np.asarray(categorical.codes)
        if (indices < 0).any():
            raise _missing(int(indices.argmin()), "missing")
        if declared is None:
            check_distinct(len(found))
            return labelled(found, indices, kind, tuple(found) or None, *notes)
    found, indices = _distinct(data if isinstance(data, list | tuple) else _as_row(data))
    for index, label in enumerate(found):
        if _is_missing(label):
            raise _missing(int((indices == index).argmax()), label)
    if declared and not any(isinstance(label, str) for label in found):
        declared = tuple(map(_as_number, declared))  # they may have been typed
    return labelled(found, indices, kind, declared, *notes)


def from_npy(content: bytes, kind: str, column: Column, declared: Labels | None) -> Symbols:
    try:
        values = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise SymbolError(f"NumPy cannot read it: {error}") from None
    if names := values.dtype.names:
        place = names.index(column) + 1 if column in names else column
        if place not in range(1, len(names) + 1):
            raise SymbolError(f"its fields are {', '.join(names)}; pick one with --column")
        values = values[names[int(place or 0) - 1]]
    elif column not in (None, ALL):
        table = values if values.ndim > 1 else values.reshape(values.size, 1)
        if column not in range(1, table.shape[-1] + 1):
            raise SymbolError(f"it has columns 1 to {table.shape[-1]:,}, and no {column!r}")
        values = table[..., int(column or 0) - 1]
    notes = [f"Its shape is {values.shape}, and it was read row by row."] * (
        values.squeeze().ndim > 1
    )
    return from_array(values.ravel(), kind, declared, *notes)


def _as_row(data: Any) -> Any:
    values = np.asarray(data)
    if values.ndim == 0:  # such as a path, an open file or a generator
        raise SymbolError(
            f"data is bytes, a string, or a list or array of symbols, not {type(data).__name__}"
        )
    if values.ndim != 1:
        raise SymbolError(f"symbols are one row, not an array of shape {values.shape}")
    if np.ma.is_masked(data):
        raise _missing(int(data.mask.argmax()), "masked")
    return values


def _distinct(values: Any) -> tuple[list[Hashable], Any]:
    if not isinstance(values, np.ndarray) or values.dtype.hasobject:
        try:
            found, indices = first_seen(values)
        except TypeError as error:
            raise SymbolError(
                f"symbols are one row of labels, of no other shape: {error}"
            ) from None
    else:
        distinct = np.sort(np.unique_values(values))
        check_distinct(len(distinct))
        found, indices = list(distinct), distinct.searchsorted(values)
    return list(map(plain, found)), indices


def _is_missing(label: Any) -> bool:
    if isinstance(label, float):
        return not math.isfinite(label)
    return label is None or not isinstance(same := label == label, bool | np.bool) or not same


def _as_number(label: Hashable) -> Hashable:
    number = number_in(label) if isinstance(label, str) else None
    return label if number is None else number


def _missing(index: int, what: object) -> SymbolError:
    return SymbolError(f"symbol {index} is {what}; leave it out, or give it a label")
