"""The compiler's work on a user's model: from its layout to LLVM IR, or to a `ModelError`."""

import pickle
from typing import Any

from numba import types

from kt_coder.coder.model_loop import Run, code_by_p_one, code_by_row
from kt_coder.errors import ModelError
from kt_coder.kit import entry
from kt_coder.kit.compiling.diagnosis import Diagnosed
from kt_coder.kit.compiling.jit import compiled, jitable
from kt_coder.kit.compiling.object_types import object_type
from kt_coder.kit.compiling.raising import attempt
from kt_coder.kit.layouts import Layout
from kt_coder.native.lowering.memory import numba_type
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.native.translation import register_inline_functions, translate_entry

for _each in entry.update, entry.predict_p_one, entry.predict_in_place, entry.predict_by_copy:
    jitable(_each)
_serve = jitable(entry.serve)


def translate(request: bytes) -> tuple[Any, str]:
    """As `translation.translate`, for a pickled `Layout`."""
    layout = pickle.loads(request)
    try:
        return _translate(layout)
    except Diagnosed as fault:
        raise ModelError(str(fault)) from None


def _translate(layout: Layout) -> tuple[Any, str]:
    register_inline_functions()
    for name, parameters in ("predict", ["self"]), ("update", ["self", "symbol"]):
        if name not in layout.methods or not layout.methods[name].takes(len(parameters)):
            raise ModelError(f"it needs a method {name}({', '.join(parameters)})")
    state_type = object_type(layout)
    predict, code = _ways_for(compiled(lambda state: state.predict(), state_type), layout)
    compiled(entry.update, state_type, types.int64)

    def kernel(run: Run, shared: Any, symbol: int) -> int:
        state = local_copy(shared)
        message = attempt(_serve, predict, code, run, state, symbol)
        write_back(shared, state)
        return message

    return translate_entry(kernel, types.int64(numba_type(Run), state_type, types.int64))


def _ways_for(predict: Any, layout: Layout) -> tuple[Any, Any]:
    """Of taking and of coding what `predict` returns."""
    kind, reals = predict.signature.return_type, (types.Float, types.Integer, types.Boolean)
    if isinstance(kind, reals):
        return entry.predict_p_one, code_by_p_one
    is_array = isinstance(kind, types.Array) and kind.ndim == 1
    if is_array and kind.layout == "C" and isinstance(kind.dtype, types.Float):
        return entry.predict_in_place, code_by_row
    if (is_array or isinstance(kind, types.UniTuple)) and isinstance(kind.dtype, reals):
        return entry.predict_by_copy, code_by_row
    given = "None on some path" if isinstance(kind, types.Optional) else kind
    place = layout.methods["predict"].place()
    raise ModelError(f"{place} predict must return P(1) or a row of weights, not {given}")
