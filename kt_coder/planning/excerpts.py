"""A small sample of a part that keeps its grid, on which to estimate and to try recipes."""

import math

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Description, Grid
from kt_coder.native.memory import Buffer
from kt_coder.planning.choice import Choice
from kt_coder.planning.parts import Part
from kt_coder.segments.payload import transformed
from kt_coder.segments.plan import Segment

_PIECES = 32  # beyond which they grow longer
_BYTES_PER_LOOKUP = 10  # in a trial, where fresh pages take as long as coding
_TILE_WIDTH, _TILE_ROWS = 256, 16


class Excerpt:
    """Long rows are cropped to tiles, so that a few kilobytes span many."""

    def __init__(self, part: Part, size: int, grid: Grid, piece: int = 2048) -> None:
        self._unit = math.lcm(2, grid.element) if grid.element > 1 else 12  # suits most items
        self._row = self._width = grid.row
        if grid.row >= 2 * _TILE_WIDTH:
            self._width = _TILE_WIDTH // self._unit * self._unit
        self.data = self._cut(part.telling(), size, piece)
        if 2 * len(self.data) < size:
            self.data = self._cut(part, size, piece)

    def _cut(self, part: Part, size: int, piece: int) -> bytes:
        row, width, unit = self._row, self._width, self._unit
        if width == row:
            return part.excerpt(size, max(piece, size // _PIECES, 8 * row), 2 * row or unit)
        strips = part.cuts(size // width * row, _TILE_ROWS * row, 2 * row)
        lefts = (n * 5 % 8 * (row - width) // 7 // unit * unit for n in range(3, len(strips) + 3))
        return b"".join(
            part.block[at : at + width]
            for left, (start, stop) in zip(lefts, strips, strict=True)
            for at in range(start + left, stop, row)
        )

    def adapted(self, choice: Choice) -> Choice:
        """The same choice, for these narrower rows."""
        grid = choice.description.grid
        return choice.but(grid=grid._replace(row=self._width)) if grid.row == self._row else choice

    def rewritten(self, choice: Choice) -> Buffer:
        recipe = self.adapted(choice).recipe()
        return transformed(self.data, recipe, [(0, Segment(len(self.data), 0))])[0]

    def trial_bits(self, choice: Choice) -> int:
        rewritten = self.rewritten(choice)
        mixer = Described(lean(self.adapted(choice).description, len(rewritten)))
        return mixer.encode(rewritten, len(rewritten)).coded_bits


def lean(description: Description, size: int) -> Description:
    """With the tables that a trial of `size` bytes needs."""
    most = (_BYTES_PER_LOOKUP * size * len(description.contexts)).bit_length()
    return description._replace(tables=description.tables._replace(counter_bits=max(most, 8)))
