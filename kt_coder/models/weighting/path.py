"""A mixture along a path of nested contexts, from the widest to the narrowest.

Each context keeps the posterior odds of its own KT estimator against the mixture of the narrower
ones. Odds can pass any float, so they have a second exponent, the *scale*. Where that is not 0,
they are beyond 2**60 either way, and the loser's weight is taken as 0.
"""

import ctypes
from typing import Annotated, Any

from kt_coder.coder.range_coder import PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.weighting.tries import (
    COUNT,
    FORK_SHIFT,
    FORKS_BYTES,
    LINK,
    SHAPE,
    Tries,
    add_counts,
    add_symbol,
    cell_at,
    root_of,
    side_of,
)
from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, Pointer, Struct, U32s, struct, zeros
from kt_coder.native.scalars import leading_zeros, prefetch, select, view

_SCALE = 2  # the word of a head after its odds
_SCALE_BITS = 160
_SCALE_STEP = 2.0**_SCALE_BITS
_MOST_ODDS = 2.0**100
_NEGLIGIBLE = 2.0**-80
_LINE_WORDS = 16


@struct
class Step(Struct):
    head: int
    end: U32s  # the last symbol's node


@struct
class _Voter(Struct):
    """A context that has weight, within the current symbol."""

    head: int
    node: U32s
    share: float  # of each half count


type _Steps = Annotated[Any, Pointer(Step)]
type _Voters = Annotated[Any, Pointer(_Voter)]


@struct
class Path(Struct):
    tries: Tries
    alphabet: int
    depth: int  # the last step, whose weight is 1
    steps: _Steps
    voters: _Voters
    voter_count: int
    forks: U32s
    floor: float  # the probability of a symbol that none of them has seen
    first_odds: float
    first_scale: int


def new_path(tries: Tries, alphabet: int, depth: int, split_bits: int) -> Path:
    """At first, a context passes on 2**-`split_bits` of its weight."""
    scale, exponent = divmod(split_bits + 60, _SCALE_BITS)
    return Path(
        tries=tries,
        alphabet=alphabet,
        depth=depth,
        steps=zeros((depth + 1) * ctypes.sizeof(Step)),
        voters=zeros((depth + 1) * ctypes.sizeof(_Voter)),
        forks=zeros(FORKS_BYTES),
        first_odds=2.0 ** (exponent - 60) - (scale == 0),
        first_scale=scale,
    )


@inline
def clear(path: Path, head: int) -> None:
    cell, root = cell_at(path.tries, head), root_of(path.tries, head)
    view(cell, "float64")[0], cell[_SCALE] = path.first_odds, path.first_scale
    root[COUNT] = root[SHAPE] = root[LINK] = 0


@inline
def _weights(cell: U32s) -> tuple[float, float]:
    """Of a context's own estimator, and of the narrower ones."""
    odds, scale = view(cell, "float64")[0], view(cell, "int32")[_SCALE]
    own, rest = odds * (1 / (1 + odds)), 1 / (1 + odds)
    return select(scale, 1.0 * (scale > 0), own), select(scale, 1.0 * (scale < 0), rest)


@inline
def _weigh(path: Path) -> None:
    left, path.floor, path.voter_count = 1.0, 0.0, 0
    for depth in range(path.depth + 1):
        head = path.steps[depth].head
        own, rest = _weights(cell_at(path.tries, head)) if depth < path.depth else (1.0, 0.0)
        voter, root = path.voters[path.voter_count], root_of(path.tries, head)
        voter.head, voter.node = head, root
        voter.share = left * own / (2 * root[COUNT] + path.alphabet)
        path.floor += voter.share
        path.voter_count += own > 0 and root[COUNT] > 0
        left *= rest
        if left < _NEGLIGIBLE:
            break


@inline
def code_symbol(mode: int, coder: RangeCoder, path: Path, symbol: int) -> int:
    """Code it bit by bit, or when decoding return the next one."""
    _weigh(path)
    known = 0
    for place in range(63 - leading_zeros(path.alphabet - 1), -1, -1):
        mask = 1 << place
        if known | mask < path.alphabet:
            zero, one = _masses(path, mask, min(mask, path.alphabet - (known | mask)))
            p_one = int(one / (zero + one) * PROBABILITY_ONE)
            bit = code_bit(mode, coder, p_one, symbol >> place & 1)
            known |= bit << place
            _pass_bit(path, mask, bit)
    return known


@inline
def _masses(path: Path, mask: int, upper_symbols: int) -> tuple[float, float]:
    zero, one = path.floor * mask, path.floor * upper_symbols
    for number in range(path.voter_count):
        node, share = path.voters[number].node, path.voters[number].share
        upper = select(node[SHAPE] >> FORK_SHIFT == mask, side_of(path.tries, node, 1), node)
        ones = select(upper[SHAPE] & mask, upper[COUNT], 0)
        zero += share * (2 * (node[COUNT] - ones))
        one += share * (2 * ones)
    return zero, one


@inline
def _pass_bit(path: Path, mask: int, bit: int) -> None:
    for number in range(path.voter_count):
        voter = path.voters[number]
        forks = voter.node[SHAPE] >> FORK_SHIFT == mask
        voter.node = select(forks, side_of(path.tries, voter.node, bit), voter.node)
        voter.share = select(voter.node[SHAPE] & mask == mask * bit, voter.share, 0.0)


@inline
def learn_symbol(path: Path, symbol: int) -> None:
    mixed = _count(path, path.steps[path.depth], symbol)
    for depth in range(path.depth - 1, -1, -1):
        cell = cell_at(path.tries, path.steps[depth].head)
        probability = _count(path, path.steps[depth], symbol)
        own, rest = _weights(cell)
        _scale_odds(cell, probability / mixed)
        mixed = own * probability + rest * mixed


@inline
def _count(path: Path, step: Step, symbol: int) -> float:
    """Returns the probability that the context gave it."""
    total = 2 * root_of(path.tries, step.head)[COUNT] + path.alphabet
    step.end = add_symbol(path.tries, step.head, symbol, 1)
    # In a tree this is the next symbol's context. The wider ones hide the wait for it.
    prefetch(cell_at(path.tries, step.end[LINK]), 0)
    prefetch(cell_at(path.tries, step.end[LINK]), _LINE_WORDS)
    return (2 * step.end[COUNT] - 1) / total


@inline
def _scale_odds(cell: U32s, factor: float) -> None:
    odds = view(cell, "float64")[0] * factor
    if odds > _MOST_ODDS:
        odds /= _SCALE_STEP
        cell[_SCALE] += 1
    elif odds < 1 / _MOST_ODDS:
        odds *= _SCALE_STEP
        cell[_SCALE] -= 1
    view(cell, "float64")[0] = odds


@inline
def fill_row(path: Path, row: F64s) -> None:
    _weigh(path)
    for symbol in range(path.alphabet):
        row[symbol] = path.floor
    for number in range(path.voter_count):
        voter = path.voters[number]
        add_counts(path.tries, voter.head, 2 * voter.share, row, path.forks)
