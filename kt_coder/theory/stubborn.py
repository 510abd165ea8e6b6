"""Stubborn and Max over a class of the user's own machines, which may be infinite."""

import itertools
import math
from collections.abc import Iterable, Sized
from types import SimpleNamespace
from typing import Any, NamedTuple

from kt_coder.errors import LimitError
from kt_coder.theory.copying import CopiedWhole
from kt_coder.theory.machines import Machine, likeliest, loss_bits
from kt_coder.theory.stubborn_bounds import Certificate
from kt_coder.theory.stubborn_rule import (
    KEEP,
    MARGIN,
    OFF_BOARD,
    SIZE_COST,
    machine_size,
    new_board,
    next_hypothesis,
    post,
)

MAX_MACHINES = 1 << 16


class Switch(NamedTuple):
    position: int  # the number of symbols seen
    held: int  # the index of the new machine
    gap_bits: float  # how far the old one had fallen behind it


class Stubborn(CopiedWhole):
    """Holds one machine of a class, and gives it up only for one that scores a whole bit less.

    `machines` yields distinct, fresh objects with `predict()` and `update()`, simplest first. The
    one at index i, from 0, pays `c * i.bit_length()` bits up front. A machine is opened, and shown
    the symbols that it missed, only when it could lead. Needing more than `max_machines` from an
    iterator raises `LimitError`.

    It is a machine itself, so it can be encoded with and measured like any other.
    """

    _margin = MARGIN

    def __init__(
        self, machines: Iterable[Machine], c: float = SIZE_COST, max_machines: int = MAX_MACHINES
    ) -> None:
        if not 0 < c < math.inf:
            raise ValueError(f"c is a number above 0, not {c!r}")
        self.c = c
        self.held = 0  # the index of the machine that predicts the next symbol
        self.switches: list[Switch] = []
        self.mistakes = 0  # symbols other than the held machine's likeliest
        self.log_loss_bits = 0.0
        self._limit = len(machines) if isinstance(machines, Sized) else max_machines
        self._unopened = iter(machines)
        self._opened: list[Machine] = []
        self._symbols: list[int] = []
        # One entry past the opened machines stands for all the rest, at the least of their priors.
        # Unlike a struct, a namespace can be copied and pickled.
        self._board = new_board([0.0], max(self._limit, 1), SimpleNamespace)
        self._open_next()
        if not self._opened:
            raise ValueError("the class has no machines")

    @property
    def hypothesis(self) -> Machine:
        """The held machine."""
        return self._opened[self.held]

    @property
    def phi_bits(self) -> float:
        """The held machine's score: its prior cost plus its log loss on every symbol so far."""
        return self._board.scores[self.held]

    def predict(self) -> Any:
        return self.hypothesis.predict()

    def guess(self) -> int:
        """The held machine's likeliest symbol; on a tie, the highest."""
        return likeliest(self.predict())

    def update(self, symbol: int) -> None:
        prediction = self.predict()
        loss = loss_bits(prediction, symbol)
        self.log_loss_bits += loss
        self.mistakes += likeliest(prediction) != int(symbol)
        self._symbols.append(int(symbol))
        self.hypothesis.update(int(symbol))
        now = len(self._symbols)
        post(self._board, self.held, self.phi_bits + loss, now)
        chosen = self._choose(self._margin)
        if chosen not in (KEEP, self.held):
            gap_bits = self.phi_bits - self._board.scores[chosen]
            self.switches.append(Switch(now, chosen, math.inf if loss == math.inf else gap_bits))
            self.held = chosen

    def certificate(self) -> Certificate:
        """Bounds on `log_loss_bits` that hold on every sequence."""
        best_phi_bits = self._board.scores[self._choose(0.0)]
        gaps_bits = math.fsum(switch.gap_bits for switch in self.switches)
        return Certificate.of(best_phi_bits, len(self.switches), gaps_bits, self._margin)

    def _choose(self, margin: float) -> int:
        symbols, catch_up = self._symbols, Stubborn._catch_up
        return next_hypothesis(
            self._board, self.phi_bits, margin, catch_up, self, symbols, len(symbols)
        )

    def _catch_up(self, index: int, symbols: list[int], now: int) -> None:
        """Show a machine the symbols that it missed, until it is out of the running again."""
        if index == len(self._opened):
            self._open_next()
            return
        machine, phi, seen = self._opened[index], self._board.scores[index], self._board.seen[index]
        held_phi = self.phi_bits
        while seen < now and phi <= held_phi:
            phi += loss_bits(machine.predict(), symbols[seen])
            machine.update(symbols[seen])
            seen += 1
        post(self._board, index, phi, seen)

    def _open_next(self) -> None:
        index = len(self._opened)
        machine = next(self._unopened, None)
        if machine is None:
            post(self._board, index, OFF_BOARD, 0)
            return
        if index >= self._limit:
            self._unopened = itertools.chain([machine], self._unopened)
            raise LimitError(
                f"exact search needs more than {self._limit:,} machines at symbol "
                f"{len(self._symbols):,}; raise max_machines or c, or give a finite class"
            )
        self._opened.append(machine)
        post(self._board, index + 1, self.c * machine_size(index + 1), 0)


class Max(Stubborn):
    """Always holds the first machine of least score, however often that changes."""

    _margin = 0.0
