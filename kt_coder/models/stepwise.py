"""`predict` and `update` for compiled models whose tables are sized to a known length."""

from collections.abc import Callable
from typing import Any, Protocol

from kt_coder.models.base import BITS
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
    """Keeps the history, and replays it into larger tables whenever it outgrows them."""

    def __init__(self, new_learner: Callable[[int], Learner], alphabet: int) -> None:
        self._new_learner = new_learner
        self._is_binary = alphabet == BITS
        self._history = bytearray(_FIRST_CAPACITY)
        self._length = 0
        self._learner = new_learner(_FIRST_CAPACITY)

    def predict(self) -> Any:
        return self._learner.predict(self._history, self._length)

    def update(self, symbol: int) -> None:
        index = self._length
        if index == len(self._history):
            self._learner = self._new_learner(_GROWTH * index)
            self._history += bytes((_GROWTH - 1) * index)
            self._learner.learn(self._history, 0, index)
        if self._is_binary:
            self._history[index >> 3] |= symbol << (~index & 7)
        else:
            self._history[index] = symbol
        self._length += 1
        self._learner.learn(self._history, index, self._length)
