"""Many symbols from one table."""

from kt_coder.coder.range_coder import DECODE, ENCODE, RangeCoder
from kt_coder.distributions.cumulative import Shelf, decoded_symbol
from kt_coder.distributions.intervals import code_interval, foresight, integer_at, record, widen
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import float_bits, multiply_high, local_copy, unlikely, view, write_back


@kernel_for([(ENCODE, 1), (ENCODE, 4), (ENCODE, 8), (DECODE, 8)])
def code_from_table(
    mode: int, symbol_size: int, shared: RangeCoder, symbols: U8s, count: int, shelf: Shelf
) -> int:
    coder, table = local_copy(shared), local_copy(shelf.first)
    widen(mode, coder)
    low, width, bucket, mask = coder.low, coder.range, 0, (1 << table.bucket_bits) - 1
    for index in range(count):
        if mode == DECODE:
            place = float_bits(low / width + 1.0)
            symbol = table.first_symbols[bucket]
            low, width = foresight(coder, table.below[symbol], table.below[symbol + 1] - table.below[symbol])
            if unlikely(not 0 <= low < width):
                symbol = decoded_symbol(coder, table)
                low, width = foresight(coder, table.below[symbol], table.below[symbol + 1] - table.below[symbol])
            bucket = multiply_high(place - table.below[symbol] << 12, table.zooms[symbol]) >> 16 & mask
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
