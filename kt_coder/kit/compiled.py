"""`Compiled`, the base class that turns a model's `predict` and `update` into machine code."""

import functools
from collections.abc import Callable
from typing import Any

from kt_coder.coder.predictor import Loop
from kt_coder.kit.binding import Binding
from kt_coder.theory.copying import CopiedWhole

_BINDING = "_kt_coder_binding"


class Compiled(CopiedWhole):
    """Inherit from this, and your `predict` and `update` are compiled into the coder's loop.

    `__init__` is ordinary Python, and keeps what the model learns in attributes: numbers, NumPy
    arrays and objects that hold such. `predict` and `update` may use those, other methods and
    functions, and `math`, but cannot allocate. `predict` returns P(1), or a row of weights.

    A fault in them, such as a type that does not fit or an index out of bounds, raises
    `ModelError` with the line. Copies and pickles keep what was learnt.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, calling in ("predict", _calling_predict), ("update", _calling_update):
            if (method := getattr(cls, name, None)) and not hasattr(method, "py_func"):
                # Single steps run the machine code too, since Python's arithmetic is not the same.
                stand_in: Any = functools.wraps(method)(calling())
                stand_in.py_func = method
                setattr(cls, name, stand_in)

    def _compiled_loop(self) -> Loop | None:
        """See `loop_of`. A method that was put on the class afterwards is plain Python."""
        methods = (getattr(type(self), name) for name in ("predict", "update"))
        if all(hasattr(method, "py_func") for method in methods):
            return functools.partial(_binding(self).code, self)
        return None


def _calling_predict() -> Callable[..., Any]:
    return lambda self: _binding(self).predict(self)


def _calling_update() -> Callable[..., Any]:
    return lambda self, symbol: _binding(self).update(self, symbol)


def _binding(state: Compiled) -> Binding:
    return vars(state).get(_BINDING) or vars(state).setdefault(_BINDING, Binding())
