"""Exact counts of the symbols in a context, as a Patricia trie over their bits.

A node is a run of bits on which its symbols agree, and then either a fork or the symbol's end.
Memory is in *cells* of two nodes' size. A cell holds the two sides of a fork, or the head of a
context: three words for its user, and then its root.
"""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, Struct, U32s, struct, zeros
from kt_coder.native.scalars import leading_zeros

# A shape is a symbol that follows the run, below the mask of the fork's bit. A link leads from a
# fork to its sides; at a symbol's end it is the user's.
COUNT, SHAPE, LINK = range(3)
NODE_WORDS = 3
CELL_BYTES = 8 * NODE_WORDS
FORK_SHIFT = 16
FORKS_BYTES = 4 * FORK_SHIFT  # for `add_counts`

_SYMBOL_MASK = (1 << FORK_SHIFT) - 1


@struct
class Tries(Struct):
    words: U32s
    used: int  # cells
    room: int  # cells after each head, one for each fork that it can have; or 0 if they lie apart


def new_tries(cells: int, room: int) -> Tries:
    return Tries(words=zeros(cells * CELL_BYTES), room=room)


def room_for(alphabet: int) -> int:
    return (1 << (alphabet - 1).bit_length()) - 1


@inline
def new_head(tries: Tries) -> int:
    tries.used += 1 + tries.room
    return tries.used - 1 - tries.room


@inline
def cell_at(tries: Tries, number: int) -> U32s:
    return tries.words + 2 * NODE_WORDS * number


@inline
def root_of(tries: Tries, head: int) -> U32s:
    return cell_at(tries, head) + NODE_WORDS


@inline
def side_of(tries: Tries, fork: U32s, bit: int) -> U32s:
    return cell_at(tries, fork[LINK]) + NODE_WORDS * bit


@inline
def add_counts(tries: Tries, head: int, scale: float, row: F64s, forks: U32s) -> None:
    """To the row, each times `scale`. `forks` holds the links whose upper sides are yet to come."""
    node, waiting = root_of(tries, head), 0
    while True:
        while node[SHAPE] >> FORK_SHIFT:
            forks[waiting] = node[LINK]
            node, waiting = side_of(tries, node, 0), waiting + 1
        row[node[SHAPE]] += scale * node[COUNT]
        if not waiting:
            return
        waiting -= 1
        node = cell_at(tries, forks[waiting]) + NODE_WORDS


@inline
def add_symbol(tries: Tries, head: int, symbol: int, times: int) -> U32s:
    """Count it, and return its node. If `times` is 0, the caller must give that node a link."""
    node = root_of(tries, head)
    if not node[COUNT] | node[LINK]:
        node[SHAPE] = symbol
    while True:
        if (node[SHAPE] ^ symbol) & _SYMBOL_MASK > max(2 * (node[SHAPE] >> FORK_SHIFT) - 1, 0):
            _split(tries, head, node, symbol)
        node[COUNT] += times
        fork = node[SHAPE] >> FORK_SHIFT
        if not fork:
            return node
        node = side_of(tries, node, int(symbol & fork != 0))


@inline
def _split(tries: Tries, head: int, node: U32s, symbol: int) -> None:
    """Fork a run where `symbol` leaves it."""
    place = 63 - leading_zeros((node[SHAPE] ^ symbol) & _SYMBOL_MASK)
    sides = head + (tries.room + 1 + symbol >> place + 1) if tries.room else tries.used
    tries.used += not tries.room
    bit = symbol >> place & 1
    old, new = (
        cell_at(tries, sides) + NODE_WORDS * (1 - bit),
        cell_at(tries, sides) + NODE_WORDS * bit,
    )
    old[COUNT], old[SHAPE], old[LINK] = node[COUNT], node[SHAPE], node[LINK]
    new[COUNT], new[SHAPE], new[LINK] = 0, symbol, 0
    node[SHAPE], node[LINK] = symbol | 1 << place + FORK_SHIFT, sides
