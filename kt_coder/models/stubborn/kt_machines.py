"""Stubborn over KT machines, of several orders and strides.

No logarithm may shape coded bytes. So a machine keeps its weight, 2**-phi, as a fraction and an
exponent, and the rule sees the logarithm drawn as straight lines between powers of two. That
keeps weights in order and turns each halving into exactly one bit, which is all the rule asks.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder
from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    MAX_ORDER,
    ContextCounts,
    Slot,
    find_slot,
    learn,
    look_ahead,
    new_counts,
)
from kt_coder.models.context_decisions import code_by_decisions
from kt_coder.models.context_kt import code_byte, commonest
from kt_coder.models.context_rows import either_probability, fill_row
from kt_coder.models.stepwise import Learner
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
from kt_coder.theory.windows import greatest_order, width_of

_SHAPES = [(0, 1), (1, 1), (2, 1), (1, 2), (1, 3), (1, 4), (3, 1), (2, 2)]
_WIDE_SHAPES = 4  # above 256 symbols nearly every context is new, and costs a table's worth
_DEEP_CONTEXTS = 1 << 12  # the most for a machine of order 4 or more


def kt_class(alphabet: int, by_decisions: bool) -> dict[KTMachine, int]:
    """Each machine, with its size."""
    deepest = min(greatest_order(alphabet, alphabet * _DEEP_CONTEXTS), MAX_ORDER) * by_decisions
    shapes = _SHAPES + [(order, 1) for order in range(4, deepest + 1)]
    shapes = shapes if width_of(alphabet) == 1 else shapes[:_WIDE_SHAPES]
    return {KTMachine(*shape, by_decisions): machine_size(i) for i, shape in enumerate(shapes)}


_CATCH_UP_SYMBOLS = 1 << 18  # at a time, since a machine may drop out again on the way
_FLOOR_SLACK = 0.125  # bits; far more than the rounding of a sum of logarithms
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_SAFE_PRODUCT = 24  # probabilities, each above 2**-40, that cannot underflow a double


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
    by_decisions: int
    is_fixed: int
    weight: _Weight
    floor_step: int  # 0 unless it has floors
    floors: F64s  # at most its score after each multiple of that many symbols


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
def _observe(runner: _Runner, slot: Slot, byte: int) -> float:
    probability = either_probability(runner.by_decisions, runner.counts, slot, byte)
    runner.weight.fraction *= probability
    if not runner.is_fixed:
        learn(runner.counts, slot, byte)
    return probability


@inline
def _observe_all(runner: _Runner, data: U8s, start: int, stop: int) -> None:
    """`start` and `stop` are in bytes."""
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
    stop, width = min(start + _CATCH_UP_SYMBOLS, now), width_of(runner.counts.alphabet)
    is_plain = not (runner.by_decisions | runner.is_fixed)
    if runner.counts.order == runner.counts.key_bytes == 1 and is_plain:
        _observe_all(runner, data, start, stop)  # the same loop, which compiles to a third
    else:
        _observe_all(runner, data, width * start, width * stop)
    write_back(state.runners[entry], runner)
    post(state.board, entry, _score(runner.weight), stop)


@inline
def _review(state: _State, data: U8s, now: int) -> bool:
    """Apply the rule after `now` symbols. Returns whether it switched."""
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
    coder, width = local_copy(shared), width_of(state.runners[0].counts.alphabet)
    for position in range(start, stop):
        runner = state.runners[state.held]
        for index in range(width * position, width * (position + 1)):
            if mode != DECODE:
                look_ahead(runner.counts, data, index, width * stop)
            slot = find_slot(runner.counts, data, index)
            if runner.by_decisions:
                byte = code_by_decisions(mode, coder, runner.counts, slot, data[index])
            else:
                byte = code_byte(mode, coder, runner.counts, slot, data[index])
            if mode == DECODE:
                data[index] = byte
            _observe(runner, slot, byte)
        _review(state, data, position + 1)
    write_back(shared, coder)


@kernel
def _follow(state: _State, data: U8s, start: int, stop: int) -> int:
    width = width_of(state.runners[0].counts.alphabet)
    for position in range(start, stop):
        runner, is_wrong = state.runners[state.held], False
        for index in range(width * position, width * (position + 1)):
            look_ahead(runner.counts, data, index, width * stop)
            slot = find_slot(runner.counts, data, index)
            is_wrong |= commonest(runner.counts, slot) != data[index]
            _scale(state.spent, _observe(runner, slot, data[index]))
        state.mistakes += is_wrong
        if _review(state, data, position + 1):
            return position + 1
    return stop


@kernel
def _predict(state: _State, data: U8s, index: int, row: F64s) -> None:
    runner = state.runners[state.held]
    fill_row(runner.counts, data, index, runner.by_decisions, row)


@kernel
def _catch_up_entry(state: _State, entry: int, data: U8s, now: int) -> None:
    _catch_up(state, entry, data, now)


class KTRace(Race):
    """A race on up to `size` bytes. `sizes` lists the class, in rising order of size."""

    _code, _follow, _catch_up = _code, _follow, _catch_up_entry

    def __init__(self, size: int, sizes: Mapping[KTMachine, int], alphabet: int = BYTES) -> None:
        self._machines = list(sizes.items())
        self._entries, self._steps = len(sizes), 8 * width_of(alphabet)
        self._tables = [  # these own their memory
            new_counts(machine.order, machine.stride, size, alphabet) for machine in sizes
        ]
        priors = [SIZE_COST * size for size in sizes.values()]
        self._runners = (_Runner * len(sizes))()
        for entry, (runner, machine) in enumerate(zip(self._runners, sizes, strict=True)):
            runner.counts, runner.by_decisions = self._tables[entry], machine.by_decisions
            runner.weight = _Weight(fraction=1.0, exponent=-priors[entry])
            runner.is_fixed = not machine.learns
        self._entry_of = {machine: entry for entry, machine in enumerate(sizes)}
        self._floors: list[Buffer] = []
        self._board = new_board(priors)
        post(self._board, 0, OFF_BOARD, 0)
        one = _Weight(fraction=1.0)
        self._state = _State(board=self._board, runners=self._runners, gaps=one, spent=one)

    def skip_openings(self, count: int) -> None:
        """Before a race on `count` symbols, charge lg m for each one that has no whole context.

        It is charged at once, so the first machine must hold all symbols equally likely: that one
        is ahead of any other until the other's opening is over.
        """
        for entry, (machine, size) in enumerate(self._machines):
            if opening := min(machine.order * machine.stride, count):
                bits = SIZE_COST * size + opening * math.log2(self._tables[entry].alphabet)
                weight = _Weight(fraction=2 ** (-bits % 1), exponent=math.floor(-bits))
                self._runners[entry].weight = weight
                post(self._board, entry, _score(weight), opening)

    def foretell(self, machine: KTMachine, losses: Any, stretch: int) -> None:
        """Before the race, give an array of a machine's log loss after each `stretch` symbols.

        Those bound its score from below, so it need run only while it is near the lead. With
        hundreds of machines, that saves loading each table into the cache again and again.
        """
        entry = self._entry_of[machine]
        runner, (_, size) = self._runners[entry], self._machines[entry]
        self._floors.append(losses + (SIZE_COST * size - _FLOOR_SLACK))
        runner.floor_step, runner.floors = stretch, self._floors[-1]

    @property
    def held(self) -> Standing:
        return self._standing(self._state.held)

    @property
    def log_loss_bits(self) -> float:
        return self._state.spent.bits()

    @property
    def gaps_bits(self) -> float:
        return self._state.gaps.bits()

    def learner(self) -> Learner:
        return Learner(self._state, _predict, _follow, self._tables[0].alphabet, self)

    def _post_held(self, now: int) -> None:
        post(self._board, self._state.held, _score(self._runners[self._state.held].weight), now)

    def _standing(self, entry: int) -> Standing:
        return Standing(*self._machines[entry], self._runners[entry].weight.bits())
