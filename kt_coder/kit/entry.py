"""The one kernel that each user's model gets. It predicts, updates, encodes and decodes.

The compiler picks the way of predicting that suits what the model's `predict` returns.
"""

from collections.abc import Callable
from typing import Any

from kt_coder.coder.model_loop import Code, Run, code_run
from kt_coder.coder.range_coder import DIRECTIONS
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import view

PREDICT, UPDATE = len(DIRECTIONS), len(DIRECTIONS) + 1  # further values of a run's mode
MAX_COPIED_ROW = 1 << 16


def start_of(array: Any) -> U8s:
    """In a kernel, the address of an array."""


def serve(
    predict: Callable[[Any, Run], None], code: Code, run: Run, state: Any, symbol: int
) -> None:
    if run.mode == PREDICT:
        predict(state, run)
    elif run.mode == UPDATE:
        update(state, symbol)
    else:
        code_run(predict, code, update, run, state)


def update(state: Any, symbol: int) -> None:
    state.update(symbol)


def predict_p_one(state: Any, run: Run) -> None:
    run.p_one, run.itemsize = state.predict(), 0


def predict_in_place(state: Any, run: Run) -> None:
    row = state.predict()
    run.row, run.alphabet, run.itemsize = start_of(row), len(row), row.itemsize


def predict_by_copy(state: Any, run: Run) -> None:
    """For rows that the coder cannot read as they lie. The run's own row has room for them."""
    row = state.predict()
    if len(row) > MAX_COPIED_ROW:
        raise ValueError("a row of over 65,536 weights must be a contiguous array of floats")
    for symbol in range(len(row)):
        view(run.row, "float64")[symbol] = row[symbol]
    run.alphabet, run.itemsize = len(row), 8
