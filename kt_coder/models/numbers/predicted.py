"""The loop over numbers that their neighbours predict."""

from typing import Annotated, Any

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder, move_window
from kt_coder.models.kt import Counts, code_flag
from kt_coder.models.numbers.columns import column_of, find_fill
from kt_coder.models.numbers.errors import COUNTED_GRAINS, FIRST_ERRORS, code_error
from kt_coder.models.numbers.finder import find_lattices
from kt_coder.models.numbers.forecasts import Forecast, aim
from kt_coder.models.numbers.lattices import (
    MAX_LATTICES,
    NEAR,
    Lattice,
    Lattices,
    floats,
    holds,
    index_near,
    ordinal_at,
    real_at,
)
from kt_coder.models.numbers.layout import LANES, STEPS, Effort, Layout, Method
from kt_coder.models.numbers.network import (
    Network,
    draw_shape,
    look_around,
    new_network,
    take_miss,
    teach_network,
)
from kt_coder.models.numbers.plain import code_whole
from kt_coder.models.numbers.preamble import code_lattices
from kt_coder.models.numbers.predictor import (
    Predictor,
    Track,
    centre_of,
    gaps_around,
    learn,
    new_predictor,
    refit,
    scale_of,
    take_gap,
    take_value,
)
from kt_coder.models.numbers.shapes import (
    FIRST_SHAPE,
    SHAPE,
    SHAPED_GRAINS,
    Cells,
    code_index,
    lay_out,
    learn_shape,
    shape_for,
)
from kt_coder.models.numbers.tallies import Tallies, new_tallies
from kt_coder.models.numbers.values import (
    HUGE,
    TINY,
    Format,
    clamped,
    format_of,
    is_missing,
    read_ordinal,
    real_of,
    write_ordinal,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Buffer, F32s, Pointer, Struct, U8s, struct, struct_array
from kt_coder.native.scalars import local_copy, select, write_back

_CLASSES = 5  # of distributions: one from a NEAR lattice to the value, and then by channel
_EAGER = 1024  # pixels at the start, each of which is a lesson
_SLACK_RATE = 2.0**-5
_GAP_CONTEXTS = 1 << LANES - 1
_METHODS = _SHAPED, _COUNTED, _NEURAL = [int(each) for each in Method if each != Method.SCATTERED]


@struct
class Course(Struct):
    """Where one channel stands."""

    lattice: int
    has_fill: int  # only the encoder knows these two
    fill: int
    last_gap: int  # an ordinal
    slack: float  # how far values lie from a NEAR lattice, for their size


@struct
class Predicted(Struct):
    form: Format
    predictor: Predictor
    forecast: Forecast
    all_floats: Lattice
    lattices: Lattices
    courses: Annotated[Any, Pointer(Course)]
    cells: Cells
    shapes: F32s  # these two by class and grain
    tallies: Tallies
    network: Network
    flags: Annotated[Any, Pointer(Counts)]  # by the gaps around; the last is for a new gap
    position: int
    end: int
    pixel: int
    channel: int
    lesson_every: int
    refit_every: int
    next_lesson: int  # pixel
    next_refit: int


def code_pixels(channel: Channel, data: Buffer, count: int, layout: Layout, effort: Effort) -> None:
    """Those that are whole in `count` bytes, after each channel's lattices."""
    pixels = count // layout.pixel_size
    form, most = format_of(layout.dtype), MAX_LATTICES // layout.channels
    courses, lattices = struct_array(Course, layout.channels), list[Lattice]()
    for number, course in enumerate(courses):
        found = []
        if not channel.decoding:
            find_fill(column := column_of(data, layout, number))
            course.has_fill, course.fill = column.has_fill, column.fill
            found = find_lattices(column, most)
        course.lattice = len(lattices)
        lattices += code_lattices(channel, found, form, pixels, most)
    all_floats = floats(0)
    all_floats.lowest, all_floats.highest = ~form.largest, form.largest
    classes, is_counted = min(1 + layout.channels, _CLASSES), effort.method is Method.COUNTED
    predictor = new_predictor(layout, effort, pixels)
    state = Predicted(
        form=form,
        predictor=predictor,
        all_floats=all_floats,
        lattices=(Lattice * len(lattices))(*lattices),
        courses=courses,
        shapes=bytearray(FIRST_SHAPE * SHAPED_GRAINS * classes * (not is_counted)),
        tallies=new_tallies(FIRST_ERRORS * classes) if is_counted else b"",
        network=new_network(predictor, classes) if effort.method is Method.NEURAL else Network(),
        flags=struct_array(Counts, _GAP_CONTEXTS + 1),
        end=pixels * layout.pixel_size,
        lesson_every=effort.lesson_every,
        refit_every=effort.lesson_every << effort.solve_bits,
    )
    channel.run(code_predicted, state, data, count, effort.method, steps=STEPS)


@kernel_for((mode, method) for mode in MODES for method in _METHODS)
def code_predicted(
    mode: int,
    method: int,
    shared: RangeCoder,
    given: Predicted,
    data: U8s,
    start: int,
    stop: int,
) -> None:
    """Each value that starts before `stop`."""
    coder, state = local_copy(shared), local_copy(given)
    while state.position < min(stop, state.end):
        place = data + state.position
        ordinal = 0 if mode == DECODE else read_ordinal(state.form, place)
        ordinal = _code_value(mode, method, coder, state, ordinal)
        if mode == DECODE:
            write_ordinal(state.form, place, ordinal)
        _step(state)
    write_back(shared, coder)
    write_back(given, state)


@inline
def _step(state: Predicted) -> None:
    state.position += state.form.size
    state.channel += 1
    if state.channel == state.predictor.channels:
        if state.pixel == state.next_lesson:
            state.next_lesson += 1 if state.pixel < _EAGER else state.lesson_every
        if state.pixel == state.next_refit:
            state.next_refit += min(state.pixel + 1, state.refit_every)
        state.channel, state.pixel = 0, state.pixel + 1


@inline
def _code_value(mode: int, method: int, coder: RangeCoder, state: Predicted, ordinal: int) -> int:
    form, predictor, forecast = state.form, state.predictor, state.forecast
    course, track = state.courses[state.channel], predictor.tracks[state.channel]
    if state.pixel == state.lattices[course.lattice].stop:
        course.lattice += 1
    if state.pixel == state.next_refit:
        refit(predictor, track, state.pixel)
    lattice = state.lattices[course.lattice]
    index = 0 if mode == DECODE else index_near(form, lattice, ordinal)
    if lattice.has_gaps:
        is_gap = mode != DECODE and _is_gap(form, course, lattice, index, ordinal)
        if _code_flag(mode, coder, state.flags[gaps_around(predictor, track)], is_gap):
            if method == _NEURAL:
                take_miss(state.network, predictor, 0.0)
            return _code_gap(mode, coder, state, course, track, ordinal)

    centre, scale = centre_of(predictor, track), scale_of(predictor, track)
    aim(forecast, form, lattice, centre, scale)
    class_ = min(state.channel + 1, _CLASSES - 1)
    if method == _NEURAL:
        look_around(state.network, predictor, track, form, lattice, forecast, centre, scale)
    index = _code_index(mode, method, coder, state, lattice, class_, index)
    value = clamped(real_at(form, lattice, index), -HUGE, HUGE)
    if lattice.kind == NEAR:
        size = abs(value) + track.mean_error + TINY
        aim(forecast, form, state.all_floats, value, course.slack * size)
        ordinal = _code_index(mode, method, coder, state, state.all_floats, 0, ordinal)
        miss = min(abs(real_of(form, ordinal) - value) / size, 1.0)
        course.slack += (miss + TINY - course.slack) * _SLACK_RATE
    elif mode == DECODE:
        ordinal = ordinal_at(form, lattice, index)

    error = abs(value - centre)
    if state.pixel == state.next_lesson:
        learn(predictor, track, value, error, scale, lattice.stride)
    rate = 1 / (state.pixel + 1) if state.pixel < _EAGER else 0.0
    if method == _NEURAL:
        take_miss(state.network, predictor, value - centre)
    take_value(predictor, track, value, error, rate)
    return ordinal


@inline
def _code_index(
    mode: int,
    method: int,
    coder: RangeCoder,
    state: Predicted,
    lattice: Lattice,
    class_: int,
    index: int,
) -> int:
    if method == _COUNTED:
        tallies = state.tallies + class_ * COUNTED_GRAINS
        return code_error(mode, coder, state.forecast, tallies, state.form, lattice, index)
    cells, network, is_lesson = state.cells, state.network, state.pixel == state.next_lesson
    shape = shape_for(state.forecast, state.shapes + class_ * SHAPED_GRAINS * SHAPE)
    is_drawn = method == _NEURAL and class_ > 0
    if is_drawn:
        draw_shape(network, network.each[class_])
    lay_out(cells, state.forecast, lattice, select(is_drawn, network.shape, shape))
    index = code_index(mode, coder, cells, state.form, lattice, index, is_lesson)
    if is_drawn:
        teach_network(network, network.each[class_], cells)
    else:
        learn_shape(cells)
    return index


@inline
def _code_flag(mode: int, coder: RangeCoder, counts: Counts, flag: bool) -> int:
    bit = code_flag(mode, coder, counts, flag)
    move_window(mode, coder)  # an index takes more of the range than a flag leaves
    return bit


@inline
def _is_gap(form: Format, course: Course, lattice: Lattice, index: int, ordinal: int) -> bool:
    is_fill = is_missing(form, course.has_fill, course.fill, ordinal)
    return is_fill or not holds(form, lattice, index, ordinal)


@inline
def _code_gap(
    mode: int, coder: RangeCoder, state: Predicted, course: Course, track: Track, ordinal: int
) -> int:
    """A fill value, or one that is off its lattice: the same as the last such, or all its bits."""
    if _code_flag(mode, coder, state.flags[_GAP_CONTEXTS], ordinal != course.last_gap):
        course.last_gap = code_whole(mode, coder, state.form, ordinal)
    take_gap(state.predictor, track)
    return course.last_gap
