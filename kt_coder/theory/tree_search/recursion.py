"""One step of the recursion over contexts (Kontoyiannis et al. 2022). Lengths are in bits.

With m symbols, a context stops with prior b = 1 - 2**(1 - m), and otherwise splits on the symbol
before it. The weighted probability adds those two cases, and the most probable tree takes the
larger.
"""

from typing import Annotated, Any

from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, Pointer, Struct, struct
from kt_coder.theory.logarithms import either_bits, exp2, kt_context_bits, kt_symbol_bits, log2

MAX_DEPTH = 63

_SMALL = 32  # counts below this are most of them, and are looked up
SMALL_BYTES = 2 * 8 * _SMALL


@struct
class Below(Struct):
    """The children of a context that occur, so far."""

    children: int
    weighted: float
    best: float
    splits: int  # in the most probable tree, once the context is closed


type Belows = Annotated[Any, Pointer(Below)]


@struct
class Recursion(Struct):
    alphabet: int
    depth: int
    length: int
    small: F64s
    stop_bits: float
    # The results, with the first `depth` symbols at lg m each.
    memoryless_bits: float  # of the root alone
    weighted_bits: float
    best_bits: float  # of the most probable tree, with its prior


@inline
def begin(recursion: Recursion) -> None:
    recursion.stop_bits = -log2(1 - exp2(1.0 - recursion.alphabet)) if recursion.depth else 0.0
    for count in range(_SMALL):
        recursion.small[count] = kt_symbol_bits(count)
        recursion.small[_SMALL + count] = kt_context_bits(count, recursion.alphabet)


@inline
def symbol_bits(recursion: Recursion, count: int) -> float:
    return recursion.small[count] if count < _SMALL else kt_symbol_bits(count)


@inline
def context_bits(recursion: Recursion, visits: int) -> float:
    if visits < _SMALL:
        return recursion.small[_SMALL + visits]
    return kt_context_bits(visits, recursion.alphabet)


@inline
def close(recursion: Recursion, depth: int, own: float, below: Below, parent: Below) -> None:
    """Pass up a context whose KT length is `own`.

    Its children may be left out if it occurs once, since every tree then gives that the same.
    """
    weighted, best = own, own + (recursion.stop_bits if depth < recursion.depth else 0.0)
    if below.children:
        split_bits = recursion.alphabet - 1.0
        unvisited = recursion.alphabet - below.children if depth + 1 < recursion.depth else 0
        best_below = split_bits + below.best + unvisited * recursion.stop_bits
        weighted = either_bits(best, split_bits + below.weighted)
        below.splits, best = best_below < best, min(best, best_below)
    if depth:
        parent.children += 1
        parent.weighted += weighted
        parent.best += best
    else:
        opening = min(recursion.depth, recursion.length) * log2(float(recursion.alphabet))
        recursion.memoryless_bits = opening + own
        recursion.weighted_bits, recursion.best_bits = opening + weighted, opening + best
