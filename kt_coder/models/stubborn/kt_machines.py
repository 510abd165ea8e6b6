"""Stubborn over KT machines on bytes, of several orders and strides.

No logarithm may shape coded bytes. So a machine keeps its weight, 2**-phi, as a fraction and an
exponent, and the rule sees the logarithm drawn as straight lines between powers of two. That
keeps weights in order and turns each halving into exactly one bit, which is all the rule asks.
"""

import math
from array import array
from collections.abc import Mapping
from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder
from kt_coder.models.context_counts import (
    ContextCounts,
    Slot,
    find_slot,
    learn,
    look_ahead,
    new_counts,
)
from kt_coder.models.context_kt import code_byte, likeliest, predicted_row, probability
from kt_coder.models.stubborn.race import KTMachine, Race, Standing
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, Pointer, Struct, U8s, struct
from kt_coder.native.scalars import float_bits, from_float_bits, local_copy, write_back
from kt_coder.theory.stubborn_rule import (
    KEEP,
    MARGIN,
    OFF_BOARD,
    SIZE_COST,
    Board,
    machine_size,
    new_board,
    next_hypothesis,
    post,
)

_SHAPES = [(0, 1), (1, 1), (2, 1), (1, 2), (1, 3), (1, 4), (3, 1), (2, 2)]
# Each machine of the codec's class, with its size.
KT_CLASS = {KTMachine(*shape): machine_size(index) for index, shape in enumerate(_SHAPES)}

_CATCH_UP_BYTES = 1 << 18  # at a time, since a machine may drop out again on the way
_MAX_FLOORS = 1 << 13
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_SAFE_PRODUCT = 30  # probabilities, each above 2**-32, that cannot underflow a double


@struct
class _Weight(Struct):
    fraction: float
    exponent: int

    def bits(self) -> float:
        return -self.exponent - math.log2(self.fraction)


@inline
def _scale(weight: _Weight, factor: float) -> None:
    weight.fraction *= factor
    _normalise(weight)


@inline
def _normalise(weight: _Weight) -> None:
    """Bring the fraction to between 1 and 2. This is exact, so when it happens does not matter."""
    fraction = float_bits(weight.fraction)
    exponent = (fraction >> _FRACTION_BITS) - _EXPONENT_BIAS
    weight.fraction = from_float_bits(fraction - (exponent << _FRACTION_BITS))
    weight.exponent += exponent


@inline
def _score(weight: _Weight) -> float:
    """Of a normalised weight."""
    return (1.0 - weight.fraction) - weight.exponent


@struct
class _Runner(Struct):
    counts: ContextCounts
    weight: _Weight
    floor_step: int  # 0 unless it was scouted
    floors: F64s  # its score after each multiple of that many bytes


type _Runners = Annotated[Any, Pointer(_Runner)]


@struct
class _State(Struct):
    board: Board  # without the held machine
    runners: _Runners
    held: int
    switches: int
    gaps: _Weight
    mistakes: int
    spent: _Weight


@inline
def _observe(runner: _Runner, slot: Slot, byte: int) -> None:
    runner.weight.fraction *= probability(runner.counts, slot, byte)
    learn(runner.counts, slot, byte)


@inline
def _observe_all(runner: _Runner, data: U8s, start: int, stop: int) -> None:
    for first in range(start, stop, _SAFE_PRODUCT):
        for index in range(first, min(first + _SAFE_PRODUCT, stop)):
            look_ahead(runner.counts, data, index, stop)
            _observe(runner, find_slot(runner.counts, data, index), data[index])
        _normalise(runner.weight)


