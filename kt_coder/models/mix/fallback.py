"""The simpler codes that `mix` never loses to. Their lengths are found without coding."""

from array import array
from collections.abc import Callable, Sequence

from kt_coder.models.base import BYTES, Coded
from kt_coder.models.mix.short_lengths import LONGEST, short_lengths
from kt_coder.models.used_bytes import as_ranks, odds_against, used_bytes
from kt_coder.models.weighting.tree_depth import auto_depth
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, F64s, I64s, U8s, U32s, zeros
from kt_coder.theory.logarithms import kt_context_bits, kt_symbol_bits
from kt_coder.theory.tree_search.search import search_trees

TREE_LEVEL = 3  # and above
TREE_LEAD_BITS = 8  # that the tree must win by, since it is slower to write and to read

_ROUNDING_BITS = 2  # by which `kt_lengths` can exceed the length of a real code
_FIRST_BYTE_BITS = 32  # the most that one byte adds to a KT code
_LEAST_START = 1 << 16
_LEAST_COUNTED, _SMALL_COUNTS = 1 << 14, 128


def shortest(
    best: Coded, data: Buffer, level: int, code: Callable[[str], Coded], pause: Callable[[], object]
) -> Coded:
    """`best`, or a shorter code that `code` made with the model that it was given the name of."""

    def against(name: str) -> Coded:
        return min(best, code(name), key=lambda coded: coded.coded_bits)

    has_tree = level >= TREE_LEVEL and len(data) > 0
    lengths: Sequence[float]
    if is_short := len(data) <= LONGEST:
        limit = 8 * (len(best.payload) - 1) + 0.5  # these lengths are exact; a byte must be saved
        *lengths, tree_bits, memoryless_bits = short_lengths(data, has_tree)
    else:
        limit = best.coded_bits + _ROUNDING_BITS
        lengths = kt_lengths(data, limit)
    for order, length in enumerate(lengths):
        if length <= limit:
            best = against(f"markov-256:order={order}")
    if not has_tree:
        return best
    if not is_short:
        tree_bits, memoryless_bits = _tree_lengths(data, best.coded_bits, min(lengths), pause)
    to_beat = tree_bits + TREE_LEAD_BITS
    # A low order often does as well, in a fraction of the time.
    for name in ["markov:order=0"] * (memoryless_bits < to_beat) + ["markov:order=1", "tree"]:
        if to_beat < best.coded_bits:
            best = against(name)
    return best


def _tree_lengths(
    data: Buffer, limit: int, kt_bits: float, pause: Callable[[], object]
) -> tuple[float, float]:
    """The log loss of `tree`, less at most a bit; and about that of its root alone.

    Once the first is known to pass `limit`, both may fall short.
    """
    used = used_bytes(data)
    if len(used) == BYTES and kt_bits - _FIRST_BYTE_BITS > limit:
        return limit, limit  # it then mixes the two KT codes, on all but the first byte
    naming_bits = odds_against(used).bit_length() - 1
    if len(used) == 1:
        return naming_bits, naming_bits
    # Where the mixer is at its fastest, the tree's code for the start is often too long already.
    start = limit + _LEAST_START
    for length in [start] * (2 * start < len(data)) + [len(data)]:
        symbols = as_ranks(memoryview(data)[:length], used)
        found = search_trees(symbols, length, len(used), auto_depth(len(used)), pause).recursion
        if naming_bits + found.weighted_bits > limit:
            break
    return naming_bits + found.weighted_bits, naming_bits + found.memoryless_bits


def kt_lengths(data: Buffer, limit: float) -> tuple[int, int]:
    """The log loss of each order in bits, to within one. Counting stops once both pass `limit`."""
    singles, pairs, lengths = zeros(8 * BYTES), zeros(4 * BYTES * BYTES), array("d", [0, 0])
    start = 0
    while start < len(data) and min(lengths) <= limit + 1:
        # Where they would pass it at the rate so far, which is seldom over 8 bits a byte.
        rate = min(lengths) / start if start else 8
        stop = max(int(1.05 * limit / rate), start + start // 2, start + _LEAST_COUNTED)
        _count_pairs(data, start, min(stop, len(data)), pairs, singles)
        start = min(stop, len(data))
        _add_up(pairs, singles, data[start - 1], lengths, zeros(8 * _SMALL_COUNTS))
    return int(lengths[0]), int(lengths[1])


@kernel
def _count_pairs(data: U8s, start: int, stop: int, pairs: U32s, singles: I64s) -> None:
    previous = data[start - 1] if start else 0  # a zero stands before the start
    for index in range(start, stop):
        pairs[previous << 8 | data[index]] += 1
        previous = data[index]
        singles[previous] += 1


@kernel
def _add_up(pairs: U32s, singles: I64s, last: int, lengths: F64s, how_often: I64s) -> None:
    """Logarithms are slow, so `how_often` gathers the pairs that have each small count."""
    size, order_0, order_1 = 0, 0.0, 0.0
    for byte in range(BYTES):
        size += singles[byte]
        order_0 -= kt_symbol_bits(singles[byte])
        visits = singles[byte] + (byte == 0) - (byte == last)
        if visits:
            order_1 += kt_context_bits(visits, BYTES)
            for pair in range(byte << 8, byte + 1 << 8):
                if pairs[pair] >= _SMALL_COUNTS:
                    order_1 -= kt_symbol_bits(pairs[pair])
                else:
                    how_often[pairs[pair]] += 1
    for count in range(1, _SMALL_COUNTS):
        if how_often[count]:
            order_1 -= how_often[count] * kt_symbol_bits(count)
    lengths[0], lengths[1] = order_0 + kt_context_bits(size, BYTES), order_1


KERNELS = _count_pairs, _add_up  # that only long blocks need
