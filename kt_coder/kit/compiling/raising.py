"""Exceptions that need no interpreter: each is a constant message, with its place in the source."""

from typing import Any

from numba import types
from numba.core import callconv, lowering

from kt_coder.kit.compiling.jit import compiled
from kt_coder.kit.faults import PLACE
from kt_coder.native.lowering.rules import I64, Call, lowers


def attempt(function: Any, *arguments: Any) -> int:
    """In a kernel, call `function`. Returns 0, or the address of a message if it raised."""
    raise NotImplementedError


@lowers(attempt, lambda *_: types.int64)
def _attempt(call: Call, _: Any, *values: Any) -> Any:
    callee = compiled(call.types[0].typing_key, *call.types[1:])
    call.context.add_linking_libs([callee.library])
    status, _ = call.context.call_internal_no_propagate(
        call.builder, callee.fndesc, callee.signature, values
    )
    message = call.builder.ptrtoint(status.excinfoptr, I64)
    return call.builder.select(status.is_error, message, I64(0))


def _note_place(self: Any, instruction: Any, lower: Any = lowering.Lower.lower_inst) -> None:
    self.builder.place = f"{instruction.loc.filename}:{instruction.loc.line}"
    lower(self, instruction)


def _raise(self: Any, builder: Any, exc: Any, exc_args: Any = None, *_: Any, **__: Any) -> None:
    place = getattr(builder, "place", "")
    words = [getattr(exc, "__name__", "Exception"), *(x for x in exc_args or () if type(x) is str)]
    text = f"{place if PLACE.match(place) else ''} {': '.join(words)}"
    target = self._get_excinfo_argument(builder.function)
    message = self.context.insert_const_string(builder.module, text)
    builder.store(builder.bitcast(message, callconv.excinfo_ptr_t), target)


lowering.Lower.lower_inst = _note_place
callconv.CPUCallConv.set_static_user_exc = callconv.CPUCallConv.set_dynamic_user_exc = _raise
