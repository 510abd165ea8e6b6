"""Users' numbers as arrays, and those as the few types that kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kt_coder.distributions.parts import Shape, at_row, index_within, parts

type Array = NDArray[Any]

KERNEL_INTEGERS = frozenset(map(np.dtype, ("bool", "uint8", "int32", "int64")))
KERNEL_FLOATS = frozenset(map(np.dtype, ("float32", "float64")))
_CHECKED_AT_ONCE = 1 << 16


def as_array(values: Any, name: str) -> Array:
    """Real numbers from an array, a CPU tensor, bytes, a list or a scalar."""
    array = values if type(values) is np.ndarray else np.asarray(_for_numpy(values))
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers that NumPy can hold, not {array.dtype}")
    return array


def _for_numpy(values: Any) -> Any:
    """NumPy reads bytes as one string, and refuses a tensor's gradient and its short floats."""
    if isinstance(values, bytes):
        return memoryview(values)
    if hasattr(values, "detach"):
        is_short = values.is_floating_point() and values.element_size() < 4
        return values.detach().float() if is_short else values.detach()
    return values


def kernel_floats(values: Array) -> Array:
    return np.ascontiguousarray(values, None if values.dtype in KERNEL_FLOATS else np.float64)


def doubles(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float64)


def kernel_integers(symbols: Array) -> Array:
    return np.ascontiguousarray(symbols, None if symbols.dtype in KERNEL_INTEGERS else np.int64)


def as_integers(values: Any, name: str, each: str) -> Array:
    """As `as_array`, in any type, if int64 can hold every value exactly."""
    array = as_array(values, name)
    if array.dtype in KERNEL_INTEGERS or np.can_cast(array.dtype, np.int64):
        return array
    done = 0
    for part in parts(array.shape, _CHECKED_AT_ONCE):
        some = part.of(array)
        with np.errstate(invalid="ignore"):
            exact = (some.astype(np.int64) == some) & (some < np.float64(2**63))
        if not exact.all():
            index = index_within(array.shape, array.shape, done + int(exact.argmin()))
            raise ValueError(at_row(index, f"{each} {array[index]} is not a 64-bit signed integer"))
        done += some.size
    return array


def common_shape(**arrays: Array) -> Shape:
    """The shape that they broadcast to."""
    try:
        return np.broadcast(*arrays.values()).shape
    except ValueError:
        first, *others = (f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise ValueError(f"{first}, but {' and '.join(others)}") from None
