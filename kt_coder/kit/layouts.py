"""What compiled code sees of an object: the attributes and methods that `predict` and `update` use.

An attribute's type is that of its value now.
"""

import inspect
from types import FunctionType, MemberDescriptorType
from typing import Any, NamedTuple

import numpy as np

from kt_coder.kit.capture import Capture, Function, plain_function

_ABSENT = object()
_SCALARS = {bool: (bool, np.bool), int: (int, np.integer), float: (float, np.floating)}


class Table(NamedTuple):
    dtype: str
    ndim: int
    is_contiguous: bool
    is_writable: bool


class Layout(NamedTuple):
    name: str
    fields: dict[str, Any]  # each is bool, int, float, a `Table` or a `Layout`
    methods: dict[str, Function]
    unusable: dict[str, str]  # what each other attribute is
    is_frozen: bool


def layout_of(state: object) -> tuple[Layout, list[str]]:
    """And the files of its functions."""
    capture = Capture()
    capture.names |= {"predict", "update"}
    while True:  # until its methods bring in no further name
        names = sorted(capture.names)
        layout = _layout(state, names, capture, ())
        if len(capture.names) == len(names):
            return layout, capture.files


def scalar_kind(value: Any) -> type | None:
    return next((kind for kind, types in _SCALARS.items() if isinstance(value, types)), None)


def _layout(owner: Any, names: list[str], capture: Capture, outer: tuple[Any, ...]) -> Layout:
    cls, within = type(owner), (*outer, owner)
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    layout = Layout(cls.__name__, {}, {}, {}, is_frozen)
    for name in names:
        value = inspect.getattr_static(owner, name, _ABSENT)
        if type(value) is MemberDescriptorType:  # a slot
            value = getattr(owner, name, _ABSENT)
        if value is _ABSENT:
            continue
        if isinstance(function := plain_function(value), FunctionType):
            if name in getattr(owner, "__dict__", ()):
                layout.unusable[name] = "a function that is no method"
            else:
                layout.methods[name] = capture.function(function)
        elif kind := scalar_kind(value) or _table_kind(value):
            layout.fields[name] = kind
        elif any(value is each for each in within):
            layout.unusable[name] = "an object that holds this one"
        elif _is_users(value):
            layout.fields[name] = _layout(value, names, capture, within)
        elif isinstance(value, np.ndarray):
            layout.unusable[name] = f"an array of {value.dtype} in the shape {value.shape}"
        else:
            layout.unusable[name] = f"a {type(value).__name__}"
    return layout


def _table_kind(value: Any) -> Table | None:
    if type(value) not in (np.ndarray, np.memmap) or not value.ndim:
        return None
    dtype, flags = value.dtype, value.flags
    if not (dtype.isnative and flags.aligned and (dtype.kind in "biu" or dtype.char in "fd")):
        return None
    return Table(dtype.name, value.ndim, flags.c_contiguous, flags.writeable)


def _is_users(value: Any) -> bool:
    """Whether it is an object whose class is plain Python throughout, and none of ours."""
    bases = type(value).__mro__[:-1]
    is_plain = all(hasattr(base, "__static_attributes__") for base in bases)
    is_ours = type(value).__module__.startswith("kt_coder.")
    return bool(bases) and is_plain and not is_ours and not hasattr(value, "__get__")
