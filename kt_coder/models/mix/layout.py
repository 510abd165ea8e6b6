"""Features that see a block as rows: lines of text, fixed-width records, or samples."""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import divide, float_bits, select
from kt_coder.transforms.samples import size_at


@struct
class Layout(Struct):
    element: int  # these three as in `description.Grid`
    row: int
    origin: int
    row_start: int
    start_above: int
    long_average: int  # of the samples' errors


@inline
def start_rows(layout: Layout, position: int, byte: int) -> None:
    if select(layout.row, position - layout.row_start >= layout.row, byte == 10):
        layout.start_above = layout.row_start
        layout.row_start = position - _modulo(position, max(layout.row, 1))


@inline
def look_at_rows(layout: Layout, data: U8s, position: int) -> tuple[int, int, int]:
    """Three features, with their bytes from low to high:

    ABOVE: the byte above, those right and left of it, and the byte two rows up.
    COLUMN: the column (two bytes), the row's first byte, and the place within an element.
    GRID: the byte one element back, and what a plane through the neighbours, a line along the
    row and a line down the column predict.
    """
    column = position - layout.row_start
    rise = select(layout.row, layout.row, layout.row_start - layout.start_above)
    element = layout.element
    up, up_two = _pair(data, position, rise), _pair(data, position, 2 * rise)
    above = up & 255 | (_pair(data, position, rise - 1) & 255) << 8 | (up >> 8) << 16
    first = _pair(data, position, column) & 255
    place = min(column, 0xFFFF) | first << 16 | _modulo(position, element) << 24
    grid = 0
    if layout.row:
        left, high = _pair(data, position, element), _pair(data, position, 1) & 255
        plane = _low_byte(left + up - _pair(data, position, rise + element), high)
        along = _low_byte(2 * left - _pair(data, position, 2 * element), high)
        grid = left & 255 | plane << 8 | along << 16 | _low_byte(2 * up - up_two, high) << 24
    return above | (up_two & 255) << 24, place, grid


@inline
def measure_activity(layout: Layout, data: U8s, position: int) -> int:
    """ACTIVITY, for the errors that the samples filter leaves. From low to high:

    Two bytes for the place within the sample: 0 at its first byte, else 256 plus that byte.
    Then a byte each for the log of the error's size: all around, long ago, just before in this
    channel, above, and just before in any channel.
    """
    start, step = position - (position + layout.origin & 1), layout.element
    rise = select(layout.row, layout.row, 5 * step)
    if start < 2 * (rise + step):
        return 0
    left, up = size_at(data, start - step), size_at(data, start - rise)
    near = 3 * (left + up) + 2 * size_at(data, start - 2 * step) + size_at(data, start - 3 * step)
    near += 2 * (size_at(data, start - rise - step) + size_at(data, start - rise + step))
    far = size_at(data, start - rise - 2 * step) + size_at(data, start - rise + 2 * step)
    around = near + far + size_at(data, start - 2 * rise)
    layout.long_average += 16 * left - layout.long_average >> 5
    sizes = _log(around) | _log(layout.long_average) << 8 | _log(left) << 16 | _log(up) << 24
    sizes |= _log(size_at(data, start - 2)) << 32
    return sizes << 16 | select(position - start, 256 | data[position - 1], 0)


@inline
def _pair(data: U8s, position: int, distance: int) -> int:
    """The byte `distance` back, under the one before it; 0 if they are not both known."""
    if distance <= 0 or distance >= position:
        return 0
    return data[position - distance - 1] << 8 | data[position - distance]


@inline
def _low_byte(pair: int, high: int) -> int:
    """The next byte, if two were to come to `pair` and the first was `high`."""
    low = pair - (high << 8)
    return select((low < -256) | (low > 511), pair & 255, min(max(low, 0), 255))


@inline
def _log(size: int) -> int:
    """About 8 lg(size + 1)."""
    return (float_bits(size + 1.0) >> 49) - (1023 << 3)


@inline
def _modulo(value: int, divisor: int) -> int:
    return value - divide(value, divisor) * divisor
