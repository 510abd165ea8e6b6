"""The lengths of `fallback`'s codes for a short block, in one call on tables that are kept.

There, setting up the tables for each length would take far longer than counting.
"""

from kt_coder.models.base import BYTES
from kt_coder.models.weighting.tree_depth import auto_depth
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I16s, Struct, U8s, struct, zeros
from kt_coder.theory.logarithms import kt_context_bits, kt_symbol_bits, log2
from kt_coder.theory.tree_search import by_sorting
from kt_coder.theory.tree_search.by_sorting import SortingSearch
from kt_coder.theory.tree_search.recursion import SMALL_BYTES, Recursion

LONGEST = 4096

_RESCALE_BITS = 512
_RESCALE = 2.0**_RESCALE_BITS
_advance = by_sorting.advance.function


@struct
class _Counter(Struct):
    search: SortingSearch
    depths: U8s  # of the tree, by the number of bytes that occur
    singles: I16s  # these two are all zero between calls
    pairs: I16s
    changes: I16s  # from each byte's being used or not to the next's
    order_0: float
    order_1: float
    tree: float
    memoryless: float


_spares: list[_Counter] = []


def short_lengths(data: Buffer, with_tree: bool) -> tuple[float, float, float, float]:
    """The log loss of orders 0 and 1; and that of `tree` and of its root, less at most a bit."""
    try:
        counter = _spares.pop()
    except IndexError:
        counter = _new_counter()
    _measure(counter, data, len(data), with_tree)
    lengths = counter.order_0, counter.order_1, counter.tree, counter.memoryless
    _spares.append(counter)
    return lengths


def _new_counter() -> _Counter:
    depths = bytes([0, 0, *map(auto_depth, range(2, BYTES + 1))])
    # As large as any block needs.
    most = max(depths)
    widest = Recursion(alphabet=BYTES, depth=most, length=LONGEST + most, small=zeros(SMALL_BYTES))
    return _Counter(
        search=SortingSearch.of(b"", widest),
        depths=depths,
        singles=zeros(2 * BYTES),
        pairs=zeros(2 * BYTES * BYTES),
        changes=zeros(2 * 4),
    )


@kernel
def _measure(counter: _Counter, data: U8s, size: int, with_tree: int) -> None:
    _count(counter, data, size)
    if with_tree:
        _weigh_trees(counter, data, size)
    previous = 0
    for index in range(size):
        counter.singles[data[index]] = counter.pairs[previous << 8 | data[index]] = 0
        previous = data[index]


@inline
def _count(counter: _Counter, data: U8s, size: int) -> None:
    """KT's odds against each byte, multiplied up. A zero stands before the start."""
    singles, pairs, previous = counter.singles, counter.pairs, 0
    odds_0, odds_1, bits_0, bits_1 = 1.0, 1.0, 0, 0
    for index in range(size):
        byte = data[index]
        visits = singles[previous] + (previous == 0) - 1  # it has been counted, but not followed
        odds_0 *= (2 * index + BYTES) / (2 * singles[byte] + 1)
        odds_1 *= (2 * visits + BYTES) / (2 * pairs[previous << 8 | byte] + 1)
        singles[byte] += 1
        pairs[previous << 8 | byte] += 1
        previous = byte
        if odds_0 > _RESCALE:
            odds_0, bits_0 = odds_0 / _RESCALE, bits_0 + _RESCALE_BITS
        if odds_1 > _RESCALE:
            odds_1, bits_1 = odds_1 / _RESCALE, bits_1 + _RESCALE_BITS
    counter.order_0, counter.order_1 = bits_0 + log2(odds_0), bits_1 + log2(odds_1)


@inline
def _weigh_trees(counter: _Counter, data: U8s, size: int) -> None:
    changes, used, flag, naming = counter.changes, 0, 0, 0.0
    for byte in range(BYTES):  # as in `used_bytes.code_flags`
        is_used = int(counter.singles[byte] > 0)
        changes[2 * flag + is_used] += 1
        used, flag = used + is_used, is_used
    for at in range(0, 4, 2):
        naming += kt_context_bits(changes[at] + changes[at + 1], 2)
        naming -= kt_symbol_bits(changes[at]) + kt_symbol_bits(changes[at + 1])
        changes[at] = changes[at + 1] = 0
    # Its tally has room for any byte, so they need not be ranked.
    search, recursion = counter.search, counter.search.recursion
    recursion.alphabet, recursion.depth, recursion.length = used, counter.depths[used], size
    search.data, search.count, search.leaf_count = data, max(size - recursion.depth, 0), 0
    while not _advance(search):
        pass
    counter.tree = int(naming) + recursion.weighted_bits
    counter.memoryless = int(naming) + recursion.memoryless_bits
