"""Huffman code lengths, with ties broken and long codes shortened as zlib and gzip do it."""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import I64s, Struct, U8s, struct, zeros
from kt_coder.unpacking.deflate.pieces import SYMBOLS

_NODES = 2 * SYMBOLS
_HEIGHT_BITS = 10


@struct
class Forest(Struct):
    keys: I64s  # of each node: its weight, and below that its height
    parents: I64s
    depths: I64s
    heap: I64s  # from index 1
    merged: I64s  # the nodes, in the order that they left the heap
    at_depth: I64s


def new_forest() -> Forest:
    return Forest(**{name: zeros(8 * _NODES) for name in Forest.offsets})


@inline
def fit_lengths(forest: Forest, weights: I64s, count: int, longest: int, lengths: U8s) -> None:
    leaves = _plant(forest, weights, count)
    merges = _merge(forest, leaves, count)
    for symbol in range(count):
        lengths[symbol] = 0
    for depth in range(longest + 1):
        forest.at_depth[depth] = 0
    forest.depths[forest.heap[1]] = too_deep = 0
    for index in range(2 * merges - 1, -1, -1):
        node = forest.merged[index]
        depth = forest.depths[forest.parents[node]] + 1
        too_deep += depth > longest
        forest.depths[node] = depth = min(depth, longest)
        if node < count:
            lengths[node] = depth
            forest.at_depth[depth] += 1
    if too_deep:
        _shorten(forest, too_deep, count, longest, lengths)


@inline
def _plant(forest: Forest, weights: I64s, count: int) -> int:
    """Put the symbols that occur in the heap, and at least two."""
    leaves, last = 0, -1
    for symbol in range(count):
        if weights[symbol]:
            leaves, last = leaves + 1, symbol
            forest.heap[leaves], forest.keys[symbol] = symbol, weights[symbol] << _HEIGHT_BITS
    while leaves < 2:
        extra = last + 1 if last < 2 else 0
        leaves, last = leaves + 1, max(last, extra)
        forest.heap[leaves], forest.keys[extra] = extra, 1 << _HEIGHT_BITS
    for index in range(leaves >> 1, 0, -1):
        _sink(forest, index, forest.heap[index], leaves)
    return leaves


@inline
def _merge(forest: Forest, leaves: int, first_node: int) -> int:
    heap, keys, mask = forest.heap, forest.keys, (1 << _HEIGHT_BITS) - 1
    for step in range(leaves - 1):
        size, node, least = leaves - 1 - step, first_node + step, heap[1]
        _sink(forest, 1, heap[size + 1], size)
        second = heap[1]
        forest.merged[2 * step], forest.merged[2 * step + 1] = least, second
        forest.parents[least] = forest.parents[second] = node
        height = max(keys[least] & mask, keys[second] & mask) + 1
        keys[node] = (keys[least] & ~mask) + (keys[second] & ~mask) + height
        _sink(forest, 1, node, size)
    return leaves - 1


@inline
def _sink(forest: Forest, index: int, node: int, size: int) -> None:
    heap, keys = forest.heap, forest.keys
    while 2 * index <= size:
        child = 2 * index
        child += child < size and keys[heap[child + 1]] <= keys[heap[child]]
        if keys[node] <= keys[heap[child]]:
            break
        heap[index], index = heap[child], child
    heap[index] = node


@inline
def _shorten(forest: Forest, too_deep: int, count: int, longest: int, lengths: U8s) -> None:
    """Make room by moving shallower leaves down, then deal out the depths, rarest leaf first."""
    at_depth = forest.at_depth
    for _ in range(too_deep + 1 >> 1):
        depth = longest - 1
        while not at_depth[depth]:
            depth -= 1
        at_depth[depth] -= 1
        at_depth[depth + 1] += 2
        at_depth[longest] -= 1
    index = 0
    for depth in range(longest, 0, -1):
        for _ in range(at_depth[depth]):
            while forest.merged[index] >= count:
                index += 1
            lengths[forest.merged[index]] = depth
            index += 1
