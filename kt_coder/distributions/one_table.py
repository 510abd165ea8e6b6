"""Many symbols from one table.

Finding where the code points takes a division. The decoder does not wait for it: that place within
one symbol's counts, zoomed to the whole range, is already the place of the next symbol.
"""

from kt_coder.coder.range_coder import DECODE, ENCODE, RangeCoder
from kt_coder.distributions.cumulative import Shelf, Table, code_from_table, decoded_symbol
from kt_coder.distributions.intervals import (
    COUNT_BITS,
    ROUGH_BITS,
    integer_at,
    rough_count,
    span,
    widen,
)
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import I64s, U8s
from kt_coder.native.scalars import divide, local_copy, unlikely, write_back

_DROPPED_BITS = COUNT_BITS - ROUGH_BITS
_ZOOM_BITS = 32  # after the binary point


@kernel_for((1, 4, 8))
def encode_from_table(
    symbol_size: int, shared: RangeCoder, symbols: U8s, count: int, shelf: Shelf
) -> int:
    coder, table = local_copy(shared), local_copy(shelf.first)
    widen(ENCODE, coder)
    alphabet = max(table.alphabet, 0)  # the two tests of a symbol then compile to one
    for index in range(count):
        symbol = integer_at(symbols, symbol_size, index)
        if unlikely(not 0 <= symbol < alphabet) or unlikely(table.probabilities[symbol] <= 0.0):
            return index
        code_from_table(ENCODE, coder, table, symbol, symbol)
    write_back(shared, coder)
    return count


@inline
def _holds_code(coder: RangeCoder, table: Table, symbol: int) -> bool:
    below, after = table.below[symbol], table.below[symbol + 1]
    return 0 <= coder.low - span(coder, below) < span(coder, after - below)


@kernel
def decode_from_table(
    shared: RangeCoder, symbols: I64s, count: int, shelf: Shelf, zooms: I64s
) -> int:
    coder, table = local_copy(shared), local_copy(shelf.first)
    for symbol in range(table.alphabet):
        counts = table.below[symbol + 1] - table.below[symbol]
        zooms[symbol] = divide(1 << table.bucket_bits + _ZOOM_BITS, (counts >> _DROPPED_BITS) + 1)
    widen(DECODE, coder)
    bucket, last_bucket = 0, (1 << table.bucket_bits) - 1
    for index in range(count):
        target = rough_count(coder.low, coder.range)
        symbol = table.first_symbols[bucket]
        if unlikely(not _holds_code(coder, table, symbol)):
            symbol = decoded_symbol(coder, table)
        if unlikely(table.probabilities[symbol] <= 0.0):
            return index
        within = (target >> _DROPPED_BITS) - (table.below[symbol] >> _DROPPED_BITS)
        bucket = within * zooms[symbol] >> _ZOOM_BITS & last_bucket
        code_from_table(DECODE, coder, table, symbol, symbol)
        symbols[index] = symbol
    write_back(shared, coder)
    return count
