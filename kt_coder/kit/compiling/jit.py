"""How Numba compiles users' functions: with every index checked, and with no allocation."""

from typing import Any

import numba
from numba.core import cpu, errors
from numba.core.runtime.context import NRTContext
from numba.extending import register_jitable

from kt_coder.kit.compiling.diagnosis import NO_ALLOCATION, Diagnosing

OPTIONS = {
    "boundscheck": True,
    "error_model": "python",
    "forceinline": True,
    "pipeline_class": Diagnosing,
    "_nrt": True,  # or no function could return part of an array. The runtime is idled below
}

jitable = register_jitable(**OPTIONS)


def compiled(function: Any, *parameters: Any) -> Any:
    """Numba's result for these types."""
    return numba.njit(parameters, no_cpython_wrapper=True, **OPTIONS)(function).overloads[
        parameters
    ]


def _wrap_for_c(
    self: Any, *arguments: Any, wrap: Any = cpu.CPUContext.create_cfunc_wrapper
) -> None:
    """Only the entry needs one, and with the runtime on it would free memory."""
    if not self.enable_nrt:
        wrap(self, *arguments)


def _refuse_allocation(_: Any) -> None:
    raise errors.TypingError(NO_ALLOCATION)


cpu.CPUContext.create_cfunc_wrapper = _wrap_for_c
NRTContext.incref = NRTContext.decref = lambda *_: None
NRTContext._require_nrt = _refuse_allocation
