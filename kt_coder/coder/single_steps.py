"""One symbol a call, at a tenth of what a call with arrays costs.

A step that is refused leaves the coder as it was, so the caller can take the path for arrays,
which explains the fault.
"""

from typing import Annotated, Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder
from kt_coder.distributions.arrays import Array, kernel_floats
from kt_coder.distributions.bits import code_checked_bit
from kt_coder.distributions.intervals import REFUSED
from kt_coder.distributions.rows import code_row
from kt_coder.distributions.weights import MAX_ALPHABET
from kt_coder.native.kernel import kernel, kernel_for
from kt_coder.native.memory import Pointer, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, write_back

SCALAR_FLOATS = frozenset((float, np.float64, np.float32))
SCALAR_INTEGERS = frozenset((int, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQ")))


@struct
class _Request(Struct):
    coder: Annotated[Any, Pointer(RangeCoder)]
    p_one: float
    row: U8s
    itemsize: int
    alphabet: int
    symbol: int


@kernel
def _decode_bit(request: _Request) -> int:
    coder = local_copy(request.coder[0])
    bit = code_checked_bit(DECODE, coder, request.p_one, 0)
    if bit != REFUSED:
        write_back(request.coder[0], coder)
    return bit


@kernel_for(DIRECTIONS)
def _code_row(mode: int, request: _Request) -> int:
    if request.alphabet > MAX_ALPHABET:
        return REFUSED
    coder = local_copy(request.coder[0])
    symbol = code_row(mode, coder, request.row, request.itemsize, request.alphabet, request.symbol)
    if symbol != REFUSED:
        write_back(request.coder[0], coder)
    return symbol


class BitDecoder:
    """Set `request.p_one`, then call `decode`. A method that did both would cost a fifth more."""

    def __init__(self, coder: RangeCoder) -> None:
        self.request = _Request(coder=coder)
        self.decode = _decode_bit.bound(self.request)


class RowCoder:
    def __init__(self, mode: int, coder: RangeCoder) -> None:
        self._request = _Request(coder=coder)
        self._run = _code_row[mode].bound(self._request)

    def code(self, row: Array, symbol: int = 0) -> int:
        """Returns the symbol, or `REFUSED`."""
        request = self._request
        request.row = row = kernel_floats(row)
        request.itemsize, request.alphabet, request.symbol = row.itemsize, len(row), symbol
        return self._run()
