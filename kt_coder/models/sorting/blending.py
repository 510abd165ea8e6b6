"""Code a nibble by several counters, which forget at fixed rates, and teach it to them.

A counter holds a lean for each of the nibble's 15 decisions. Sorted bytes change their statistics
all the time, so the counters keep no counts.
"""

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.models.mix.logistic import squash, stretch
from kt_coder.models.mix.nibbles import LANES, PATHS, code_nibble, path_of
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, add_saturating, load, maximum, multiply_q15, repeat, store
from kt_coder.native.memory import I16s, I64s, Struct, struct, zeros
from kt_coder.native.scalars import select

MIXED = 6  # counters

_HALF = 1 << 14
_FULL_LEAN = 16_350  # halved; short of certainty, so that no probability reaches 0


@struct
class Blender(Struct):
    counters: I16s
    chosen: I64s  # the numbers of those in use
    weights: I16s
    paths: I16s
    p_one: I16s


def new_blender(counters: int, weights: int) -> Blender:
    return Blender(
        counters=zeros(2 * LANES * counters),
        chosen=zeros(8 * MIXED),
        weights=zeros(2 * LANES * weights),
        paths=PATHS,
        p_one=zeros(4 * LANES),
    )


@inline
def code_averaged(
    mode: int, coder: RangeCoder, blender: Blender, count: int, rates: I16s, nibble: int
) -> int:
    """By the first one or two of the chosen counters."""
    first, last = _lean(blender, 0), _lean(blender, count - 1)
    store(blender.p_one, 0, (first >> 2) + (last >> 2) + _HALF)
    nibble = code_nibble(mode, coder, blender.p_one, nibble)
    _teach(blender, count, rates, path_of(blender.paths, nibble))
    return nibble


@inline
def code_mixed(
    mode: int,
    coder: RangeCoder,
    blender: Blender,
    stretches: bool,
    rates: I16s,
    first_weight: int,
    learning_rate: int,
    nibble: int,
) -> int:
    """The logit is a weighted sum of the leans. Fast ones overshoot, and do better unstretched."""
    weights, usual = blender.weights + first_weight * LANES, 15_000 // MIXED
    logit = repeat(0, path_of(blender.paths, 0))
    for index in range(MIXED):
        weight = add_saturating(load(weights, index * LANES, LANES), usual)
        logit = add_saturating(logit, multiply_q15(_input(blender, index, stretches), weight))
    p_one = squash(logit)
    store(blender.p_one, 0, p_one)
    nibble = code_nibble(mode, coder, blender.p_one, nibble)
    path = path_of(blender.paths, nibble)
    step = multiply_q15(select(path == 0, path, maximum(path, 0) - p_one), learning_rate)
    for index in range(MIXED):
        change = multiply_q15(_input(blender, index, stretches), step)
        store(weights, index * LANES, add_saturating(load(weights, index * LANES, LANES), change))
    _teach(blender, MIXED, rates, path)
    return nibble


@inline
def _input(blender: Blender, index: int, stretches: bool) -> Lanes:
    return stretch(_lean(blender, index)) if stretches else _lean(blender, index) >> 1


@inline
def _lean(blender: Blender, index: int) -> Lanes:
    return load(blender.counters, blender.chosen[index] * LANES, LANES)


@inline
def _teach(blender: Blender, count: int, rates: I16s, path: Lanes) -> None:
    """A rate of 2**15 would move a lean half of the way."""
    target, on_path = multiply_q15(path, _FULL_LEAN), select(path == 0, path, -1)
    for index in range(count):
        lean = _lean(blender, index)
        change = multiply_q15(target - (lean >> 1), load(rates, index * LANES, LANES)) & on_path
        store(blender.counters, blender.chosen[index] * LANES, lean + change)
