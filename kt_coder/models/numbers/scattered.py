"""The loop over floats that are scattered around zero, as a network's weights are.

Only a scale is predicted: a running level, times a factor for the column. A float's exponent and
first three bits, seen from that scale, are a *token* with KT counts. Its other bits are plain.
"""

from array import array

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder
from kt_coder.models.numbers.columns import column_of, common_zero_bits, spread_values
from kt_coder.models.numbers.layout import STEPS, Effort, Layout
from kt_coder.models.numbers.plain import code_plain_bits, code_whole
from kt_coder.models.numbers.tallies import TOKENS, Tallies, bell, code_token, new_tallies
from kt_coder.models.numbers.values import (
    DOUBLE_MANTISSA,
    HUGE,
    TINY,
    Format,
    clamped,
    format_of,
    is_special,
    read_ordinal,
    real_of,
    write_ordinal,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Buffer, F64s, Struct, U8s, struct
from kt_coder.native.scalars import float_bits, local_copy, select, unlikely, write_back

_KEPT_BITS = 3
_WHOLE, _ZERO, _FIRST_SIZE = range(3)
_OCTAVES_BELOW = 10  # the scale, that have tokens
_PHASE_BITS = 2  # of the scale's mantissa, which pick the counts
_LEVEL_RATE, _COLUMN_RATE, _MOST_SURPRISE = 2.0**-7, 2.0**-7, 6.0
_FIRST_LEVEL = 2.0**-5


def _first_counts(phase: int) -> array[int]:
    counts = array("i", (2, 0))
    for octave, eighths in (divmod(token, 8) for token in range(_FIRST_SIZE, TOKENS)):
        width = (1 << octave) / (9 + 2 * phase << _OCTAVES_BELOW)
        counts.append(int(width * bell((8.5 + eighths) * width)))
    return counts


_FIRST_COUNTS = [_first_counts(phase) for phase in range(1 << _PHASE_BITS)]


@struct
class Scattered(Struct):
    form: Format
    zero_bits: int
    tallies: Tallies
    factors: F64s
    columns: int
    column: int
    level: float
    scale: float  # one value behind `level`, so that a decoder need not wait for it
    position: int
    end: int


def code_pixels(channel: Channel, data: Buffer, count: int, layout: Layout, _: Effort) -> None:
    """Those that are whole in `count` bytes, after how many bits at the end of each are zeros."""
    form, zero_bits = format_of(layout.dtype), 0
    most = form.mantissa - _KEPT_BITS
    if not channel.decoding:
        ordinals = spread_values(column_of(data, layout._replace(channels=1), 0))[0]
        zero_bits = min(common_zero_bits(form, ordinals), most)
    state = Scattered(
        form=form,
        zero_bits=channel.code_uniform(zero_bits, most + 1),
        tallies=new_tallies(_FIRST_COUNTS),
        factors=array("d", [1.0]) * layout.row_values,
        columns=layout.row_values,
        level=_FIRST_LEVEL,
        scale=_FIRST_LEVEL,
        end=count - count % layout.pixel_size,
    )
    channel.run(code_scattered, state, data, count, steps=STEPS)


@kernel_for(MODES)
def code_scattered(
    mode: int, shared: RangeCoder, given: Scattered, data: U8s, start: int, stop: int
) -> None:
    """Each value that starts before `stop`."""
    coder, state = local_copy(shared), local_copy(given)
    form = state.form
    while state.position < min(stop, state.end):
        place = data + state.position
        ordinal = 0 if mode == DECODE else read_ordinal(form, place)
        ordinal = _code_float(mode, coder, state, ordinal)
        if mode == DECODE:
            write_ordinal(form, place, ordinal)
        state.position += form.size
    write_back(shared, coder)
    write_back(given, state)


@inline
def _code_float(mode: int, coder: RangeCoder, state: Scattered, ordinal: int) -> int:
    form, scale_bits = state.form, float_bits(state.scale) - state.form.rebias
    floor = (scale_bits >> DOUBLE_MANTISSA) - _OCTAVES_BELOW << _KEPT_BITS
    tally = state.tallies[scale_bits >> DOUBLE_MANTISSA - _PHASE_BITS & (1 << _PHASE_BITS) - 1]
    low_bits, zero_bits = form.mantissa - _KEPT_BITS, state.zero_bits
    sign, magnitude = ordinal >> 63 & 1, ordinal ^ ordinal >> 63
    token = (magnitude >> low_bits) - floor
    if unlikely(not _FIRST_SIZE <= token < TOKENS or magnitude & (1 << zero_bits) - 1):
        token = _WHOLE
    token = code_token(mode, coder, tally, select(ordinal, token, _ZERO))
    if unlikely(token < _FIRST_SIZE):
        ordinal = 0 if token == _ZERO else code_whole(mode, coder, form, ordinal)
    else:
        count = low_bits - zero_bits
        rest = code_plain_bits(mode, coder, magnitude >> zero_bits << 1 | sign, count + 1)
        ordinal = (token + floor << count | rest >> 1) << zero_bits ^ -(rest & 1)
    _follow(state, ordinal, token)
    return ordinal


@inline
def _follow(state: Scattered, ordinal: int, token: int) -> None:
    """Move the level and the column's factor towards this value's size."""
    column, scale = state.column, state.scale
    state.column = select(column + 1 == state.columns, 0, column + 1)
    state.scale = state.level * state.factors[state.column]
    if unlikely(token == _ZERO or is_special(state.form, ordinal)):
        return
    size = abs(real_of(state.form, ordinal))
    if unlikely(token == _WHOLE):  # as where another tensor starts
        state.level = clamped(state.level * (2.0 if size > scale else 0.875), TINY, HUGE)
    surprise = min(size / scale, _MOST_SURPRISE) - 1
    state.level = clamped(state.level * (1 + surprise * _LEVEL_RATE), TINY, HUGE)
    factor = state.factors[column] * (1 + surprise * _COLUMN_RATE)
    state.factors[column] = clamped(factor, 2.0**-8, 2.0**8)
