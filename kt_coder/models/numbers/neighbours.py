"""Which earlier values each one is predicted from, as distances back in the sequence."""

import functools
import itertools
from typing import NamedTuple

from kt_coder.models.numbers.layout import LANES, MAX_GROUPS, Effort, Layout

type Step = tuple[int, int, int, int]  # back in planes, rows, pixels and channels

_NEAR_CHANNELS = 3
_NEAR, _FAR, _PLANES = 4, 6, 2
_MOST_NEAR = 40  # neighbours that one plane has within `_NEAR`
_LEAST_ROOM = 4096
_LAST_PIXEL = (0, 0, 1, 0)


class Window(NamedTuple):
    reach: int  # how far back any neighbour lies
    room: int  # in values, so that it need seldom slide


def distances(layout: Layout, channel: int, count: int) -> list[int]:
    """The nearest first. Where there are too few, the first fills up the list."""
    _, channels, row, plane = layout
    before, after = min(channel, _NEAR_CHANNELS), min(channels - 1 - channel, _NEAR_CHANNELS)
    reach = _NEAR if count <= _MOST_NEAR else _FAR
    steps = _nearest(before, after, min(row, 2 * reach + 1), min(plane, 2 * reach + 1), reach)
    found = [((z * plane + y) * row + x) * channels + c for z, y, x, c in steps[:count]]
    return found + found[:1] * (count - len(found))


def window_for(layout: Layout, effort: Effort, pixels: int) -> Window:
    channels, count = layout.channels, LANES * effort.groups - 1
    unlike = {*range(channels)[: _NEAR_CHANNELS + 1], *range(channels)[-_NEAR_CHANNELS - 1 :]}
    furthest = max(max(distances(layout, channel, count)) for channel in unlike)
    reach = min(furthest, max(pixels, 1) * channels)
    return Window(reach, reach + max(reach // 4, _LEAST_ROOM))


@functools.cache
def _nearest(before: int, after: int, row: int, plane: int, reach: int) -> list[Step]:
    def around(length: int) -> range:
        """Short of reaching into the next row or plane from both sides."""
        return range(-((length - 1) // 2), length // 2 + 1)

    zs = range(_PLANES + 1 if plane else 1)
    ys = around(plane) if plane else range(reach + 1 if row else 1)
    xs = around(row) if row else range(LANES * MAX_GROUPS)
    steps = itertools.product(zs, ys, xs, range(-after, before + 1))
    return sorted((step for step in steps if step > (0, 0, 0, 0)), key=_remoteness)


def _remoteness(step: Step) -> tuple[bool, int, Step]:
    z, y, x, c = step
    distance = 2 * z * z + y * y + x * x
    if c:
        distance = (2 if c > 0 else 3) * distance + abs(c)
    return step != _LAST_PIXEL, distance, step
