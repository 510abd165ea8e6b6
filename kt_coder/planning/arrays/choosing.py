"""Choose how to code an array: as numbers, by a palette, or not as an array at all."""

from collections.abc import Iterator
from typing import NamedTuple

from kt_coder.models.base import Model
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import MAX_ELEMENT, MIN_ROW_ELEMENTS, Description, Grid
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.efforts import EFFORTS, numbers_for
from kt_coder.planning.arrays.floats import are_loose_decimals, are_scattered, seldom_recur
from kt_coder.planning.excerpts import lean
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.palette import COUNT_BYTES, rank_size
from kt_coder.transforms.registry import Step

_LEAST_TRIAL, _MOST_TRIAL = 6 << 10, 256 << 10
_LEAST_TILE, _MOST_TILES = 256, 16  # pixels, and tiles
_TILE_WIDTH, _TILE_HEIGHT = 256, 8  # pixels at most, and rows at least
_LONGEST_ROW = (1 << 16) - 1  # of the mixer, in bytes
_LEAST_PIXELS = 96
_RGB = 3
_LITTLE_ECHO, _MOST_ECHO = 0.1, 0.25
_BENEFIT_OF_DOUBT = 0.15
_PALETTE_BITS = 5  # for each byte of its table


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
    is_fine = layout.is_float and seldom_recur(data, layout)
    if is_fine and are_scattered(data, layout):
        row = layout.row if layout.row * layout.pixel_size < _LONGEST_ROW else 0
        model = Numbers(layout._replace(row=row, plane=0), Effort(Method.SCATTERED))
        palettes = []
    else:
        model = numbers_for(layout, len(data), level, is_fine)
        palettes = list(_palettes(data, layout, level))
    numbers, wanted = Recipe(None, (), model), len(data) // EFFORTS[level].trial_ratio
    unseen = 0 if layout.is_float or is_hinted else min(echo, _MOST_ECHO)
    if is_fine and not palettes and are_loose_decimals(data, layout):
        return None
    if is_fine and not palettes and echo < _LITTLE_ECHO:
        if is_hinted:
            return numbers
        # The mixer can win only if these are not such floats at all, which a glance will show.
        layout, wanted, unseen = layout._replace(row=0, plane=0), 0, -_BENEFIT_OF_DOUBT
    readings = [Reading(None, data, layout), Reading(numbers, data, layout), *palettes]
    if not is_hinted and layout.pixel_size == 1 and layout.row and layout.row % _RGB == 0:
        colours = layout._replace(channels=_RGB, row=layout.row // _RGB)  # dull ones look alike
        model = numbers_for(colours, len(data), level, is_fine)
        readings.append(Reading(Recipe(None, (), model), data, colours))
    size = max(min(wanted, _MOST_TRIAL), _LEAST_TRIAL, _LEAST_PIXELS * layout.pixel_size)
    return min(readings, key=lambda each: _trial_bits(each, size / len(data), level, unseen)).recipe


def _palettes(data: Buffer, layout: Layout, level: int) -> Iterator[Reading]:
    size = layout.value_size
    may_climb = layout.dtype[:2] in ("<i", "<u") and layout.channels == 1
    for of_differences in range(1 + may_climb if size in (4, 8) else 0):
        step = Step("palette", (int(size == 8), of_differences))
        rewritten = step.start().forward(data, 0)
        if found := int.from_bytes(rewritten[:COUNT_BYTES]):
            ranks = layout._replace(dtype=">u2" if rank_size(found) == 2 else "|u1")
            recipe = Recipe(Kind.RECORDS, (step,), Described(_mixer(ranks, level)))
            end = COUNT_BYTES + len(data) // size * ranks.value_size
            yield Reading(recipe, rewritten[COUNT_BYTES:end], ranks, found * size * _PALETTE_BITS)


def _mixer(layout: Layout, level: int) -> Description:
    element, row = layout.pixel_size, layout.pixel_size * layout.row
    if element > MAX_ELEMENT:
        element, row = layout.value_size, element
    if not MIN_ROW_ELEMENTS * element <= row <= _LONGEST_ROW:
        row = MIN_ROW_ELEMENTS * element
    return preset(Kind.RECORDS, level)._replace(grid=Grid(element, row))


def _trial_bits(reading: Reading, tried: float, level: int, unseen: float) -> float:
    """For the whole, from the share `tried` of it. The mixer is let off the share `unseen`."""
    recipe, data, layout, fixed_bits = reading
    pixels = len(data) // layout.pixel_size
    excerpt, tiles = _tiles(data, layout, pixels, int(tried * pixels))
    model: Model = Described(lean(_mixer(tiles, level), len(excerpt)))
    if recipe and isinstance(recipe.model, Numbers):
        model, unseen = Numbers(tiles, recipe.model.effort), 0
    bits = model.encode(excerpt, len(excerpt)).coded_bits * (1 - unseen)
    return fixed_bits + bits * len(data) / max(len(excerpt), 1)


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
