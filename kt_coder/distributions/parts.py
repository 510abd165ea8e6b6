"""A call's symbols, cut into parts. Parameters are broadcast and converted one part at a time."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Shape = tuple[int, ...]


class Part(NamedTuple):
    """Symbols that follow one another in row-major order."""

    whole: Shape
    box: tuple[Any, ...]  # the index that picks them

    def of(self, values: NDArray[Any], *last_axis: int) -> NDArray[Any]:
        """A view of their values, from an array that broadcasts to `whole` and any further axis."""
        shape = self.whole + last_axis
        return (values if values.shape == shape else np.broadcast_to(values, shape))[self.box]


def parts(shape: Shape, most: int) -> Iterator[Part]:
    """Each has from 1 to `most` symbols."""
    if (size := math.prod(shape)) <= most:
        if size:
            yield Part(shape, (...,))
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    step = most // math.prod(shape[axis + 1 :])
    for *outer, start in itertools.product(*map(range, shape[:axis]), range(0, shape[axis], step)):
        yield Part(shape, (*outer, slice(start, start + step)))


def fits(shape: Shape, whole: Shape) -> bool:
    """Whether `shape` broadcasts to `whole`."""
    pairs = zip(reversed(shape), reversed(whole), strict=False)
    return len(shape) <= len(whole) and all(length in (1, full) for length, full in pairs)


def index_within(shape: Shape, whole: Shape, position: int) -> Shape:
    """The index in `shape` that is broadcast to a row-major `position` in `whole`."""
    index = np.unravel_index(position, whole)[len(whole) - len(shape) :]
    return tuple(int(place) % length for place, length in zip(index, shape, strict=True))


def at_row(index: Shape, fault: str) -> str:
    """The fault, after its row's index if there are rows."""
    return f"row {index[0] if len(index) == 1 else index}: {fault}" if index else fault
