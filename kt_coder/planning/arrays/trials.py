"""Compare readings of an array by coding some tiles of it."""

from typing import NamedTuple

from kt_coder.models.base import Model
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import MAX_ELEMENT, MIN_ROW_ELEMENTS, Description, Grid
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.numbers.layout import Layout
from kt_coder.models.numbers.model import Numbers
from kt_coder.native.memory import Buffer
from kt_coder.planning.excerpts import lean
from kt_coder.segments.plan import Recipe

LONGEST_ROW = (1 << 16) - 1  # of the mixer, in bytes
_LEAST_TILE, _MOST_TILES = 256, 16  # pixels, and tiles
_TILE_WIDTH, _TILE_HEIGHT = 256, 8  # pixels at most, and rows at least
_BITS_TO_RECALL = 20
_BOX_WIDTH, _BOX_HEIGHT, _BOX_PIXELS = 64, 32, 8192
_GOLDEN = 0.618034  # by which tiles miss any period


class Reading(NamedTuple):
    recipe: Recipe | None  # None for the mixer on the bytes as they are
    data: Buffer  # as its model sees it
    layout: Layout
    fixed_bits: int = 0


class Trial(NamedTuple):
    share: float  # of the array
    stretches: list[tuple[float, float]]  # from which to take it, as shares of its length
    unseen: float  # the share of its bits that the mixer is let off
    recurring: float  # the share of pixels that have come before
    level: int

    def bits(self, reading: Reading) -> float:
        """For the whole array."""
        recipe, data, layout, fixed_bits = reading
        pixels = len(data) // layout.pixel_size
        source = only(self.stretches, data, layout.pixel_size)
        excerpt, tiles = _tiles(source, layout, int(self.share * pixels))
        numbers = recipe.model if recipe and isinstance(recipe.model, Numbers) else None
        model: Model = (
            Numbers(tiles, numbers.effort)
            if numbers
            else Described(lean(mixer_for(tiles, self.level), len(excerpt)))
        )
        bits = model.encode(excerpt, len(excerpt)).coded_bits * len(data) / max(len(excerpt), 1)
        if not numbers:
            bits -= self.recurring * max(bits - _BITS_TO_RECALL * pixels, 0) + self.unseen * bits
        return fixed_bits + bits


def only(stretches: list[tuple[float, float]], data: Buffer, pixel_size: int) -> Buffer:
    pixels = len(data) // pixel_size
    edges = ((int(first * pixels), int(last * pixels)) for first, last in stretches)
    pieces = [data[first * pixel_size : last * pixel_size] for first, last in edges]
    return memoryview(b"".join(pieces)) if pieces[1:] else pieces[0]


def planes_pay(data: Buffer, model: Numbers) -> bool:
    """Their neighbours take the place of some in the same plane, which may tell more."""
    layout, size = model.layout, model.layout.pixel_size
    width, height = min(layout.row, _BOX_WIDTH), min(layout.plane, _BOX_HEIGHT)
    planes = len(data) // (layout.plane * layout.row * size)
    depth = min(planes, _BOX_PIXELS // (width * height))
    corner = (planes - depth) // 2 * layout.plane + (layout.plane - height) // 2
    rows = (corner + z * layout.plane + y for z in range(depth) for y in range(height))
    starts = ((each * layout.row + (layout.row - width) // 2) * size for each in rows)
    box = b"".join(data[start : start + width * size] for start in starts)
    solid, flat = (
        Numbers(layout._replace(row=width, plane=plane), model.effort).encode(box, len(box))
        for plane in (height, 0)
    )
    return solid.coded_bits <= flat.coded_bits


def mixer_for(layout: Layout, level: int) -> Description:
    element, row = layout.pixel_size, layout.pixel_size * layout.row
    if element > MAX_ELEMENT:
        element, row = layout.value_size, element
    if not MIN_ROW_ELEMENTS * element <= row <= LONGEST_ROW:
        row = MIN_ROW_ELEMENTS * element
    return preset(Kind.RECORDS, level)._replace(grid=Grid(element, row))


def _tiles(data: Buffer, layout: Layout, tried: int) -> tuple[bytes, Layout]:
    """Spread over the array, and laid one below another."""
    pixels = len(data) // layout.pixel_size
    row, size = min(layout.row or 1, max(pixels, 1)), layout.pixel_size
    width, rows = min(row, _TILE_WIDTH, max(tried // _TILE_HEIGHT, 1)), pixels // row
    count = max(min(tried // max(width * _TILE_HEIGHT, _LEAST_TILE), _MOST_TILES), 1)
    height, pieces = max(min(tried // width, rows) // count, 1), list[Buffer]()
    for tile in range(count):
        top = int((rows - height) * (tile + (tile + 1) * _GOLDEN % 1) / count) * row
        top += (row - width) * ((5 * tile + 3) % 8) // 7
        step, length = (height * row, height * row) if width == row else (row, width)
        starts = range(top, top + height * row, step)
        pieces += (data[start * size : (start + length) * size] for start in starts)
    return b"".join(pieces), layout._replace(row=layout.row and width, plane=0)
