"""From the filtered rows of a PNG to each row's filter and the pixels, and back."""

from collections.abc import Iterator
from typing import NamedTuple

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, U8s, zeros
from kt_coder.native.scalars import select

_SUB, _UP, _AVERAGE, _PAETH = range(1, 5)
# The first column and row of each pass, and their steps.
_WHOLE = ((0, 0, 1, 1),)
_INTERLACED = (
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
)


class Pass(NamedTuple):
    start: int  # of its filters, which its pixels follow
    rows: int
    columns: int
    row_bytes: int

    @property
    def stop(self) -> int:
        return self.start + self.rows * (1 + self.row_bytes)


class Image(NamedTuple):
    width: int
    height: int
    pixel_bits: int
    is_interlaced: bool

    def passes(self) -> Iterator[Pass]:
        start = 0
        for column, row, across, down in _INTERLACED if self.is_interlaced else _WHOLE:
            columns = len(range(column, self.width, across))
            rows = len(range(row, self.height, down))
            if columns and rows:
                yield (each := Pass(start, rows, columns, -(-columns * self.pixel_bits // 8)))
                start = each.stop

    def size(self) -> int:
        return max((each.stop for each in self.passes()), default=0)

    def converted(self, source: Buffer, to_pixels: bool) -> Buffer:
        """`source` has `size()` bytes."""
        target, step = zeros(len(source)), -(-self.pixel_bits // 8)
        for each in self.passes():
            filtered, plain = (source, target) if to_pixels else (target, source)
            place = slice(each.start, each.stop)
            _convert(filtered[place], plain[place], each.rows, each.row_bytes, step, to_pixels)
        return target


@kernel
def _convert(filtered: U8s, plain: U8s, rows: int, width: int, step: int, to_pixels: int) -> None:
    for row in range(rows):
        line, pixels = filtered + row * (1 + width) + 1, plain + rows + row * width
        if to_pixels:
            plain[row] = line[-1]
        else:
            line[-1] = plain[row]
        method = plain[row]
        for at in range(width):
            left = pixels[at - step] if at >= step else 0
            above = pixels[at - width] if row else 0
            corner = pixels[at - width - step] if row and at >= step else 0
            guess = _predicted(method, left, above, corner)
            if to_pixels:
                pixels[at] = line[at] + guess
            else:
                line[at] = pixels[at] - guess


@inline
def _predicted(method: int, left: int, above: int, corner: int) -> int:
    if method == _PAETH:
        to_left, to_above = abs(above - corner), abs(left - corner)
        to_corner = abs(left + above - 2 * corner)
        other = select(to_above <= to_corner, above, corner)
        return select(to_left <= min(to_above, to_corner), left, other)
    if method == _AVERAGE:
        return left + above >> 1
    return left if method == _SUB else above if method == _UP else 0
