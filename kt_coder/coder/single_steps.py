"""One symbol a call, or a few from one row, at a fraction of what other calls cost.

A call that is refused leaves the coder as it was, so the caller can take the path for arrays,
which explains the fault.
"""

import ctypes
from struct import Struct as Packing
from typing import Annotated, Any

import numpy as np

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, ENCODE, RangeCoder
from kt_coder.distributions.arrays import KERNEL_FLOATS, Array, doubles
from kt_coder.distributions.bits import code_checked_bit
from kt_coder.distributions.intervals import REFUSED, float_at, integer_at, widen
from kt_coder.distributions.rows import code_in_row
from kt_coder.distributions.weights import MAX_ALPHABET, reciprocal_sum
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Pointer, Struct, U8s, address, struct
from kt_coder.native.scalars import local_copy, view, write_back

SCALAR_FLOATS = frozenset((float, np.float64, np.float32))
SCALAR_INTEGERS = frozenset((int, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQ")))

_COPIED_ROW = 1024  # up to this many weights, a copy is quicker than finding their address


@struct
class _Request(Struct):
    coder: Annotated[Any, Pointer(RangeCoder)]
    p_one: float


@kernel
def _decode_bit(request: _Request) -> int:
    coder = local_copy(request.coder[0])
    bit = code_checked_bit(DECODE, coder, request.p_one, 0)
    if bit != REFUSED:
        write_back(request.coder[0], coder)
    return bit


class BitDecoder:
    """Set `request.p_one`, then call `decode`. A method that did both would cost a fifth more."""

    def __init__(self, coder: RangeCoder) -> None:
        self.request = _Request(coder=coder)
        self.decode = _decode_bit.bound(self.request)


@struct
class _Sizes(Struct):
    alphabet: int
    weight: int
    count: int
    symbol: int  # 0 if a decoder only returns its last one


_pack_sizes = Packing("4q").pack  # a tenth of the time that making a `_Sizes` takes


@inline
def _can_encode(sizes: _Sizes, row: U8s, symbols: U8s) -> bool:
    """Asked first, since a carry into the code would outlast a refusal."""
    for index in range(sizes.count):
        symbol = integer_at(symbols, sizes.symbol, index)
        if not (0 <= symbol < sizes.alphabet and float_at(row, sizes.weight, symbol) > 0.0):
            return False
    return True


@kernel_for(DIRECTIONS)
def _code_few(mode: int, shared: RangeCoder, given: _Sizes, row: U8s, symbols: U8s) -> int:
    coder, sizes, symbol = local_copy(shared), local_copy(given), 0
    if sizes.alphabet > MAX_ALPHABET:
        return REFUSED
    reciprocal = reciprocal_sum(row, sizes.weight, sizes.alphabet)
    if reciprocal <= 0.0 or (mode == ENCODE and not _can_encode(sizes, row, symbols)):
        return REFUSED
    for index in range(sizes.count):
        widen(mode, coder)
        if mode == ENCODE:
            symbol = integer_at(symbols, sizes.symbol, index)
        symbol = code_in_row(mode, coder, row, sizes.weight, sizes.alphabet, reciprocal, symbol)
        if symbol == REFUSED:
            return REFUSED
        if mode == DECODE and sizes.symbol:
            view(symbols, "int64")[index] = symbol
    write_back(shared, coder)
    return symbol


_CODE_FEW = {mode: _code_few[mode] for mode in DIRECTIONS}


def code_few(
    mode: int, coder: RangeCoder, row: Array, count: int, symbols: Any, symbol_size: int
) -> int:
    """Returns the last symbol, or `REFUSED`. `symbols` is an argument for `Kernel.quick`."""
    if row.dtype not in KERNEL_FLOATS:
        row = doubles(row)
    if (alphabet := len(row)) <= _COPIED_ROW:
        weights: Any = row.tobytes()
    else:
        row = np.ascontiguousarray(row)
        weights = ctypes.c_void_p(address(row))
    sizes = _pack_sizes(alphabet, row.itemsize, count, symbol_size)
    return _CODE_FEW[mode].quick(ctypes.byref(coder), sizes, weights, symbols)
