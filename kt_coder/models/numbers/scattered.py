"""The loop over floats that are scattered around zero, as a network's weights are.

Only a scale is predicted: a running level, times a factor for the column. A float's exponent and
first three bits, seen from that scale, are a *token* with KT counts. Its other bits are plain.
"""

from array import array
from typing import Annotated, Any

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import (
    DECODE,
    MODES,
    RangeCoder,
    code_counts,
    count_unit,
    decoded_count,
)
from kt_coder.models.numbers.columns import column_of, common_zero_bits, spread_values
from kt_coder.models.numbers.layout import Layout
from kt_coder.models.numbers.plain import code_plain_bits, code_whole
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
from kt_coder.native.memory import (
    Buffer,
    F64s,
    I32s,
    Pointer,
    Struct,
    U8s,
    struct,
    struct_array,
    zeros,
)
from kt_coder.native.scalars import float_bits, local_copy, select, unlikely, write_back

_KEPT_BITS = 3
_TOKENS = 128
_WHOLE, _ZERO, _FIRST_SIZE = range(3)
_OCTAVES_BELOW = 10  # the scale, that have tokens
_PHASE_BITS = 2  # of the scale's mantissa, which pick the counts
_TOTAL = 1 << 16
_GUIDE_SHIFT = 6
_FIRST_TALLY, _MOST_UNTALLIED = 256, 8192
_LEVEL_RATE, _COLUMN_RATE, _MOST_SURPRISE = 2.0**-7, 2.0**-7, 6.0
_FIRST_LEVEL = 2.0**-5


def _first_counts() -> array[int]:
    """A bell with heavy tails, worth some two thousand values."""
    counts = array("i")
    for phase in range(1 << _PHASE_BITS):
        counts.extend((2, 0))
        for token in range(_FIRST_SIZE, _TOKENS):
            octave, eighths = divmod(token, 8)
            width = (1 << octave) / (9 + 2 * phase << _OCTAVES_BELOW)
            size = (8.5 + eighths) * width
            spread = 1 + size * size / 8
            counts.append(int(1350 * width / (spread * spread * spread * spread)))
    return counts


_FIRST_COUNTS = _first_counts()


@struct
class Tally(Struct):
    """Counts, and the table that was last made from them."""

    counts: I32s
    below: I32s  # for each token and one more, out of `_TOTAL`
    guide: U8s  # the token that owns each 2**`_GUIDE_SHIFT`-th count
    seen: int
    renew_at: int


@struct
class Scattered(Struct):
    form: Format
    zero_bits: int
    tallies: Annotated[Any, Pointer(Tally)]
    factors: F64s
    columns: int
    column: int
    level: float
    scale: float  # one value behind `level`, so that a decoder need not wait for it
    position: int
    end: int


def new_scattered(channel: Channel, data: Buffer, layout: Layout, pixels: int) -> Scattered:
    """This codes how many bits at the end of the floats are zeros."""
    form, zero_bits = format_of(layout.dtype), 0
    most = form.mantissa - _KEPT_BITS
    if not channel.decoding:
        ordinals, _ = spread_values(column_of(data, layout._replace(channels=1), 0))
        zero_bits = min(common_zero_bits(form, ordinals), most)
    tallies, columns = struct_array(Tally, 1 << _PHASE_BITS), factor_count(layout)
    tallies.owners = []
    for phase in range(len(tallies)):
        tallies[phase] = tally = Tally(
            counts=_FIRST_COUNTS[phase * _TOKENS : (phase + 1) * _TOKENS],
            below=zeros(4 * _TOKENS + 4),
            guide=zeros(_TOTAL >> _GUIDE_SHIFT),
        )
        tallies.owners.append(tally)  # which keeps its tables alive
    return Scattered(
        form=form,
        zero_bits=channel.code_uniform(zero_bits, most + 1),
        tallies=tallies,
        factors=array("d", [1.0]) * columns,
        columns=columns,
        level=_FIRST_LEVEL,
        scale=_FIRST_LEVEL,
        position=layout.lead,
        end=layout.lead + pixels * layout.pixel_size,
    )


def factor_count(layout: Layout) -> int:
    return layout.channels * max(layout.row, 1)


@kernel_for(MODES)
def code_scattered(
    mode: int, shared: RangeCoder, given: Scattered, data: U8s, start: int, stop: int
) -> None:
    """Each value that starts before `stop`."""
    coder, state = local_copy(shared), local_copy(given)
    form = state.form
    while state.position < min(stop, state.end):
        place = data + state.position
        ordinal = _code_float(
            mode, coder, state, 0 if mode == DECODE else read_ordinal(form, place)
        )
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
    if unlikely(not _FIRST_SIZE <= token < _TOKENS or magnitude & (1 << zero_bits) - 1):
        token = _WHOLE
    token = _code_token(mode, coder, tally, select(ordinal, token, _ZERO))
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


@inline
def _code_token(mode: int, coder: RangeCoder, tally: Tally, token: int) -> int:
    if unlikely(tally.seen == tally.renew_at):
        _renew(tally)
    unit = count_unit(coder, _TOTAL)
    if mode == DECODE:
        count = decoded_count(coder, unit, _TOTAL)
        token = tally.guide[count >> _GUIDE_SHIFT]
        while unlikely(tally.below[token + 1] <= count):
            token += 1
    below = tally.below[token]
    code_counts(mode, coder, unit, below, tally.below[token + 1] - below, _TOTAL)
    tally.counts[token] += 1
    tally.seen += 1
    return token


@inline
def _renew(tally: Tally) -> None:
    """KT's estimates, rounded so that every token keeps a count."""
    halves = so_far = 0
    for token in range(_TOKENS):
        halves += 2 * tally.counts[token] + 1
    for token in range(_TOKENS):
        so_far += 2 * tally.counts[token] + 1
        tally.below[token + 1] = so_far * (_TOTAL - _TOKENS) // halves + token + 1
    token = 0
    for entry in range(_TOTAL >> _GUIDE_SHIFT):
        while tally.below[token + 1] <= entry << _GUIDE_SHIFT:
            token += 1
        tally.guide[entry] = token
    tally.renew_at += min(tally.seen + _FIRST_TALLY, _MOST_UNTALLIED)
