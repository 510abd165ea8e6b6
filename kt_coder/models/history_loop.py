"""The coder's loop for every `Stepwise` model.

It calls the very kernels that single steps call. Beside a row of probabilities a call costs
nothing, and so one loop serves all models, and none needs its own.
"""

from kt_coder.coder.model_loop import Run, code_by_p_one, code_by_row, code_run
from kt_coder.coder.range_coder import RangeCoder
from kt_coder.native.calls import call
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import F64s, Struct, U8s, struct
from kt_coder.native.scalars import view
from kt_coder.theory.windows import put_symbol


@struct
class History(Struct):
    state: U8s
    predict: int  # the addresses of a `Learner`'s kernels
    learn: int
    data: U8s
    length: int
    row: F64s
    alphabet: int  # 0 for a model that gives P(1)


@inline
def _predict(history: History, run: Run) -> None:
    call(history.predict, history.state, history.data, history.length, history.row)
    run.p_one, run.row = history.row[0], view(history.row, "uint8")
    run.alphabet, run.itemsize = history.alphabet, 8 if history.alphabet else 0


@inline
def _code(mode: int, coder: RangeCoder, run: Run, symbol: int) -> int:
    if run.itemsize:
        return code_by_row(mode, coder, run, symbol)
    return code_by_p_one(mode, coder, run, symbol)


@inline
def _update(history: History, symbol: int) -> None:
    index = history.length
    if history.alphabet:
        put_symbol(history.data, history.alphabet, index, symbol)
    else:
        history.data[index >> 3] |= symbol << (~index & 7)
    history.length += 1
    call(history.learn, history.state, history.data, index, index + 1)


@kernel
def code_history(history: History, run: Run) -> None:
    code_run(_predict, _code, _update, run, history)
