"""Many symbols from one row of weights, through its cumulative counts."""

import itertools

from kt_coder.coder.range_coder import DECODE, ENCODE, RangeCoder
from kt_coder.distributions.intervals import (
    COUNT_BITS,
    code_interval,
    float_at,
    integer_at,
    is_past,
    record,
    widen,
)
from kt_coder.distributions.weights import count_scale, counts_of, probability_of, reciprocal_sum
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import F64s, I32s, I64s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import divide, local_copy, prefetch, unlikely, view, write_back

LARGE_ALPHABET = 2048  # a table past this outgrows the first cache, so the encoder prefetches

_LOOK_AHEAD = 16
_MAX_BUCKET_BITS = 17  # half a megabyte, to stay in cache


@struct
class Table(Struct):
    alphabet: int
    below: I64s  # the counts before each symbol, then all of them
    probabilities: F64s
    # A decoder cuts the range into equal buckets, and keeps the symbol at the start of each.
    bucket_bits: int
    first_symbols: I32s


def empty_table(mode: int, alphabet: int) -> Table:
    """With 16 buckets a symbol or more, the first guess is right about 97 times in 100."""
    bucket_bits = min((16 * alphabet - 1).bit_length(), _MAX_BUCKET_BITS) if mode == DECODE else 0
    return Table(
        alphabet=alphabet,
        below=zeros(8 * (alphabet + 1)),
        probabilities=zeros(8 * alphabet),
        bucket_bits=bucket_bits,
        first_symbols=zeros(4 * ((1 << bucket_bits) + 2)),
    )


@kernel
def fill_table(table: Table, row: U8s, itemsize: int) -> None:
    """A row that is not valid gives every symbol probability 0."""
    reciprocal = reciprocal_sum(row, itemsize, table.alphabet)
    scale = count_scale(reciprocal, table.alphabet)
    for symbol in range(table.alphabet):
        weight = float_at(row, itemsize, symbol) if reciprocal else 0.0
        table.below[symbol + 1] = table.below[symbol] + counts_of(weight, scale)
        table.probabilities[symbol] = probability_of(weight, reciprocal)
    symbol = 0
    for bucket in range((1 << table.bucket_bits) + 2):
        start = bucket << (COUNT_BITS - table.bucket_bits)
        while symbol + 1 < table.alphabet and table.below[symbol + 1] <= start:
            symbol += 1
        table.first_symbols[bucket] = symbol


@inline
def _decoded_symbol(coder: RangeCoder, table: Table) -> int:
    bucket = divide(coder.low, (coder.range >> table.bucket_bits) + 1)  # may be one too low
    symbol = table.first_symbols[bucket]
    if unlikely(is_past(coder, table.below[symbol + 1])):
        last = table.first_symbols[bucket + 2]
        while symbol < last:
            middle = (symbol + last + 1) >> 1
            if is_past(coder, table.below[middle]):
                symbol = middle
            else:
                last = middle - 1
    return symbol


@kernel_for([*itertools.product([ENCODE], (1, 4, 8), (False, True)), (DECODE, 8, False)])
def code_from_table(
    mode: int,
    symbol_size: int,
    is_large: int,
    shared: RangeCoder,
    symbols: U8s,
    count: int,
    filled: Table,
) -> int:
    coder, table = local_copy(shared), local_copy(filled)
    widen(mode, coder)
    upcoming = integer_at(symbols, symbol_size, 0)  # reading one ahead saves an eighth
    for index in range(count):
        if mode == DECODE:
            symbol = _decoded_symbol(coder, table)
            view(symbols, "int64")[index] = symbol
        else:
            symbol, upcoming = upcoming, integer_at(symbols, symbol_size, min(index + 1, count - 1))
            if is_large:
                later = integer_at(symbols, symbol_size, min(index + _LOOK_AHEAD, count - 1))
                prefetch(table.below, later)
                prefetch(table.probabilities, later)
            if unlikely(not 0 <= symbol < table.alphabet):
                return index
        probability, below = table.probabilities[symbol], table.below[symbol]
        if unlikely(probability <= 0.0):
            return index
        code_interval(mode, coder, below, table.below[symbol + 1] - below)
        record(coder, symbol, probability)
    write_back(shared, coder)
    return count
