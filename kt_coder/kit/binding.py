"""Ties one state of a user's model to its machine code, and carries each call there and back."""

import ctypes
import hashlib
import io
import pickle
import re
import threading
from typing import Any

import numpy as np

from kt_coder.coder.model_loop import Run
from kt_coder.coder.model_walk import latest_prediction
from kt_coder.errors import ModelError
from kt_coder.kit.entry import MAX_COPIED_ROW, PREDICT, UPDATE
from kt_coder.kit.faults import fault_from
from kt_coder.kit.layouts import Layout, layout_of
from kt_coder.kit.records import Record
from kt_coder.native.loader import load

_BUILDER = "kt_coder.kit.compiling.building"
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.POINTER(Run), ctypes.c_void_p, ctypes.c_int64)


class Binding:
    """Calls take turns. A copy of the state gets a new one."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._record: Record | None = None
        self._spare_row = np.empty(MAX_COPIED_ROW)
        self._step = Run(row=self._spare_row)

    def __reduce__(self) -> tuple[Any, ...]:
        return Binding, ()

    def predict(self, state: Any) -> Any:
        with self._lock:
            self._step.mode = PREDICT
            self._call(state, self._step)
            return latest_prediction(self._step)

    def update(self, state: Any, symbol: int) -> None:
        if not 0 <= symbol < 1 << 63 or symbol != int(symbol):
            raise ValueError(f"a symbol is a whole number from 0 up, not {symbol!r}")
        with self._lock:
            self._step.mode = UPDATE
            self._call(state, self._step, int(symbol))

    def code(self, state: Any, run: Run) -> None:
        with self._lock:
            run.row = self._spare_row
            self._call(state, run)

    def _call(self, state: Any, run: Run, symbol: int = 0) -> None:
        if not (self._record and self._record.load(state)):
            self._record = self._bind(state)
            self._record.load(state)
        try:
            message = self._entry(run, self._record.address, symbol)
        finally:  # Ctrl-C is raised as the kernel returns
            self._record.save(state)
        if message:
            raise fault_from(message.decode(), self._files, type(state).__name__)

    def _bind(self, state: Any) -> Record:
        self._record = None  # so that a failure cannot pair it with other code
        layout, files = layout_of(state)
        try:
            self._entry = _ENTRY(_compiled(layout))
        except ModelError as error:
            raise fault_from(str(error), files, layout.name) from None
        self._files, self._step.row = files, self._spare_row
        return Record(state, layout, {})


def _compiled(layout: Layout) -> int:
    """The address of its kernel, whose name holds a digest of all that the compiler is told."""
    pickler = pickle.Pickler(request := io.BytesIO())
    pickler.fast = True  # so that equal layouts give equal bytes, whichever objects they share
    pickler.dump(layout)
    digest = hashlib.blake2b(request.getvalue(), digest_size=16).hexdigest()
    name = re.sub(r"\W", "_", layout.name, flags=re.ASCII)[:64]
    return load(f"{name}-{digest}", (_BUILDER, request.getvalue()))
