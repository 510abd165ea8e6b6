"""Where an array of numbers lies in some bytes. It is a hint: a wrong one costs only size."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kt_coder.native.memory import Buffer

ENDLESS = 1 << 56  # no array has more bytes, so its strides fit a kernel's integers

_MOST_AXES = 64  # as in NumPy
_MOST_CHANNELS = 64  # a longer last axis is a row, too long to skip to the end of
_NATIVE_ORDER = "<" if sys.byteorder == "little" else ">"
_WIDTHS = {"u": (1, 2, 4, 8), "i": (1, 2, 3, 4, 8), "f": (2, 4, 8), "g": (2,)}
_STORED_AS = {"b": "u", "M": "i", "m": "i"}  # booleans, dates and durations
_KINDS_OF_FORMATS = {
    code: kind
    for kind, codes in {"u": "BHILQN?", "i": "bhilqn", "f": "efd", "c": ("Zf", "Zd", *"FD")}.items()
    for code in codes
}


class Array(NamedTuple):
    start: int
    stop: int  # it may be cut short, or start inside a row, as at the edges of a block
    dtype: str  # as in NumPy's "<f4" or "|u1"; also "<i3", and "<g2" for bfloat16
    shape: tuple[int, ...]  # in C order, with any channels last


def array_at(start: int, dtype: str, shape: Sequence[int]) -> list[Array]:
    """The array of any NumPy type string, or none if it holds no numbers that we know."""
    if not (parts := re.match(r"([<>|])(\w)(\d\d?)\b", dtype)) or len(shape) > _MOST_AXES:
        return []
    order, kind, width = parts[1], _STORED_AS.get(parts[2], parts[2]), int(parts[3])
    if kind == "c":
        kind, width, shape = "f", width // 2, (*shape, 2)
    if width not in _WIDTHS.get(kind, ()) or not all(0 < length < ENDLESS for length in shape):
        return []
    if (size := width * math.prod(shape)) > ENDLESS:
        return []
    order = "|" if width == 1 else order.replace("|", "<")
    return [Array(start, start + size, f"{order}{kind}{width}", tuple(shape) or (1,))]


def arrays_of(data: Buffer) -> list[Array]:
    """What a caller's buffer says of its bytes in C order. A plain run of bytes says nothing."""
    if type(data) is bytes:
        return []
    if hasattr(getattr(data, "dtype", None), "str"):
        # NumPy exports no buffer of dates, or of the bfloat16 that ml_dtypes adds.
        name, shape = data.dtype.str, data.shape
        if data.dtype.type.__name__ == "bfloat16":
            name = f"{name[0]}g2"
    else:
        view = memoryview(data)
        order = {"<": "<", ">": ">", "!": ">"}.get(view.format[0], _NATIVE_ORDER)
        kind = _KINDS_OF_FORMATS.get(view.format.lstrip("@=<>!"), "V")
        name, shape = f"{order}{kind}{view.itemsize}", view.shape
    return [] if name[1:] == "u1" and len(shape) < 2 else array_at(0, name, shape)


def within(arrays: Iterable[Array], start: int, stop: int, origin: int = 0) -> list[Array]:
    """Their whole pixels between `start` and `stop`, with positions counted from `origin`."""
    found = []
    for array in arrays:
        has_channels = len(array.shape) > 1 and array.shape[-1] <= _MOST_CHANNELS
        pixel = int(array.dtype[2:]) * (array.shape[-1] if has_channels else 1)
        first, last = max(array.start, start), min(array.stop, stop)
        first += (array.start - first) % pixel
        last -= (last - array.start) % pixel
        if first < last:
            found.append(array._replace(start=first - origin, stop=last - origin))
    return found
