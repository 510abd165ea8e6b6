"""The simpler codes that `mix` never loses to. Their lengths are found without coding."""

from collections.abc import Callable

from kt_coder.models.base import BYTES, Coded
from kt_coder.models.used_bytes import as_ranks, odds_against, used_bytes
from kt_coder.models.weighting.tree_depth import auto_depth
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import float_bits, from_float_bits, local_copy, write_back
from kt_coder.theory.tree_search.search import search_trees

TREE_LEVEL = 3  # and above
TREE_LEAD_BITS = 8  # that the tree must win by, since it is slower to write and to read

_ROUNDING_BITS = 2  # by which `kt_lengths` can exceed the length of a real code
_FIRST_BYTE_BITS = 32  # the most that one byte adds to a KT code
_LEAST_START = 1 << 16
_RUN = 16  # factors below 2**32 that a double can take at once
_EXPONENT_SHIFT = 52


@struct
class _Product(Struct):
    mantissa: float
    exponent: int


@struct
class _Tally(Struct):
    singles: U32s
    pairs: U32s
    steps: _Product  # the probability is a product of counts over a product of totals
    bytes_seen: _Product
    contexts_seen: _Product
    pairs_seen: _Product


def shortest(
    best: Coded, data: Buffer, level: int, code: Callable[[str], Coded], pause: Callable[[], object]
) -> Coded:
    """`best`, or a shorter code that `code` made with the model that it was given the name of."""

    def against(name: str) -> Coded:
        return min(best, code(name), key=lambda coded: coded.coded_bits)

    limit = best.coded_bits + _ROUNDING_BITS
    lengths = kt_lengths(data, limit)
    for order, length in enumerate(lengths):
        if length <= limit:
            best = against(f"markov-256:order={order}")
    if level < TREE_LEVEL or not len(data):
        return best
    tree_bits, memoryless_bits = _tree_lengths(data, best.coded_bits, min(lengths), pause)
    to_beat = tree_bits + TREE_LEAD_BITS
    # A low order often does as well, in a fraction of the time.
    for name in ["markov:order=0"] * (memoryless_bits < to_beat) + ["markov:order=1", "tree"]:
        if to_beat < best.coded_bits:
            best = against(name)
    return best


def _tree_lengths(
    data: Buffer, limit: int, kt_bits: int, pause: Callable[[], object]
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


def kt_lengths(data: Buffer, limit: int) -> tuple[int, int]:
    """The log loss of each order in bits, to within one. Counting stops once both pass `limit`."""
    one = _Product(mantissa=1.0)
    products = dict.fromkeys(("steps", "bytes_seen", "contexts_seen", "pairs_seen"), one)
    tally = _Tally(singles=zeros(4 * 256), pairs=zeros(4 << 16), **products)
    _tally(tally, data, len(data), limit)
    return _lengths(tally)


@inline
def _lengths(tally: _Tally) -> tuple[int, int]:
    order_0 = tally.steps.exponent - tally.bytes_seen.exponent
    return order_0, tally.contexts_seen.exponent - tally.pairs_seen.exponent


@kernel
def _tally(shared: _Tally, data: U8s, size: int, limit: int) -> None:
    tally = local_copy(shared)
    previous = visits = 0  # how often `previous` has been a context before
    for start in range(0, size, _RUN):
        for index in range(start, min(start + _RUN, size)):
            byte = data[index]
            pair = previous << 8 | byte
            seen, pair_seen = tally.singles[byte], tally.pairs[pair]
            tally.singles[byte], tally.pairs[pair] = seen + 1, pair_seen + 1
            tally.steps.mantissa *= index + 128.0
            tally.bytes_seen.mantissa *= seen + 0.5
            tally.contexts_seen.mantissa *= visits + 128.0
            tally.pairs_seen.mantissa *= pair_seen + 0.5
            previous, visits = byte, seen + (byte == 0)  # a zero stands before the start
        _normalise(tally.steps)
        _normalise(tally.bytes_seen)
        _normalise(tally.contexts_seen)
        _normalise(tally.pairs_seen)
        order_0, order_1 = _lengths(tally)
        if min(order_0, order_1) > limit:
            break
    write_back(shared, tally)


@inline
def _normalise(product: _Product) -> None:
    bits = float_bits(product.mantissa)
    exponent = (bits >> _EXPONENT_SHIFT) - 1023
    product.mantissa = from_float_bits(bits - (exponent << _EXPONENT_SHIFT))
    product.exponent += exponent
