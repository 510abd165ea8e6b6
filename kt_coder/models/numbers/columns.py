"""One channel's values, as the encoder looks them over."""

from array import array
from collections import Counter

from kt_coder.models.numbers.layout import Layout
from kt_coder.models.numbers.values import Format, format_of, is_missing, read_ordinal, real_of
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, F64s, I64s, Struct, U8s, struct

SAMPLE = 256
_MOST_PASSED = 64 * SAMPLE  # in search of them


@struct
class Column(Struct):
    form: Format
    first: U8s
    stride: int
    count: int
    has_fill: int
    fill: int  # an ordinal


def column_of(data: Buffer, layout: Layout, channel: int) -> Column:
    return Column(
        form=format_of(layout.dtype),
        first=data[channel * layout.value_size :],
        stride=layout.pixel_size,
        count=len(data) // layout.pixel_size,
    )


def next_values(column: Column, start: int) -> tuple[list[int], list[float]]:
    """Ordinals and real numbers, without fills and without runs."""
    return _sampled(column, start, 1, skips_runs=True)


def spread_values(column: Column) -> tuple[list[int], list[float]]:
    return _sampled(column, 0, column.count // SAMPLE | 1, skips_runs=False)


def find_fill(column: Column) -> None:
    """A value that recurs, and that stands far from the others or recurs far more than they do."""
    ordinals, reals = spread_values(column)
    if len(counts := Counter(ordinals)) < 3:
        return
    (fill, count), (_, runner_up) = counts.most_common(2)
    values = reals if column.form.mantissa else ordinals
    value = values[ordinals.index(fill)]
    others = [each for each in values if each != value] or [value]
    low, high = min(others), max(others)
    stands_apart = 2 * max(low - value, value - high) > high - low
    if count > 1 and (stands_apart or count > 8 + 8 * runner_up):
        column.has_fill, column.fill = True, fill


def common_zero_bits(form: Format, ordinals: list[int]) -> int:
    """At the end of every mantissa."""
    used = 1 << form.mantissa
    for ordinal in ordinals:
        used |= ordinal ^ ordinal >> 63
    return (used & -used).bit_length() - 1


def _sampled(
    column: Column, start: int, leap: int, skips_runs: bool
) -> tuple[list[int], list[float]]:
    ordinals, reals = array("q", [0]) * SAMPLE, array("d", [0]) * SAMPLE
    taken = _take(column, start, leap, skips_runs, ordinals, reals)
    return ordinals[:taken].tolist(), reals[:taken].tolist()


@inline
def ordinal_in(column: Column, pixel: int) -> int:
    return read_ordinal(column.form, column.first + pixel * column.stride)


@inline
def is_fill(column: Column, ordinal: int) -> bool:
    return is_missing(column.form, column.has_fill, column.fill, ordinal)


@kernel
def _take(
    column: Column, pixel: int, leap: int, skips_runs: int, ordinals: I64s, reals: F64s
) -> int:
    taken, stop = 0, min(pixel + _MOST_PASSED * leap, column.count)
    while pixel < stop and taken < SAMPLE:
        ordinal = ordinal_in(column, pixel)
        is_in_run = skips_runs != 0 and taken > 0 and ordinal == ordinals[taken - 1]
        if not is_fill(column, ordinal) and not is_in_run:
            ordinals[taken] = ordinal
            reals[taken] = real_of(column.form, ordinal) if column.form.mantissa else 0.0
            taken += 1
        pixel += leap
    return taken
