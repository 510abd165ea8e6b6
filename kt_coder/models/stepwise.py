"""`predict` and `update` for compiled models whose tables are sized to a known length."""

import threading
from collections.abc import Callable
from typing import Any, Protocol

from kt_coder.native.memory import Buffer

_FIRST_CAPACITY = 1 << 12
_GROWTH = 4


class Learner(Protocol):
    """A model's state, which reads its history from `data`."""

    def learn(self, data: Buffer, start: int, stop: int) -> None:
        """Take in the symbols from `start` to `stop`."""

    def predict(self, data: Buffer, index: int) -> Any:
        """The probabilities for the symbol at `index`, all before it having been learnt."""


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

    def _replay(self, history: bytes) -> None:
        learner, copy = self._new_learner(len(history)), bytearray(history)
        if self._length:
            learner.learn(copy, 0, self._length)
        self._learner, self._history = learner, copy