@inline
def _catch_up(state: _State, entry: int, data: U8s, now: int) -> None:
    runner = local_copy(state.runners[entry])
    start = state.board.seen[entry]
    floor = runner.floors[now // runner.floor_step] if runner.floor_step else 0.0
    if floor > state.board.scores[entry]:
        post(state.board, entry, floor, start)
        return
    stop = min(start + _CATCH_UP_BYTES, now)
    if runner.counts.order == 1:  # the same loop, which the compiler can then trim to a third
        _observe_all(runner, data, start, stop)
    else:
        _observe_all(runner, data, start, stop)
    write_back(state.runners[entry], runner)
    post(state.board, entry, _score(runner.weight), stop)


@inline
def _review(state: _State, data: U8s, now: int) -> bool:
    """Apply the rule after `now` bytes. Returns whether it switched."""
    old = state.runners[state.held].weight
    _normalise(old)
    entry = next_hypothesis(state.board, _score(old), MARGIN, _catch_up, state, data, now)
    if entry == KEEP:
        return False
    new = state.runners[entry].weight
    _scale(state.gaps, old.fraction / new.fraction)
    _normalise(state.gaps)
    state.gaps.exponent += old.exponent - new.exponent
    state.switches += 1
    post(state.board, state.held, _score(old), now)
    post(state.board, entry, OFF_BOARD, now)
    state.held = entry
    return True


@kernel_for(MODES)
def _code(mode: int, shared: RangeCoder, state: _State, data: U8s, start: int, stop: int) -> None:
    coder = local_copy(shared)
    for index in range(start, stop):
        runner = state.runners[state.held]
        if mode != DECODE:
            look_ahead(runner.counts, data, index, stop)
        slot = find_slot(runner.counts, data, index)
        byte = code_byte(mode, coder, runner.counts, slot, data[index])
        if mode == DECODE:
            data[index] = byte
        _observe(runner, slot, byte)
        _review(state, data, index + 1)
    write_back(shared, coder)


@kernel
def _follow(state: _State, data: U8s, start: int, stop: int) -> int:
    for index in range(start, stop):
        runner = state.runners[state.held]
        look_ahead(runner.counts, data, index, stop)
        slot = find_slot(runner.counts, data, index)
        state.mistakes += likeliest(runner.counts, slot) != data[index]
        _scale(state.spent, probability(runner.counts, slot, data[index]))
        _observe(runner, slot, data[index])
        if _review(state, data, index + 1):
            return index + 1
    return stop


@kernel
def _catch_up_entry(state: _State, entry: int, data: U8s, now: int) -> None:
    _catch_up(state, entry, data, now)


@kernel
def _scout(shared: _Runner, data: U8s, length: int) -> None:
    runner = local_copy(shared)
    runner.counts.order = 1  # as it already is, but now the compiler knows
    for number in range(length // runner.floor_step + 1):
        runner.floors[number] = _score(runner.weight)
        start = number * runner.floor_step
        _observe_all(runner, data, start, min(start + runner.floor_step, length))
    write_back(shared, runner)


class KTRace(Race):
    """A race on up to `length` bytes. `sizes` lists the class, in rising order of size."""

    _code, _follow, _catch_up = _code, _follow, _catch_up_entry

    def __init__(self, length: int, sizes: Mapping[KTMachine, int] = KT_CLASS) -> None:
        self._machines = list(sizes.items())
        self._entries = len(sizes)
        self._tables = [new_counts(*machine, length) for machine in sizes]  # own their memory
        priors = [SIZE_COST * size for size in sizes.values()]
        self._runners = (_Runner * len(sizes))()
        for runner, table, prior in zip(self._runners, self._tables, priors, strict=True):
            runner.counts, runner.weight = table, _Weight(fraction=1.0, exponent=-prior)
        self._floors: list[Buffer] = []
        self._board = new_board(priors)
        post(self._board, 0, OFF_BOARD, 0)
        one = _Weight(fraction=1.0)
        self._state = _State(board=self._board, runners=self._runners, gaps=one, spent=one)

    def scout(self, machine: KTMachine, data: Buffer, length: int) -> Standing:
        """Before the race, run a copy of an order-1 machine over all the data, and note its scores.

        Those bound the machine from below, so it need run again only while it is near the lead.
        With hundreds of machines, that saves loading each table into the cache again and again.
        """
        assert machine.order == 1
        entry = next(index for index, (other, _) in enumerate(self._machines) if other == machine)
        runner = self._runners[entry]
        runner.floor_step = step = max(length // _MAX_FLOORS, _SAFE_PRODUCT)
        runner.floors = floors = array("d", [0]) * (length // step + 1)
        self._floors.append(floors)
        counts = new_counts(*machine, length)
        scout = _Runner(counts=counts, weight=runner.weight, floor_step=step, floors=floors)
        _scout(scout, data, length)
        return Standing(*self._machines[entry], scout.weight.bits())

    @property
    def held(self) -> Standing:
        return self._standing(self._state.held)

    @property
    def log_loss_bits(self) -> float:
        return self._state.spent.bits()

    @property
    def gaps_bits(self) -> float:
        return self._state.gaps.bits()

    def predict(self, data: Buffer, index: int) -> Any:
        return predicted_row(self._runners[self._state.held].counts, data, index)

    def _post_held(self, now: int) -> None:
        post(self._board, self._state.held, _score(self._runners[self._state.held].weight), now)

    def _standing(self, entry: int) -> Standing:
        return Standing(*self._machines[entry], self._runners[entry].weight.bits())
