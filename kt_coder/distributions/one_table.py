"""Many symbols from one table."""

from kt_coder.coder.range_coder import DECODE, ENCODE, RangeCoder
from kt_coder.distributions.cumulative import Shelf, decoded_symbol
from kt_coder.distributions.intervals import code_interval, integer_at, record, widen
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import local_copy, unlikely, view, write_back


@kernel_for([(ENCODE, 1), (ENCODE, 4), (ENCODE, 8), (DECODE, 8)])
def code_from_table(
    mode: int, symbol_size: int, shared: RangeCoder, symbols: U8s, count: int, shelf: Shelf
) -> int:
    coder, table = local_copy(shared), local_copy(shelf.first)
    widen(mode, coder)
    for index in range(count):
        if mode == DECODE:
            symbol = decoded_symbol(coder, table)
            view(symbols, "int64")[index] = symbol
        else:
            symbol = integer_at(symbols, symbol_size, index)
            if unlikely(not 0 <= symbol < table.alphabet):
                return index
        probability, below = table.probabilities[symbol], table.below[symbol]
        if unlikely(probability <= 0.0):
            return index
        code_interval(mode, coder, below, table.below[symbol + 1] - below)
        record(coder, symbol, probability)
    write_back(shared, coder)
    return count
