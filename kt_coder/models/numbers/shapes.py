"""Code an index under a distribution that has a given centre and scale, and a learnt shape.

An error of z scales is at the *place* 1/2 + z / (2 |z| + 2 `_BEND`), between 0 and 1. A shape is a
distribution function over places, linear between 33 knots. Each index owns the stretch of it
between its neighbours, so the same shape serves a coarse lattice, a fine one and the floats.
"""

from array import array

from kt_coder.coder.range_coder import (
    DECODE,
    RangeCoder,
    code_counts,
    count_unit,
    decoded_count,
)
from kt_coder.models.numbers.lattices import FLOATS, Lattice, in_strides, real_at, rounded
from kt_coder.models.numbers.plain import code_plain_bits
from kt_coder.models.numbers.values import (
    DOUBLE_MANTISSA,
    HUGE,
    Format,
    clamped,
    nearest_ordinal,
)
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import convert, lane_numbers, load, mask_bits, maximum, minimum, store
from kt_coder.native.memory import F32s, Struct, struct
from kt_coder.native.scalars import (
    count_ones,
    float_bits,
    from_float_bits,
    select,
    shift_right,
    unlikely,
)

_KNOTS = 32  # beside the last, which is always 1
SHAPE = _KNOTS + 16  # floats: the knots, the last knot, and the count of lessons
GRAINS = 24  # shapes, by how many indexes a scale spans
_BEND = 2.0
_COUNTS = 1 << 40
_USUAL_COUNTS = _COUNTS - (1 << 16)  # the rest are for an index that would have none
_FLOOR = 2.0**-11  # the share of each lesson that is spread over all places
_FIRST_LESSONS, _MOST_LESSONS = 24.0, 1024.0
_FINEST = 6  # a scale spans under 2**this cells; the bits of an index below a cell are plain
_LEAST_SCALE = 1 / 32  # of a step


def _first_shape() -> bytes:
    knots = [(n / _KNOTS) ** 2 * (3 - 2 * n / _KNOTS) for n in range(_KNOTS + 1)]
    return array("f", [*knots, _FIRST_LESSONS]).tobytes().ljust(4 * SHAPE, b"\0")


FIRST_SHAPE = _first_shape()


@struct
class Forecast(Struct):
    """A distribution over cells of 2**`shift` indexes. Only floats are not counted in steps."""

    shape: F32s
    centre: float
    sharpness: float
    shift: int
    first: int  # cell
    last: int


@inline
def aim(
    forecast: Forecast, form: Format, lattice: Lattice, centre: float, scale: float, shapes: F32s
) -> None:
    if lattice.kind == FLOATS:
        exponent = float_bits(max(abs(centre), scale, form.least_normal)) >> DOUBLE_MANTISSA
        step = from_float_bits(exponent - form.mantissa + lattice.spacing << DOUBLE_MANTISSA)
        centre += step * 0.5  # since a float's cell starts at it
    else:
        centre = in_strides(lattice, centre) + 0.5
        scale, step = scale * lattice.per_stride, 1.0
    scale = clamped(scale, step * _LEAST_SCALE, HUGE)
    grain = max(float_bits(scale) - float_bits(step * _LEAST_SCALE) >> DOUBLE_MANTISSA - 1, 0)
    forecast.shape = shapes + min(grain, GRAINS - 1) * SHAPE
    forecast.centre, forecast.sharpness = centre, 1 / (scale * _BEND)
    forecast.shift = min(max((grain >> 1) - 4 - _FINEST, 0), 60)
    forecast.first = lattice.lowest >> forecast.shift
    forecast.last = lattice.highest >> forecast.shift


