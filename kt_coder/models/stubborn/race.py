"""A run of the Stubborn rule over a built-in class, as coding and identification both see it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from kt_coder.coder.channel import Channel
from kt_coder.models.stepwise import Learner
from kt_coder.native.kernel import Kernel
from kt_coder.native.memory import Buffer
from kt_coder.theory.stubborn_rule import OFF_BOARD, SIZE_COST, Board, next_hypothesis, post


class Chain(NamedTuple):
    """A Markov chain on bits. Order 0 is a coin."""

    order: int
    p_one: tuple[float, ...]  # after each context, read as a number with the latest bit lowest


class Periodic(NamedTuple):
    """A pattern of bits, repeated from the first symbol on, with noise."""

    pattern: str
    flip: float  # the probability that a bit is inverted


class KTMachine(NamedTuple):
    """KT estimators for each context, which is the symbols 1 to `order` strides back."""

    order: int
    stride: int
    by_decisions: bool = False  # one for each bit of the symbol's number, in place of one for all
    learns: bool = True  # if not, all symbols stay equally likely


Machine = Chain | Periodic | KTMachine


class Standing(NamedTuple):
    machine: Machine
    size: int
    phi_bits: float

    @property
    def log_loss_bits(self) -> float:
        return self.phi_bits - SIZE_COST * self.size


class Race(ABC):
    """The Python side of a class's kernels. An entry on the board is one machine, or many."""

    _board: Board
    _state: Any  # a struct with at least `held`, `switches` and `mistakes`
    _entries: int
    _steps = 1  # the most that coding a symbol takes
    _code: Kernel  # (mode, coder, state, data, start, stop)
    _follow: Kernel  # (state, data, start, stop) -> where it stopped
    _catch_up: Kernel  # (state, entry, data, now)

    def code(self, channel: Channel, data: Buffer, count: int) -> None:
        channel.run(self._code, self._state, data, count, steps=self._steps)

    def follow(self, data: Buffer, start: int, stop: int) -> int:
        """Take in symbols without coding them, as far as `stop` or a switch. Returns how far."""
        return self._follow(self._state, data, start, stop)

    def standings(self, data: Buffer, now: int) -> Iterator[Standing]:
        """The best machine of each entry, lowest score first. This ends the race."""
        self._post_held(now)
        for _ in range(self._entries):
            best = next_hypothesis(self._board, math.inf, 0, self._catch_up, self._state, data, now)
            yield self._standing(best)
            post(self._board, best, OFF_BOARD, now)

    @property
    def switches(self) -> int:
        return self._state.switches

    @property
    def mistakes(self) -> int:
        """How often `follow` met a symbol other than the held machine's guess."""
        return self._state.mistakes

    @property
    @abstractmethod
    def held(self) -> Standing:
        """The machine that predicts the next symbol."""

    @property
    @abstractmethod
    def log_loss_bits(self) -> float:
        """What coding the symbols that `follow` took in would cost."""

    @property
    @abstractmethod
    def gaps_bits(self) -> float:
        """The sum over switches of how far the old machine had fallen behind the new."""

    @abstractmethod
    def learner(self) -> Learner:
        """It predicts as the held machine does."""

    @abstractmethod
    def _post_held(self, now: int) -> None:
        """Put the held entry back on the board."""

    @abstractmethod
    def _standing(self, entry: int) -> Standing:
        """The best machine of an entry that has caught up."""
