"""Guess what numbers a few kilobytes hold, from the bits that their differences would take."""

from array import array
from typing import NamedTuple

from kt_coder.models.numbers.columns import Column, column_of, next_values, ordinal_in
from kt_coder.models.numbers.layout import MAX_CHANNELS, Layout
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, F64s, I64s, zeros
from kt_coder.native.scalars import leading_zeros, local_copy, select, trailing_zeros
from kt_coder.planning.arrays.strides import NARROW
from kt_coder.theory.logarithms import log2

GLANCE = 16 << 10
_WINDOW, _FIRST_WINDOW = 1536, 768  # bytes
_FEW_VALUES = 96
_LENGTHS = 65
_FAR = 149, 263, 397  # pixels; not all of these can be near a whole number of rows
_LEAST_GAIN = 0.7  # bits a value, over strangers
_LEAST_GAIN_OF_RECORDS, _LEAST_GAIN_OF_INTEGERS = 1.5, 5  # with less, their length is a row's
_SMALL_INTEGERS = 4.5  # bits a byte
_PLAUSIBLE = 2.0**-90, 2.0**50  # sizes of floats
_WIDE_MAGNITUDES = 700  # between the quartiles: float16 has more ordinals to an octave
# Handicaps, by which the likelier of two like readings wins.
_OFF_PHASE, _BIG_ENDIAN, _CHANNELS, _INTEGER = 1.02, 1.005, 1.02, 1.03
_INTEGERS = ["|u1", *(f"{order}i{size}" for order in "<>" for size in (2, 3, 4, 8))]


class Guess(NamedTuple):
    bits: float  # for each byte, with handicaps
    lead: int  # bytes before the first value
    layout: Layout

    def again(self, glance: Buffer) -> Guess:
        """With the bits of another glance, which is in step with the first."""
        return _guess_of(glance, self.lead, self.layout, _WINDOW)


def guess(glance: Buffer) -> Guess:
    """`glance` has `GLANCE` bytes, or all that there are."""
    first = sorted(
        _guess_of(glance, lead, layout, _FIRST_WINDOW)
        for layout in map(Layout, _INTEGERS)
        for lead in range(layout.value_size)
    )
    readings = {(lead, _with_kind(glance[lead:], layout)) for _, lead, layout in first[:2]}
    if _is_plausible(glance, doubles := Layout("<f8")):
        readings.add((0, doubles))  # records of them tell nothing until their length is known
    return min(
        _guess_of(glance, lead, with_channels(glance[lead:], layout), _WINDOW)
        for lead, layout in readings
    )


def _guess_of(glance: Buffer, lead: int, layout: Layout, window: int) -> Guess:
    """A few channels may pass for any few, since they are often alike."""
    first, last = (1, NARROW) if layout.channels <= NARROW else (layout.channels, 0)
    bits = _bits(glance[lead:], layout, first, last, window) / layout.value_size + 0.05
    bits *= (_OFF_PHASE if lead else 1) * (_BIG_ENDIAN if layout.dtype[0] == ">" else 1)
    return Guess(bits * (1 if layout.is_float else _INTEGER), lead, layout)


