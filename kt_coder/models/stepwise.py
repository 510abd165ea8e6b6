"""`predict` and `update` for compiled models whose tables are sized to a known length."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

lazy import numpy as np

from kt_coder.coder.predictor import Loop
from kt_coder.native.kernel import Kernel
from kt_coder.native.memory import Buffer, Struct
lazy from kt_coder.models.history_loop import History, code_history
lazy from kt_coder.native.calls import address_of

_FIRST_CAPACITY = 1 << 12
_GROWTH = 4


class Learner(NamedTuple):
    """A model's state, and two kernels that read its history from `data`."""

    state: Struct
    # (state, data, index, row) gives the probabilities for the symbol at `index`, all before it
    # having been learnt.
    fill_row: Kernel
    # (state, data, start, stop) takes in those symbols. If it can stop short, after at least one,
    # it returns where it did.
    take_in: Kernel
    alphabet: int  # 0 if the row is only P(1)
    owner: object = None  # of memory that the state points to, but does not keep alive

    def predict(self, data: Buffer, index: int) -> Any:
        row = self.new_row()
        self.fill_row(self.state, data, index, row)
        return row if self.alphabet else float(row[0])

    def learn(self, data: Buffer, start: int, stop: int) -> None:
        while start < stop:
            start = self.take_in(self.state, data, start, stop) or stop

    def new_row(self) -> Any:
        return np.empty(self.alphabet or 1)


class Stepwise:
    """Keeps the history, and replays it into larger tables whenever it outgrows them.

    `new_learner` is given the history's capacity in bytes. A copy or pickle is that history too,
    and replays it.
    """

    def __init__(
        self,
        new_learner: Callable[[int], Learner],
        symbol_bits: int = 8,
        history: bytes = bytes(_FIRST_CAPACITY),
        length: int = 0,
    ) -> None:
        self._new_learner, self._symbol_bits = new_learner, symbol_bits
        self._length = length
        self._lock = threading.Lock()  # a second thread could free the tables under a kernel
        self._replay(history)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            history = bytes(self._history)
            return Stepwise, (self._new_learner, self._symbol_bits, history, self._length)

    def predict(self) -> Any:
        with self._lock:
            return self._learner.predict(self._history, self._length)

    def update(self, symbol: int) -> None:
        with self._lock:
            index, width = self._length, max(self._symbol_bits // 8, 1)
            if index * width == len(self._history):
                self._replay(bytes(self._history).ljust(_GROWTH * index * width, b"\0"))
            if self._symbol_bits == 1:
                self._history[index >> 3] |= symbol << (~index & 7)
            else:
                self._history[index * width : (index + 1) * width] = symbol.to_bytes(width)
            self._length += 1
            self._learner.learn(self._history, index, self._length)

    def _compiled_loop(self) -> Loop:
        return self._code

    def _code(self, run: Any) -> None:
        """It stops where the history is full, and leaves the growing to `update`."""
        with self._lock:
            learner, width = self._learner, max(self._symbol_bits // 8, 1)
            run.stop = min(run.stop, len(self._history) // width - self._length)
            run.row = row = learner.new_row()  # so the run keeps it alive
            history = History(
                state=learner.state,
                predict=address_of(learner.fill_row),
                learn=address_of(learner.take_in),
                data=self._history,
                length=self._length,
                row=row,
                alphabet=learner.alphabet,
            )
            try:
                code_history(history, run)
            finally:  # Ctrl-C is raised as the kernel returns
                self._length = history.length

    def _replay(self, history: bytes) -> None:
        learner, copy = self._new_learner(len(history)), bytearray(history)
        learner.learn(copy, 0, self._length)
        self._learner, self._history = learner, copy
