"""Sequences over the symbols 0 to m - 1, as kernels read them.

A symbol takes one byte, or above 256 symbols two, the high one first. A *window* is a symbol and
the `order` before it; its *cell* is those as the digits of a number, the oldest highest.
"""

import operator
from typing import Any

lazy import numpy as np

from kt_coder.errors import OptionError
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Buffer, Struct, U8s, struct

MAX_ALPHABET = 1 << 16


def checked_alphabet(alphabet: int) -> int:
    if not hasattr(alphabet, "__index__") or not 1 <= alphabet <= MAX_ALPHABET:
        raise OptionError(f"an alphabet has 1 to {MAX_ALPHABET:,} symbols, not {alphabet!r}")
    return operator.index(alphabet)


@inline
def width_of(alphabet: int) -> int:
    """In bytes."""
    return 1 + (alphabet > 256)


def as_array(data: Buffer, alphabet: int) -> Any:
    return np.frombuffer(data, f">u{width_of(alphabet)}")


def as_data(symbols: Any, alphabet: int) -> bytes:
    values = np.asarray(symbols)
    if values.ndim != 1 or not np.isin(values, range(checked_alphabet(alphabet))).all():
        raise ValueError(f"give a flat sequence of whole numbers from 0 to {alphabet - 1}")
    return values.astype(f">u{width_of(alphabet)}").tobytes()


@inline
def symbol_at(data: U8s, alphabet: int, index: int) -> int:
    if width_of(alphabet) == 1:
        return data[index]
    return data[2 * index] << 8 | data[2 * index + 1]


@inline
def put_symbol(data: U8s, alphabet: int, index: int, symbol: int) -> None:
    if width_of(alphabet) == 1:
        data[index] = symbol
    else:
        data[2 * index], data[2 * index + 1] = symbol >> 8, symbol


@struct
class Windows(Struct):
    data: U8s
    alphabet: int
    order: int
    # Set by `start_at`.
    contexts: int
    context: int


@inline
def start_at(windows: Windows, index: int) -> None:
    """`index` is at least the order."""
    windows.contexts, windows.context = 1, 0
    for earlier in range(index - windows.order, index):
        windows.contexts *= windows.alphabet
        windows.context *= windows.alphabet
        windows.context += symbol_at(windows.data, windows.alphabet, earlier)


@inline
def next_cell(windows: Windows, index: int) -> int:
    """Of the window that ends at `index`, which is one on from the last."""
    data, alphabet = windows.data, windows.alphabet
    cell = windows.context * alphabet + symbol_at(data, alphabet, index)
    windows.context = cell - windows.contexts * symbol_at(data, alphabet, index - windows.order)
    return cell


def greatest_order(alphabet: int, cells: int) -> int:
    """With at most so many cells; 0 if there is none, or only one symbol."""
    order = 0
    while alphabet > 1 and alphabet ** (order + 2) <= cells:
        order += 1
    return order