def are_numbers(glance: Buffer, guessed: Guess) -> bool:
    """Whether it is worth a trial. Any bytes have a likeliest reading."""
    bits, lead, layout = guessed
    glance = glance[lead:]
    if layout.is_float or (layout.value_size > 1 and bits < _SMALL_INTEGERS):
        return True
    lags = (min(far, len(glance) // 3 // layout.pixel_size) * layout.channels for far in _FAR)
    strangers = max(_bits(glance, layout, lag) for lag in lags)
    return _bits(glance, layout, layout.channels) + _LEAST_GAIN < strangers


def with_channels(glance: Buffer, layout: Layout) -> Layout:
    narrow = _bits_by_lag(glance, layout, range(1, NARROW + 1), _WINDOW)
    narrow[0] /= _CHANNELS
    if layout.value_size >= 4:
        lengths = range(NARROW + 1, MAX_CHANNELS + 1)
        wide = _bits_by_lag(glance, layout, lengths, _FEW_VALUES * layout.value_size)
        nearly_best = min(wide) + _LEAST_GAIN_OF_RECORDS  # the best may span several records
        record = next(each for each, bits in zip(lengths, wide, strict=True) if bits < nearly_best)
        if are_records(glance, layout, record):
            return layout._replace(channels=record)
    return layout._replace(channels=1 + narrow.index(min(narrow)))


def are_records(glance: Buffer, layout: Layout, length: int) -> bool:
    """Whether rows of this length have unlike columns, which are then best taken as channels."""
    gain = _bits(glance, layout, 1, NARROW) - _bits(glance, layout, length)
    return gain > (_LEAST_GAIN_OF_RECORDS if layout.is_float else _LEAST_GAIN_OF_INTEGERS)


def _with_kind(glance: Buffer, layout: Layout) -> Layout:
    def of(kind: str) -> Layout:
        return layout._replace(dtype=f"{layout.dtype[0]}{kind}{layout.value_size}")

    if layout.value_size in (4, 8) and _is_plausible(glance, of("f")):
        return of("f")
    kinds = "ui" if layout.value_size == 1 else "iu"  # the likelier first
    integers = min(map(of, kinds), key=lambda each: _bits(glance, each, 1))
    if layout.value_size != 2 or _bits(glance, of("g"), 1) > _bits(glance, integers, 1) - 0.5:
        return integers
    ordinals, _ = next_values(column_of(glance, of("g"), 0), 0)
    sizes = sorted(max(each, ~each) for each in ordinals) or [0]
    return of(
        "f" if sizes[3 * len(sizes) // 4] - sizes[len(sizes) // 4] > _WIDE_MAGNITUDES else "g"
    )


def _is_plausible(glance: Buffer, layout: Layout) -> bool:
    """Other bytes, read as wide floats, are mostly tiny or huge."""
    reals = set(next_values(column_of(glance, layout, 0), 0)[1])
    return sum(_PLAUSIBLE[0] < abs(each) < _PLAUSIBLE[1] for each in reals) > 0.85 * len(reals) + 1


def _bits(glance: Buffer, layout: Layout, lag: int, last: int = 0, window: int = _WINDOW) -> float:
    """For each value, at the best of the lags from `lag` to `last`."""
    return min(_bits_by_lag(glance, layout, range(lag, max(lag, last) + 1), window))


def _bits_by_lag(glance: Buffer, layout: Layout, lags: range, window: int) -> array[float]:
    column, bits = column_of(glance, layout._replace(channels=1), 0), array("d", [64.0]) * len(lags)
    _measure(column, lags.start, lags.stop, window // layout.value_size, bits, zeros(16 * _LENGTHS))
    return bits


@kernel
def _measure(shared: Column, first: int, stop: int, most: int, bits: F64s, counts: I64s) -> None:
    column = local_copy(shared)
    for lag in range(first, min(stop, column.count // 2)):
        count = min(most, column.count - lag)
        bits[lag - first] = _difference_bits(column, lag, count, counts) / count


@inline
def _difference_bits(column: Column, lag: int, count: int, counts: I64s) -> float:
    """Under a code that states where each one's bits start and stop, and then those between."""
    plain = 0
    for index in range(count):
        value, earlier = ordinal_in(column, index + lag), ordinal_in(column, index)
        if column.form.mantissa and (value ^ earlier) < 0:
            earlier = ~earlier
            plain += 1  # about the price of stating signs
        change = abs(value - earlier)
        length, zeros_at_end = 64 - leading_zeros(change), trailing_zeros(change)
        counts[length] += 1
        counts[_LENGTHS + zeros_at_end] += change != 0
        plain += select(change, max(length - zeros_at_end - 1, 1), 0)
    return plain + _spent_on(counts) + _spent_on(counts + _LENGTHS)


@inline
def _spent_on(counts: I64s) -> float:
    """Their entropy, and two bits to learn each. It leaves them cleared."""
    whole, bits = 0, 0.0
    for index in range(_LENGTHS):
        if counts[index]:
            whole += counts[index]
            bits += 2 - counts[index] * log2(float(counts[index]))
            counts[index] = 0
    return bits + whole * log2(max(whole, 1.0))
