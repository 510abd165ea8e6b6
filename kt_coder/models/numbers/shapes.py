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
from kt_coder.models.numbers.forecasts import GRAIN_OF_ONE_STEP, Forecast
from kt_coder.models.numbers.lattices import FLOATS, Lattice, real_at, rounded
from kt_coder.models.numbers.plain import code_outlier, code_plain_bits
from kt_coder.models.numbers.values import (
    HUGE,
    Format,
    clamped,
    nearest_ordinal,
)
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import (
    Lanes,
    convert,
    lane_numbers,
    load,
    mask_bits,
    maximum,
    minimum,
    store,
)
from kt_coder.native.memory import F32s, Struct, struct
from kt_coder.native.scalars import (
    count_ones,
    select,
    shift_right,
    unlikely,
)

KNOTS = 32  # beside the last, which is always 1
SHAPE = KNOTS + 16  # floats: the knots, the last knot, and the count of lessons
SHAPED_GRAINS = 24  # the last also serves every finer one
_BEND = 2.0
_COUNTS = 1 << 40
_USUAL_COUNTS = _COUNTS - (1 << 24)  # the rest are for an index that would have none
_FLOOR = 2.0**-11  # the share of each lesson that is spread over all places
_FIRST_LESSONS, _MOST_LESSONS = 24.0, 1024.0
_FINEST = 5  # a scale spans about 2**this cells at most; the rest of an index is plain bits

FIRST_KNOTS = [(n / KNOTS) ** 2 * (3 - 2 * n / KNOTS) for n in range(KNOTS + 1)]
FIRST_SHAPE = array("f", [*FIRST_KNOTS, _FIRST_LESSONS]).tobytes().ljust(4 * SHAPE, b"\0")


@struct
class Cells(Struct):
    """A distribution over cells of 2**`shift` indexes."""

    shape: F32s
    centre: float
    sharpness: float
    shift: int
    first: int
    last: int
    # If the last cell was a lesson, the probability below it and the inverse of its own:
    below: float
    steepness: float  # otherwise 0


@inline
def shape_for(forecast: Forecast, shapes: F32s) -> F32s:
    return shapes + min(forecast.grain, SHAPED_GRAINS - 1) * SHAPE


@inline
def lay_out(cells: Cells, forecast: Forecast, lattice: Lattice, shape: F32s) -> None:
    cells.shape, cells.steepness = shape, 0.0
    cells.centre, cells.sharpness = forecast.centre, 1 / (forecast.scale * _BEND)
    cells.shift = min(max(forecast.grain - GRAIN_OF_ONE_STEP >> 1, _FINEST) - _FINEST, 60)
    cells.first, cells.last = lattice.lowest >> cells.shift, lattice.highest >> cells.shift


@inline
def code_index(
    mode: int,
    coder: RangeCoder,
    cells: Cells,
    form: Format,
    lattice: Lattice,
    index: int,
    is_lesson: int,
) -> int:
    cell, unit, count = index >> cells.shift, count_unit(coder, _COUNTS), 0
    if mode == DECODE:
        count = decoded_count(coder, unit, _COUNTS)
        cell = _cell_near(cells, form, lattice, count)
    below = _counts_below(cells, form, lattice, cell)
    above = _counts_below(cells, form, lattice, cell + 1)
    if mode == DECODE and unlikely(not below <= count < above):
        cell = _cell_of(cells, form, lattice, count)
        below = _counts_below(cells, form, lattice, cell)
        above = _counts_below(cells, form, lattice, cell + 1)
    if unlikely(count >= _USUAL_COUNTS or above <= below):
        code_counts(mode, coder, unit, _USUAL_COUNTS, _COUNTS - _USUAL_COUNTS, _COUNTS)
        return code_outlier(mode, coder, lattice, index)
    code_counts(mode, coder, unit, below, above - below, _COUNTS)
    if is_lesson:
        cells.below, cells.steepness = below * (1 / _USUAL_COUNTS), _USUAL_COUNTS / (above - below)
    return cell << cells.shift | code_plain_bits(mode, coder, index, cells.shift)


@inline
def _counts_below(cells: Cells, form: Format, lattice: Lattice, cell: int) -> int:
    """Every operation is monotone, so the result is. The end cells own the tails."""
    edge = float(cell << cells.shift)
    if lattice.kind == FLOATS:
        edge = real_at(form, lattice, cell << cells.shift)
    error = (edge - cells.centre) * cells.sharpness
    tail = clamped(KNOTS / 2 / (abs(error) + 1), 0.0, KNOTS / 2)
    place = select(error < 0, tail, KNOTS - tail)
    knot = min(int(place), KNOTS - 1)
    left, right = cells.shape[knot], cells.shape[knot + 1]
    counts = int(min(left + (right - left) * (place - knot), right) * _USUAL_COUNTS)
    return select(cell <= cells.first, 0, select(cell > cells.last, _USUAL_COUNTS, counts))


@inline
def _cell_near(cells: Cells, form: Format, lattice: Lattice, count: int) -> int:
    """Almost always the one that owns `count`."""
    share = count * (1 / _USUAL_COUNTS)
    knot = max(count_ones(mask_bits(load(cells.shape, 0, KNOTS) <= share)) - 1, 0)
    left, right = cells.shape[knot], cells.shape[knot + 1]
    place = knot + (share - left) / (right - left)
    size = KNOTS / 2 / min(place, KNOTS - place) - 1
    edge = cells.centre + select(place < KNOTS / 2, -size, size) / cells.sharpness
    if lattice.kind == FLOATS:
        index = nearest_ordinal(form, clamped(edge, -HUGE, HUGE)) >> lattice.spacing
        index -= real_at(form, lattice, index) > edge
    else:
        index = rounded(edge - 0.5)
    return max(min(index >> cells.shift, cells.last), cells.first)


@inline
def _cell_of(cells: Cells, form: Format, lattice: Lattice, count: int) -> int:
    low, high = cells.first, cells.last
    while low < high:
        middle = high - shift_right(high - low, 1)
        if _counts_below(cells, form, lattice, middle) <= count:
            low = middle
        else:
            high = middle - 1
    return low


@inline
def given_cell(cells: Cells, knots: Lanes) -> Lanes:
    """The distribution function at these knots, given the lesson's cell."""
    return minimum(maximum((knots - cells.below) * cells.steepness, 0.0), 1.0)


@inline
def learn_shape(cells: Cells) -> None:
    """Move towards the distribution, given the cell."""
    if cells.steepness == 0:
        return
    shape = cells.shape
    knots, lessons = load(shape, 0, KNOTS), shape[KNOTS + 1]
    given = given_cell(cells, knots)
    even = convert(lane_numbers(KNOTS), "float32") * (_FLOOR / KNOTS)
    rate = 1 / lessons
    store(shape, 0, minimum(knots * (1 - rate) + (given * (1 - _FLOOR) + even) * rate, 1.0))
    shape[KNOTS + 1] = min(lessons + 1, _MOST_LESSONS)
