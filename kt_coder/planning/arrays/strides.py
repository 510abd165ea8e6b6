"""Find the distances at which values resemble each other: a row and a plane.

Two values are as unlike as their difference has bits. That grows with their distance, but for a dip
at each stride. A few windows show where a dip may be, and then the whole array must bear it out.
"""

from kt_coder.models.numbers.columns import Column, column_of, find_fill, is_fill, ordinal_in
from kt_coder.models.numbers.layout import Layout
from kt_coder.models.numbers.values import DOUBLE_MANTISSA
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import load, maximum, store
from kt_coder.native.memory import Buffer, F64s, I64s, zeros
from kt_coder.native.scalars import float_bits, leading_zeros, local_copy

NARROW = 4  # channels, as of sound or pixels
_LANES = 8
_LONGEST = 1 << 14
_LEAST_ROWS, _LEAST_PLANES = 6, 2
_PLACES, _WITNESSES = 192, 768
_LEAST_DIP, _LEAST_CONFIRMED = 0.4, 0.3  # in bits
_DEEP = 0.7  # of the deepest dip
_FRACTION_BITS = 16
_WINDOWS, _COLUMNS = 3, 16
_NEAR, _TOLERANCE = 16, 0.5  # a lag, and bits
_NEARBY = 5  # lags on each side of a dip, among which the stride may be


def with_rows(data: Buffer, layout: Layout) -> Layout:
    """And with planes."""
    find_fill(column := column_of(data, layout, layout.channels // 2))
    if not (row := _stride(column, [column] * _WINDOWS, 1, column.count // _LEAST_ROWS)):
        return layout
    row = _stride(column, [column] * _WINDOWS, 1, row // 3, row) or row  # it may be a plane
    if row * layout.channels <= NARROW:  # channels so alike that they passed for one
        return with_rows(data, layout._replace(channels=row * layout.channels))
    down = layout._replace(channels=layout.channels * row)
    lefts = (n * row // _COLUMNS * layout.channels for n in range(_COLUMNS))
    columns = [column_of(data, down, left) for left in lefts]
    plane = _stride(column, columns, row, columns[0].count // _LEAST_PLANES)
    return layout._replace(row=row, plane=plane)


def _stride(
    whole: Column, columns: list[Column], unit: int, longest: int, multiple: int = 0
) -> int:
    """A divisor of `multiple`, or 0. It counts values of `columns`, each `unit` of `whole`'s."""
    if not (rough := _likely_stride(columns, min(longest, _LONGEST))):
        return 0
    nearby = range(max(rough - _NEARBY, rough // 2 + 1, 2), min(rough + _NEARBY, longest) + 1)
    if not (lags := [lag for lag in nearby if multiple % lag == 0]):
        return 0
    stride = min(lags, key=lambda lag: _unlikeness(whole, lag * unit, unit))
    others = (max(stride * eighths // 8, 1) for eighths in (5, 7))
    usual = min(_unlikeness(whole, lag * unit, 0) for lag in others) - _LEAST_CONFIRMED
    if unit == 1:  # a mere season is less alike than near neighbours, whose place it would take
        usual = min(usual, _unlikeness(whole, _NEAR, 0) + _TOLERANCE)
    return stride if _unlikeness(whole, stride * unit, 0) < usual else 0


def _likely_stride(columns: list[Column], longest: int) -> int:
    """0 if none stands out. Each column is looked at in another place."""
    count = columns[0].count
    if not (lags := min(longest + _LANES, count * 2 // 3) // _LANES * _LANES):
        return 0
    span, places = min(lags + max(lags // 2, _PLACES), count), _PLACES // len(columns)
    sums, values = zeros(8 * lags), zeros(8 * span)
    for number, column in enumerate(columns):
        first = (count - span) * (2 * number + 1) // (2 * len(columns))
        _add_unlikeness(column, first, span, values, places, sums, lags)
    return _first_deep_dip(sums, min(lags, longest + 1), zeros(8 * lags + 8))


@kernel
def _unlikeness(shared: Column, lag: int, step: int) -> float:
    """In bits, all over the column. With a `step`, that of the slopes counts too: it is sharper."""
    column, bits, count = local_copy(shared), 0, 0
    room = column.count - lag - step
    for witness in range(_WITNESSES if room > 0 else 0):
        at = (witness * 40503 & 0xFFFF) * room >> 16  # by the golden ratio, to miss any period
        here, there = ordinal_in(column, at), ordinal_in(column, at + lag)
        if is_fill(column, here) or is_fill(column, there):
            continue
        bits, count = bits + 64 - leading_zeros(abs(there - here)), count + 1
        if step:
            further = ordinal_in(column, at + lag + step) - ordinal_in(column, at + step)
            bits += 64 - leading_zeros(abs(there - here - further))
    return bits / count if count else 128.0


@kernel
def _add_unlikeness(
    shared: Column, first: int, span: int, values: F64s, places: int, sums: I64s, lags: int
) -> None:
    column = local_copy(shared)
    for index in range(span):
        values[index] = ordinal_in(column, first + index)
    for place in range(places):
        here = values + (span - lags) * place // places
        for lag in range(0, lags, _LANES):
            gap = load(here, lag, _LANES) - here[0]
            bits = float_bits(maximum(gap, 0.0 - gap) + 1.0) >> DOUBLE_MANTISSA - _FRACTION_BITS
            store(sums, lag, load(sums, lag, _LANES) + bits)


@kernel
def _first_deep_dip(sums: I64s, lags: int, totals: I64s) -> int:
    for lag in range(lags):
        totals[lag + 1] = totals[lag] + sums[lag]
    deepest = 0.0
    for lag in range(2, lags):
        deepest = max(deepest, _dip(sums, totals, lag))
    for lag in range(2, lags):
        if _dip(sums, totals, lag) > max(_DEEP * deepest, _LEAST_DIP):
            best = lag
            for near in range(lag, min(lag + lag // 2 + 1, lags)):
                best = near if sums[near] < sums[best] else best
            return best
    return 0


@inline
def _dip(sums: I64s, totals: I64s, lag: int) -> float:
    """In bits, below the mean of the lags from halfway on."""
    half = (lag + 1) // 2
    return ((totals[lag] - totals[half]) / (lag - half) - sums[lag]) / (_PLACES << _FRACTION_BITS)
