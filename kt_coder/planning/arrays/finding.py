"""Where a block holds arrays: where a hint says so, and else where its bytes read as numbers."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.models.numbers.layout import DTYPES, MAX_CHANNELS, Layout
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
from kt_coder.planning import hints
from kt_coder.planning.arrays.dtypes import (
    GLANCE,
    Guess,
    are_numbers,
    are_records,
    guess,
    with_channels,
)
from kt_coder.planning.arrays.strides import with_rows
from kt_coder.planning.headers import arrays_in
from kt_coder.planning.parts import Part, Span, joined, without
from kt_coder.transforms.padding import ROWS

_LEAST_HINTED, _LEAST_UNHINTED = 2 << 10, 24 << 10
_MOST_PLAIN_CHANNELS = 8
_MOST_PROBES = 24
_FRESH_PER_ECHOED = 100
_CLEAR_CHANGE, _SURELY_RIGHT = 0.25, 3.5  # in bits a byte
_PRECISION = 2 << 10  # of an edge between two layouts
_IN_STEP = 24  # a multiple of every value's size, by which probes lie apart so that leads compare


class Found(NamedTuple):
    start: int
    stop: int
    layout: Layout  # its first pixel is at `start`
    padding: int = 0  # bytes after each row
    is_hinted: bool = False


def hinted(block: Buffer, told: Sequence[Array]) -> list[Found]:
    """In order, and apart."""
    files = [(0, len(block)), *hints.members(block, _LEAST_HINTED)]
    arrays = [*told, *(array for file in files for array in arrays_in(block, *file))]
    found: list[Found] = []
    for start, stop, dtype, shape in sorted(arrays, key=lambda array: array.start):
        stop = min(stop, len(block))
        is_apart = start >= (found[-1].stop if found else 0)
        if is_apart and stop - start >= _LEAST_HINTED and dtype in DTYPES:
            found.append(
                Found(
                    start,
                    stop,
                    *_layout_for(block[start:stop], Layout(dtype), shape),
                    is_hinted=True,
                )
            )
    return found


def _layout_for(data: Buffer, layout: Layout, shape: tuple[int, ...]) -> tuple[Layout, int]:
    """And its padding. A shape does not say which axis has channels, and a flat one hides rows."""
    glance = _glance(data, len(data) // 2 // _IN_STEP * _IN_STEP, len(data))
    if len(shape) < 2:
        return with_rows(data, with_channels(glance, layout)), 0
    sizes = [size for size in reversed(shape) if size > 1][:-1]  # the outermost is no stride
    last = sizes[0] if sizes else 1
    if last <= _MOST_PLAIN_CHANNELS or (last <= MAX_CHANNELS and are_records(glance, layout, last)):
        layout, sizes = layout._replace(channels=last), sizes[1:]
    elif (
        layout.value_size == 1
        and last - last % 3 in ROWS
        and with_channels(glance, layout).channels == 3
    ):
        return layout._replace(channels=3, row=last // 3), last % 3  # as in a BMP file
    row, plane, *_ = [*itertools.takewhile(len(data).__gt__, sizes), 0, 0]
    return layout._replace(row=row, plane=plane), 0


def guessed(block: Buffer, parts: list[Part], taken: list[Found], spacing: int) -> Iterator[Found]:
    """From probes that lie about `spacing` bytes apart."""
    is_short = len(block) < 2 * _LEAST_UNHINTED  # then a guess takes as long as coding it
    least = _LEAST_HINTED if is_short else _LEAST_UNHINTED
    likely = (part for part in parts if part.grid != Grid() or (_is_fresh(part) and not is_short))
    spans = joined(span for part in likely for span in part.spans)
    edges = sorted({edge for member in hints.members(block, _LEAST_UNHINTED) for edge in member})
    spans = without(without(spans, [each[:2] for each in taken]), [(at, at) for at in edges])
    for start, stop in spans:
        if stop - start >= least:
            for first, last, (_, lead, layout) in _guesses_in(block, (start, stop), spacing):
                yield Found(first + lead, last, with_rows(block[first + lead : last], layout))


def _is_fresh(part: Part) -> bool:
    """Programs and databases have many more repeats than numbers whose grid went unnoticed."""
    return part.kind is Kind.BINARY and _FRESH_PER_ECHOED * part.echoed < part.fresh


def _guesses_in(block: Buffer, span: Span, spacing: int) -> Iterator[tuple[int, int, Guess]]:
    """A guess holds until another is clearly better, and is questioned only if its bits change."""
    (start, stop), count = span, min((span[1] - span[0]) // spacing + 1, _MOST_PROBES)
    leap = max((stop - start - GLANCE) // (2 * count) // _IN_STEP, 1) * _IN_STEP
    held: Guess | None = None
    is_numeric = False
    for place in range(start + leap, start + 2 * count * leap, 2 * leap):
        glance = _glance(block, place, stop)
        here = held and held.again(glance)
        if held and here and is_numeric and _is_as_good(here.bits, held.bits):
            continue
        rival = guess(glance)
        if here and rival.bits > here.bits - _CLEAR_CHANGE:
            held, is_numeric = here, is_numeric or are_numbers(glance, here)
            continue
        was_numeric, is_numeric = is_numeric, are_numbers(glance, rival)
        if held:
            edge = (
                _edge(block, (place - 2 * leap, place), held, rival)
                if was_numeric or is_numeric
                else place
            )
            if was_numeric:
                yield start, edge, held
            start = edge
        held = rival
    if held and is_numeric:
        yield start, stop, held


def _is_as_good(bits: float, before: float) -> bool:
    return bits < _SURELY_RIGHT or abs(bits - before) < _CLEAR_CHANGE


def _edge(block: Buffer, between: Span, first: Guess, second: Guess) -> int:
    low, high = between
    while high - low > _PRECISION:
        middle = low + (high - low) // (2 * _IN_STEP) * _IN_STEP
        glance = _glance(block, middle, len(block))
        is_past = second.again(glance) < first.again(glance)
        low, high = (low, middle) if is_past else (middle, high)
    return high


def _glance(block: Buffer, start: int, stop: int) -> Buffer:
    return block[start : min(start + GLANCE, stop)]
