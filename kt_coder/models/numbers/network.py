"""A small network that draws each value's shape, and learns as it goes.

It sees the neighbours and their errors in units of the scale, so one network serves all sizes of
number. A layer of rectifiers gives the logit of each stretch between two knots. So it can move the
centre and the scale, and also skew the distribution or split it at an edge.
"""

import functools
import itertools
from array import array
from typing import Annotated, Any

from kt_coder.models.numbers.forecasts import LEAST_SCALE, Forecast
from kt_coder.models.numbers.lattices import Lattice, real_at, rounded
from kt_coder.models.numbers.layout import LANES
from kt_coder.models.numbers.predictor import MOST_SIZES, Predictor, Track, last_value, slide
from kt_coder.models.numbers.shapes import FIRST_KNOTS, KNOTS, SHAPED_GRAINS, Cells, given_cell
from kt_coder.models.numbers.values import HUGE, Format, clamped
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import (
    Lanes,
    convert,
    gather,
    load,
    mask_bits,
    maximum,
    minimum,
    store,
    total,
)
from kt_coder.native.memory import F32s, F64s, Pointer, Struct, array_of, struct, zeros
from kt_coder.native.scalars import select, trailing_zeros

_UNITS = KNOTS  # so that all rows are alike
_MOST_NEIGHBOURS = 3 * LANES
_OTHER_INPUTS = 6
_MOST_INPUTS = 2 * _MOST_NEIGHBOURS + MOST_SIZES + _OTHER_INPUTS
_MOST_OUTPUT = 16.0  # of a unit. With bounded inputs, this keeps every weight finite
_MOST_LOGIT = 16.0
_FLOOR = 2.0**-18  # of the whole, for each stretch
_INNER_RATE, _OUTER_RATE = 0.02, 0.008
_LAST_PACE, _SLOWING = 0.05, 2.0**-18
_NOTHING_TO_LEARN = 0.999
_FIRST_STRETCHES = array("f", [right - left for left, right in itertools.pairwise(FIRST_KNOTS)])


@struct
class Weights(Struct):
    inner: F32s  # by input and unit
    outer: F32s  # by unit and stretch
    biases: F32s  # by grain and stretch
    lessons: int


@struct
class Network(Struct):
    each: Annotated[Any, Pointer(Weights)]  # by class
    misses: F64s  # a window beside the predictor's: the errors with their signs
    first_stretches: F32s
    shape: F32s
    # Of the last shape:
    input_count: int
    inputs: F32s
    outputs: F32s  # of the units
    active: int  # a bit for each unit whose output is not 0
    grain: int
    blames: F32s  # scratch, by unit


def new_network(predictor: Predictor, classes: int) -> Network:
    each = [
        Weights(
            inner=_aligned(_first_weights()),
            outer=zeros(4 * _UNITS * KNOTS),
            biases=zeros(4 * SHAPED_GRAINS * KNOTS),
        )
        for _ in range(classes)
    ]
    return Network(
        each=array_of(each),
        misses=zeros(8 * predictor.room),
        first_stretches=_FIRST_STRETCHES,
        shape=zeros(4 * (KNOTS + 1)),
        inputs=zeros(4 * _MOST_INPUTS),
        outputs=zeros(4 * _UNITS),
        blames=zeros(4 * _UNITS),
    )


@functools.cache
def _first_weights() -> bytes:
    """Small and scattered, so that the units learn different things."""
    draws = (pow(48271, n + 2, 2**31 - 1) for n in range(_MOST_INPUTS * _UNITS))
    return array("f", [(draw / 2**30 - 1) * 0.2 for draw in draws]).tobytes()


def _aligned(content: bytes) -> memoryview:
    (table := zeros(len(content)))[:] = content
    return table


