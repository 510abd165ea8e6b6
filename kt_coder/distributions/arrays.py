"""Users' numbers as arrays, and those as the few types that kernels read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

_KERNEL_INTEGERS = frozenset(map(np.dtype, ("bool", "uint8", "int32", "int64")))
_KERNEL_FLOATS = frozenset(map(np.dtype, ("float32", "float64")))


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
    return np.ascontiguousarray(values, None if values.dtype in _KERNEL_FLOATS else np.float64)


def kernel_integers(symbols: Array) -> Array:
    return np.ascontiguousarray(symbols, None if symbols.dtype in _KERNEL_INTEGERS else np.int64)


def first_non_integer(symbols: Array) -> int | None:
    """Where a value stands that int64 cannot hold exactly, if there is one."""
    if symbols.dtype in _KERNEL_INTEGERS or np.can_cast(symbols.dtype, np.int64):
        return None
    with np.errstate(invalid="ignore"):
        exact = (symbols.astype(np.int64) == symbols) & (symbols < np.float64(2**63))
    return None if exact.all() else int(exact.argmin())
