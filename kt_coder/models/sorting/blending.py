"""Code a nibble by mixing several counters, which forget at fixed rates.

A counter holds a lean for each of the nibble's 15 decisions. Sorted bytes change their statistics
all the time, so the counters keep no counts.
"""

from array import array

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.models.mix.logistic import squash, stretch
from kt_coder.models.mix.mixer import add_to
from kt_coder.models.mix.nibbles import LANES, PATHS, code_nibble, path_of
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, add_saturating, load, maximum, multiply_q15, store
from kt_coder.native.memory import I16s, I64s, Struct, struct, zeros
from kt_coder.native.scalars import select

MIXED = 5  # counters

_FULL_LEAN = 16_350  # halved, and short of overflow
_FIRST_WEIGHT = 3000
_FIRST_BOOST, _FADING = 1000 << 16, 14


@struct
class Blender(Struct):
    counters: I16s
    chosen: I64s  # the numbers of those in use
    rates: I16s  # for each of those, in every lane; 2**15 would move a lean half of the way
    weights: I16s  # in sets: one for each counter in use, and one for a vote
    learning_rate: int
    boost: int  # to that, early on
    paths: I16s
    p_one: I16s


def new_blender(counters: int, rates: tuple[int, ...], sets: int, learning_rate: int) -> Blender:
    first_set = array("h", [_FIRST_WEIGHT] * (MIXED * LANES) + [0] * LANES)
    weights = zeros(2 * len(first_set) * sets).cast("h")
    weights[:] = first_set * sets
    return Blender(
        counters=zeros(2 * LANES * counters),
        chosen=zeros(8 * MIXED),
        rates=array("h", [rate for rate in rates for _ in range(LANES)]),
        weights=weights,
        learning_rate=learning_rate,
        boost=_FIRST_BOOST,
        paths=PATHS,
        p_one=zeros(4 * LANES),
    )


@inline
def code_mixed(
    mode: int,
    coder: RangeCoder,
    blender: Blender,
    stretches: bool,
    weight_set: int,
    voted: int,
    nibble: int,
) -> int:
    """The logit is a weighted sum of the leans, and of a vote for one nibble."""
    weights = blender.weights + weight_set * (MIXED + 1) * LANES
    vote = path_of(blender.paths, voted) >> 2
    logit = multiply_q15(vote, load(weights, MIXED * LANES, LANES))
    for index in range(MIXED):
        weight = load(weights, index * LANES, LANES)
        logit = add_saturating(logit, multiply_q15(_input(blender, index, stretches), weight))
    p_one = squash(logit)
    store(blender.p_one, 0, p_one)
    nibble = code_nibble(mode, coder, blender.p_one, nibble)
    path = path_of(blender.paths, nibble)
    error = select(path == 0, path, maximum(path, 0) - p_one)
    step = multiply_q15(error, blender.learning_rate + (blender.boost >> 16))
    blender.boost -= blender.boost >> _FADING
    for index in range(MIXED):
        add_to(weights, index * LANES, multiply_q15(_input(blender, index, stretches), step))
    add_to(weights, MIXED * LANES, multiply_q15(vote, step))
    _teach(blender, path)
    return nibble


@inline
def _input(blender: Blender, index: int, stretches: bool) -> Lanes:
    """Fast counters overshoot, and do better unstretched."""
    return stretch(_lean(blender, index)) if stretches else _lean(blender, index) >> 1


@inline
def _lean(blender: Blender, index: int) -> Lanes:
    return load(blender.counters, blender.chosen[index] * LANES, LANES)


@inline
def _teach(blender: Blender, path: Lanes) -> None:
    target, on_path = multiply_q15(path, _FULL_LEAN), select(path == 0, path, -1)
    for index in range(MIXED):
        lean, rate = _lean(blender, index), load(blender.rates, index * LANES, LANES)
        change = multiply_q15(target - (lean >> 1), rate) & on_path
        store(blender.counters, blender.chosen[index] * LANES, lean + change)
