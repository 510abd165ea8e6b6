"""Choose how to code an array: as numbers, by a palette, or not as an array at all."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from kt_coder.models.base import Model
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import MAX_ELEMENT, MIN_ROW_ELEMENTS, Description, Grid
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.numbers.columns import SAMPLE, column_of, find_fill, next_values, spread_values
from kt_coder.models.numbers.guesses import float_lattices
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.efforts import EFFORTS, FEW_CHANNELS, numbers_for
from kt_coder.planning.excerpts import lean
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.palette import COUNT_BYTES, rank_size
from kt_coder.transforms.registry import Step

_LEAST_TRIAL, _MOST_TRIAL = 6 << 10, 256 << 10
_LEAST_TILE, _MOST_TILES = 512, 16  # pixels, and tiles
_TILE_WIDTH, _TILE_HEIGHT = 256, 8  # pixels at most, and rows at least
_LONGEST_ROW = (1 << 16) - 1  # of the mixer, in bytes
_MOST_ECHO = 0.25
_PALETTE_BITS = 5  # for each byte of its table
# By a float's size: the share of a sample that is distinct if values seldom recur; and the mean
# difference of neighbours over their mean size, which is 1.41 for strangers, if they are scattered.
_DISTINCT = {2: 0.8, 4: 0.96, 8: 0.96}
_SCATTERED = {2: 1.15, 4: 0.9, 8: 0.9}


class Reading(NamedTuple):
    recipe: Recipe | None
    data: Buffer  # as its model sees it
    layout: Layout
    fixed_bits: int = 0


def recipe_for(
    data: Buffer, layout: Layout, level: int, is_hinted: bool, echo: float
) -> Recipe | None:
    """None if the mixer does better on the bytes as they are.

    `echo` is the share of them in repeats, which the mixer will find and a trial mostly misses.
    """
    is_fine = layout.is_float and _seldom_recur(data, layout)
    model = numbers_for(layout, len(data), level, is_fine)
    if is_fine and _are_scattered(data, layout):
        row = layout.row if layout.row * layout.pixel_size < _LONGEST_ROW else 0
        model = Numbers(layout._replace(row=row, plane=0), Effort(Method.SCATTERED))
    numbers, is_scattered = Recipe(None, (), model), model.effort.method is Method.SCATTERED
    palettes = [] if is_scattered else list(_palettes(data, layout, level))
    # The mixer gains only on values that recur, or that are not what they were taken for.
    if is_fine and not palettes and (is_hinted or layout.channels > FEW_CHANNELS):
        return numbers
    wanted = 0 if is_fine and not palettes else len(data) // EFFORTS[level].trial_ratio
    pixels = len(data) // layout.pixel_size
    tried = max(min(max(wanted, _LEAST_TRIAL), _MOST_TRIAL) // layout.pixel_size, _LEAST_TILE)

    def bits(reading: Reading) -> float:
        share = 1 if reading.recipe is numbers or layout.is_float else 1 - min(echo, _MOST_ECHO)
        return share * _trial_bits(reading, pixels, tried, level)

    readings = Reading(None, data, layout), Reading(numbers, data, layout), *palettes
    return min(readings, key=bits).recipe


def _seldom_recur(data: Buffer, layout: Layout) -> bool:
    find_fill(column := column_of(data, layout, layout.channels - 1))
    ordinals, _ = spread_values(column)
    is_telling = 4 * len(ordinals) > SAMPLE
    return is_telling and len(set(ordinals)) > _DISTINCT[layout.value_size] * len(ordinals)


def _are_scattered(data: Buffer, layout: Layout) -> bool:
    find_fill(column := column_of(data, layout._replace(channels=1), 0))
    ordinals, reals = next_values(column, column.count // 2)
    if layout.channels > FEW_CHANNELS or column.fill or 2 * len(reals) < SAMPLE:
        return False
    least = _SCATTERED[layout.value_size] * math.fsum(map(abs, reals)) / len(reals)
    for lag in {1, layout.channels}:
        gaps = [abs(here - there) for here, there in zip(reals, reals[lag:], strict=False)]
        if math.fsum(gaps) <= least * len(gaps):
            return False
    is_short = layout.value_size == 2  # too much so for a lattice to save anything
    return is_short or all(each.spacing for each in float_lattices(column.form, ordinals, reals))


def _palettes(data: Buffer, layout: Layout, level: int) -> Iterator[Reading]:
    size = layout.value_size
    may_climb = layout.dtype[:2] in ("<i", "<u") and layout.channels == 1
    for of_differences in range(1 + may_climb if size in (4, 8) else 0):
        step = Step("palette", (int(size == 8), of_differences))
        rewritten = step.start().forward(data, 0)
        if found := int.from_bytes(rewritten[:COUNT_BYTES]):
            ranks = layout._replace(dtype=">u2" if rank_size(found) == 2 else "|u1")
            recipe = Recipe(Kind.RECORDS, (step,), Described(_mixer(ranks, level)))
            yield Reading(recipe, rewritten[COUNT_BYTES:], ranks, found * size * _PALETTE_BITS)


def _mixer(layout: Layout, level: int) -> Description:
    element, row = layout.pixel_size, layout.pixel_size * layout.row
    if element > MAX_ELEMENT:
        element, row = layout.value_size, element
    if not MIN_ROW_ELEMENTS * element <= row <= _LONGEST_ROW:
        row = MIN_ROW_ELEMENTS * element
    return preset(Kind.RECORDS, level)._replace(grid=Grid(element, row))


def _trial_bits(reading: Reading, pixels: int, tried: int, level: int) -> float:
    """For all `pixels`, from about `tried` of them."""
    recipe, data, layout, fixed_bits = reading
    excerpt, tiles = _tiles(data, layout, pixels, tried)
    model: Model = Described(lean(_mixer(tiles, level), len(excerpt)))
    if recipe and isinstance(recipe.model, Numbers):
        model = Numbers(tiles, recipe.model.effort)
    bits = model.encode(excerpt, len(excerpt)).coded_bits
    return fixed_bits + bits * pixels * layout.pixel_size / max(len(excerpt), 1)


def _tiles(data: Buffer, layout: Layout, pixels: int, tried: int) -> tuple[bytes, Layout]:
    """Spread over the array, and laid one below another."""
    row, size = min(layout.row or 1, max(pixels, 1)), layout.pixel_size
    width, rows = min(row, _TILE_WIDTH, max(tried // _TILE_HEIGHT, 1)), pixels // row
    count = max(min(tried // max(width * _TILE_HEIGHT, _LEAST_TILE), _MOST_TILES), 1)
    height, pieces = max(min(tried // width, rows) // count, 1), list[Buffer]()
    for tile in range(count):
        top = (rows - height) * (2 * tile + 1) // (2 * count) * row
        top += (row - width) * ((5 * tile + 3) % 8) // 7
        step, length = (height * row, height * row) if width == row else (row, width)
        starts = range(top, top + height * row, step)
        pieces += (data[start * size : (start + length) * size] for start in starts)
    return b"".join(pieces), layout._replace(row=layout.row and width, plane=0)