@inline
def code_index(
    mode: int,
    coder: RangeCoder,
    forecast: Forecast,
    form: Format,
    lattice: Lattice,
    index: int,
    is_lesson: int,
) -> int:
    cell, unit, count = index >> forecast.shift, count_unit(coder, _COUNTS), 0
    if mode == DECODE:
        count = decoded_count(coder, unit, _COUNTS)
        cell = _cell_near(forecast, form, lattice, count)
    below = _counts_below(forecast, form, lattice, cell)
    above = _counts_below(forecast, form, lattice, cell + 1)
    if mode == DECODE and unlikely(not below <= count < above):
        cell = _cell_of(forecast, form, lattice, count)
        below = _counts_below(forecast, form, lattice, cell)
        above = _counts_below(forecast, form, lattice, cell + 1)
    if unlikely(count >= _USUAL_COUNTS or above <= below):
        code_counts(mode, coder, unit, _USUAL_COUNTS, _COUNTS - _USUAL_COUNTS, _COUNTS)
        return code_plain_bits(mode, coder, index, 64)
    code_counts(mode, coder, unit, below, above - below, _COUNTS)
    if is_lesson:
        _learn(forecast.shape, below * (1 / _USUAL_COUNTS), _USUAL_COUNTS / (above - below))
    return cell << forecast.shift | code_plain_bits(mode, coder, index, forecast.shift)


@inline
def _counts_below(forecast: Forecast, form: Format, lattice: Lattice, cell: int) -> int:
    """Every operation is monotone, so the result is. The end cells own the tails."""
    edge = float(cell << forecast.shift)
    if lattice.kind == FLOATS:
        edge = real_at(form, lattice, cell << forecast.shift)
    error = (edge - forecast.centre) * forecast.sharpness
    tail = clamped(_KNOTS / 2 / (abs(error) + 1), 0.0, _KNOTS / 2)
    place = select(error < 0, tail, _KNOTS - tail)
    knot = min(int(place), _KNOTS - 1)
    left, right = forecast.shape[knot], forecast.shape[knot + 1]
    counts = int(min(left + (right - left) * (place - knot), right) * _USUAL_COUNTS)
    return select(cell <= forecast.first, 0, select(cell > forecast.last, _USUAL_COUNTS, counts))


@inline
def _cell_near(forecast: Forecast, form: Format, lattice: Lattice, count: int) -> int:
    """Almost always the one that owns `count`."""
    share = count * (1 / _USUAL_COUNTS)
    knot = max(count_ones(mask_bits(load(forecast.shape, 0, _KNOTS) <= share)) - 1, 0)
    left, right = forecast.shape[knot], forecast.shape[knot + 1]
    place = knot + (share - left) / (right - left)
    size = _KNOTS / 2 / min(place, _KNOTS - place) - 1
    edge = forecast.centre + select(place < _KNOTS / 2, -size, size) / forecast.sharpness
    if lattice.kind == FLOATS:
        index = nearest_ordinal(form, clamped(edge, -HUGE, HUGE)) >> lattice.spacing
        index -= real_at(form, lattice, index) > edge
    else:
        index = rounded(edge - 0.5)
    return max(min(index >> forecast.shift, forecast.last), forecast.first)


@inline
def _cell_of(forecast: Forecast, form: Format, lattice: Lattice, count: int) -> int:
    low, high = forecast.first, forecast.last
    while low < high:
        middle = high - shift_right(high - low, 1)
        if _counts_below(forecast, form, lattice, middle) <= count:
            low = middle
        else:
            high = middle - 1
    return low


@inline
def _learn(shape: F32s, below: float, steepness: float) -> None:
    """Move towards the distribution, given the cell."""
    knots, lessons = load(shape, 0, _KNOTS), shape[_KNOTS + 1]
    given = minimum(maximum((knots - below) * steepness, 0.0), 1.0)
    even = convert(lane_numbers(_KNOTS), "float32") * (_FLOOR / _KNOTS)
    rate = 1 / lessons
    store(shape, 0, minimum(knots * (1 - rate) + (given * (1 - _FLOOR) + even) * rate, 1.0))
    shape[_KNOTS + 1] = min(lessons + 1, _MOST_LESSONS)
