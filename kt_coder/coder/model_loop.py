"""The compiled loop of `encode_with` and `decode_with`, around any model's two functions.

It codes each prediction as `encode_bits` or `encode` would, so the bytes are those of single steps.
It explains nothing: where it refuses a symbol it stops, and leaves the prediction for Python.
"""

from collections.abc import Callable
from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, ENCODE, RangeCoder
from kt_coder.distributions.bits import code_checked_bit
from kt_coder.distributions.intervals import REFUSED, integer_at
from kt_coder.distributions.rows import code_row
from kt_coder.distributions.weights import MAX_ALPHABET
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Pointer, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, unlikely, view, write_back

MAX_BYTE_ALPHABET = 256


@struct
class Run(Struct):
    mode: int
    coder: Annotated[Any, Pointer(RangeCoder)]
    symbols: U8s
    symbol_size: int  # 1 or 8 when decoding
    done: int
    stop: int
    is_refused: int  # whether symbol `done` was predicted, but not coded
    # The latest prediction.
    itemsize: int  # of the row's floats; 0 for P(1)
    p_one: float
    row: U8s
    alphabet: int


type Code = Callable[[int, RangeCoder, Run, int], int]


@inline
def code_by_p_one(mode: int, coder: RangeCoder, run: Run, bit: int) -> int:
    trial = local_copy(coder)  # a bit of probability 0 is refused only once it has been coded
    bit = code_checked_bit(mode, trial, run.p_one, bit)
    if bit != REFUSED:
        write_back(coder, trial)
    return bit


@inline
def code_by_row(mode: int, coder: RangeCoder, run: Run, symbol: int) -> int:
    is_narrow = mode == DECODE and run.symbol_size == 1
    if unlikely(run.alphabet > (MAX_BYTE_ALPHABET if is_narrow else MAX_ALPHABET)):
        return REFUSED
    return code_row(mode, coder, run.row, run.itemsize, run.alphabet, symbol)


@inline
def code_run[S](
    predict: Callable[[S, Run], None],
    code: Code,
    update: Callable[[S, int], None],
    run: Run,
    state: S,
) -> None:
    """`predict` puts its prediction in the run, and `code` is for that kind of prediction."""
    if run.mode == DECODE:
        _code_symbols(DECODE, predict, code, update, run, state)
    else:
        _code_symbols(ENCODE, predict, code, update, run, state)


@inline
def _code_symbols[S](
    mode: int,
    predict: Callable[[S, Run], None],
    code: Code,
    update: Callable[[S, int], None],
    shared: Run,
    state: S,
) -> None:
    run, coder = local_copy(shared), local_copy(shared.coder[0])
    while run.done < run.stop:
        predict(state, run)
        symbol = 0 if mode == DECODE else integer_at(run.symbols, run.symbol_size, run.done)
        symbol = code(mode, coder, run, symbol)
        if unlikely(symbol == REFUSED):
            write_back(shared, run)
            shared.is_refused = 1
            break
        if mode == DECODE and run.symbol_size == 1:
            run.symbols[run.done] = symbol
        elif mode == DECODE:
            view(run.symbols, "int64")[run.done] = symbol
        update(state, symbol)
        run.done += 1
    shared.done = run.done
    write_back(shared.coder[0], coder)