@inline
def look_around(
    network: Network,
    predictor: Predictor,
    track: Track,
    form: Format,
    lattice: Lattice,
    forecast: Forecast,
    centre: float,
    scale: float,
) -> None:
    """Set the inputs, once the predictor has given its `centre` and `scale`."""
    per_scale, count = 1 / max(scale, lattice.stride * LEAST_SCALE), 0
    offset, misses = centre - last_value(predictor), network.misses + predictor.at
    misses[0] = 0.0
    for first in range(0, min(predictor.width, _MOST_NEIGHBOURS), LANES):
        values = load(predictor.inputs, first, LANES) - offset
        errors = gather(misses, track.places + first, LANES)
        store(network.inputs, count, _squashed(values * per_scale))
        store(network.inputs, count + LANES, _squashed(errors * per_scale))
        count += 2 * LANES
    for first in range(0, predictor.size_count, LANES):
        sizes = load(predictor.sizes, first, LANES)
        store(network.inputs, count, _squashed(sizes * per_scale) - 0.625)
        count += LANES
    above = clamped(centre - real_at(form, lattice, lattice.lowest), 0.0, HUGE) * per_scale
    below = clamped(real_at(form, lattice, lattice.highest) - centre, 0.0, HUGE) * per_scale
    network.grain = min(forecast.grain, SHAPED_GRAINS - 1)
    phase = select(lattice.stride > 0, forecast.centre - 0.5 - rounded(forecast.centre - 0.5), 0.0)
    others = network.inputs + count  # a constant, the grain, where the bounds lie, and the phase
    others[0], others[1] = 1.0, network.grain * 0.25 - 3.5
    others[2], others[3] = 8 / (min(above, 1024.0) + 2), 8 / (min(below, 1024.0) + 2)
    others[4] = 4 * above / (above + below + 1) - 1
    others[5] = clamped(4 * phase / (1 + forecast.scale * forecast.scale), -2.0, 2.0)
    network.input_count = count + _OTHER_INPUTS


@inline
def _squashed(reals: Lanes) -> Lanes:
    """Between -2 and 2, and rounded so as never to be denormal."""
    return convert(reals / (maximum(reals, 0.0 - reals) * 0.5 + 1.0) + 4.0, "float32") - 4.0


@inline
def draw_shape(network: Network, weights: Weights) -> None:
    sums = load(weights.inner, 0, _UNITS) * network.inputs[0]
    for index in range(1, network.input_count):
        sums += load(weights.inner, index * _UNITS, _UNITS) * network.inputs[index]
    store(network.outputs, 0, minimum(sums, _MOST_OUTPUT))
    network.active = left = mask_bits(sums > 0.0)
    logits = load(weights.biases, network.grain * KNOTS, KNOTS)
    while left:
        unit, left = trailing_zeros(left), left & left - 1
        logits += load(weights.outer, unit * KNOTS, KNOTS) * network.outputs[unit]
    odds = minimum(maximum(logits, -_MOST_LOGIT), _MOST_LOGIT) * (1 / 64) + 1.0
    for _ in range(6):  # e**x is about (1 + x / 64)**64
        odds *= odds
    stretches, shape, so_far = odds * load(network.first_stretches, 0, KNOTS), network.shape, 0.0
    store(shape, 1, stretches + total(stretches) * _FLOOR)
    for knot in range(1, KNOTS + 1):
        shape[knot] = so_far = so_far + shape[knot]
    store(shape, 1, load(shape, 1, KNOTS) / so_far)


@inline
def teach_network(network: Network, weights: Weights, cells: Cells) -> None:
    """One step of gradient descent on the log loss of the cell that was coded."""
    if cells.steepness * _NOTHING_TO_LEARN < 1:
        return
    left, right = load(network.shape, 0, KNOTS), load(network.shape, 1, KNOTS)
    surprise = given_cell(cells, right) - given_cell(cells, left) - (right - left)
    pace = _LAST_PACE + 1 / (1 + weights.lessons * _SLOWING)
    weights.lessons += 1
    step = surprise * (pace * _OUTER_RATE)
    _add(weights.biases + network.grain * KNOTS, step)
    store(network.blames, 0, load(network.blames, 0, _UNITS) * 0.0)
    active = network.active
    while active:
        unit, active = trailing_zeros(active), active & active - 1
        row = weights.outer + unit * KNOTS
        network.blames[unit] = total(load(row, 0, KNOTS) * surprise)
        _add(row, step * network.outputs[unit])
    blames = load(network.blames, 0, _UNITS) * (pace * _INNER_RATE)
    for index in range(network.input_count):
        _add(weights.inner + index * _UNITS, blames * network.inputs[index])


@inline
def _add(row: F32s, change: Lanes) -> None:
    store(row, 0, load(row, 0, _UNITS) + change)


@inline
def take_miss(network: Network, predictor: Predictor, miss: float) -> None:
    """Before the predictor takes the value."""
    network.misses[predictor.at] = miss
    if predictor.at + 1 == predictor.room:
        slide(predictor, network.misses)
