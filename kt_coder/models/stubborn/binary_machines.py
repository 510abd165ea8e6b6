"""Stubborn over the binary class, in which each entry on the board is a whole shape.

The held machine's own shape is always within a bit of it, so it would have to catch up at every
step. It stays off the board instead, and each step updates how far it is ahead in one context.
"""

import functools
from array import array
from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, MODES, PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.models.bits import bit_at
from kt_coder.models.stepwise import Learner
from kt_coder.models.stubborn.binary_class import MAX_CHAIN_ORDER, cost_bits, shapes
from kt_coder.models.stubborn.bit_counts import BitCounts, count_bit, count_up_to, new_bit_counts
from kt_coder.models.stubborn.race import Race, Standing
from kt_coder.native.kernel import inline, kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, I64s, Pointer, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, select, write_back
from kt_coder.theory.stubborn_rule import (
    KEEP,
    MARGIN,
    OFF_BOARD,
    SIZE_COST,
    Board,
    new_board,
    next_hypothesis,
    post,
)

_MAX_CONTEXTS = 1 << MAX_CHAIN_ORDER
_ROUNDING_ALLOWANCE = 2.0**-8  # so that choices rest on fresh scores, never on `excess`
type _SharedCounts = Annotated[Any, Pointer(BitCounts)]


@struct
class _Sum(Struct):
    """Kahan's compensated sum. A plain one would drift by whole bits over a block."""

    value: float
    error: float


@inline
def _add(total: _Sum, term: float) -> None:
    corrected = term - total.error
    value = total.value + corrected
    total.error = (value - total.value) - corrected
    total.value = value


@struct
class _Shape(Struct):
    counts: _SharedCounts  # one, which shapes that differ only in their menus share
    menu: F64s
    costs: F64s  # of a one, for each pick; a zero's are the same in reverse
    menu_size: int
    prior_bits: float


type _Shapes = Annotated[Any, Pointer(_Shape)]


@struct
class _State(Struct):
    board: Board
    shapes: _Shapes
    held: int
    picks: I64s  # the held machine's, for each context
    phi: _Sum
    excesses: F64s  # its loss above the best pick's, for each context
    excess: float  # their sum
    switches: int
    gaps: _Sum
    mistakes: int
    spent: _Sum


@inline
def _loss(shape: _Shape, context: int, pick: int) -> float:
    zeros_and_ones = shape.counts[0].table + 2 * context
    zero_cost, one_cost = shape.costs[shape.menu_size - 1 - pick], shape.costs[pick]
    return zeros_and_ones[0] * zero_cost + zeros_and_ones[1] * one_cost


@inline
def _best_pick(shape: _Shape, context: int) -> int:
    """One of the two values around the context's frequency of ones; on a tie, the lower."""
    zeros_and_ones = shape.counts[0].table + 2 * context
    visits = zeros_and_ones[0] + zeros_and_ones[1]
    frequency = zeros_and_ones[1] / visits if visits else 0.5
    lower = min(int(frequency * shape.menu_size - 0.5), shape.menu_size - 2)
    return lower + (_loss(shape, context, lower + 1) < _loss(shape, context, lower))


@inline
def _catch_up(state: _State, entry: int, data: U8s, now: int) -> None:
    shape = state.shapes[entry]
    count_up_to(shape.counts[0], data, now)
    phi = shape.prior_bits + min(shape.counts[0].opening, now)
    for context in range(shape.counts[0].contexts):
        phi += _loss(shape, context, _best_pick(shape, context))
    post(state.board, entry, phi, now)


@inline
def _held_pick(state: _State) -> int:
    return state.picks[state.shapes[state.held].counts[0].context]


@inline
def _cost(state: _State, bit: int) -> float:
    shape, pick = state.shapes[state.held], _held_pick(state)
    return shape.costs[select(bit, pick, shape.menu_size - 1 - pick)]


@inline
def _observe(state: _State, bit: int) -> None:
    shape, pick = state.shapes[state.held], _held_pick(state)
    context = shape.counts[0].context
    _add(state.phi, _cost(state, bit))
    count_bit(shape.counts[0], bit)
    excess = _loss(shape, context, pick) - _loss(shape, context, _best_pick(shape, context))
    state.excess += excess - state.excesses[context]
    state.excesses[context] = excess


@inline
def _reenter(board: Board, entry: int) -> None:
    """Put a shape back on the board, where it will be scored afresh before anything else."""
    post(board, entry, 0.0, -1)


@inline
def _review(state: _State, data: U8s, now: int) -> bool:
    """Apply the rule after `now` bits. Returns whether it switched."""
    if state.excess >= MARGIN - _ROUNDING_ALLOWANCE:
        _reenter(state.board, state.held)
    entry = next_hypothesis(state.board, state.phi.value, MARGIN, _catch_up, state, data, now)
    if entry == KEEP:
        return False
    phi = state.board.scores[entry]
    _add(state.gaps, state.phi.value - phi)
    state.switches += 1
    _reenter(state.board, state.held)
    post(state.board, entry, OFF_BOARD, now)
    state.held, state.excess = entry, 0.0
    state.phi.value, state.phi.error = phi, 0.0
    _write_best_picks(state, entry, state.picks)
    for context in range(state.shapes[entry].counts[0].contexts):
        state.excesses[context] = 0.0
    return True


@inline
def _write_best_picks(state: _State, entry: int, picks: I64s) -> None:
    shape = state.shapes[entry]
    for context in range(shape.counts[0].contexts):
        picks[context] = _best_pick(shape, context)


@kernel
def _predict(state: _State, data: U8s, index: int, row: F64s) -> None:
    row[0] = _held_p_one(state)


@inline
def _held_p_one(state: _State) -> float:
    return state.shapes[state.held].menu[_held_pick(state)]


@kernel_for(MODES)
def _code(mode: int, shared: RangeCoder, race: _State, data: U8s, start: int, stop: int) -> None:
    coder, state = local_copy(shared), local_copy(race)
    for index in range(start, stop):
        p_one = int(_held_p_one(state) * PROBABILITY_ONE)
        bit = code_bit(mode, coder, p_one, bit_at(data, index))
        if mode == DECODE:
            data[index >> 3] |= bit << (~index & 7)
        _observe(state, bit)
        _review(state, data, index + 1)
    write_back(shared, coder)
    write_back(race, state)


@kernel
def _follow(race: _State, data: U8s, start: int, stop: int) -> int:
    state, now = local_copy(race), start
    while now < stop:
        bit = bit_at(data, now)
        state.mistakes += (_held_p_one(state) >= 0.5) != bit
        _add(state.spent, _cost(state, bit))
        _observe(state, bit)
        now += 1
        if _review(state, data, now):
            break
    write_back(race, state)
    return now


@kernel
def _catch_up_entry(state: _State, entry: int, data: U8s, now: int) -> None:
    _catch_up(state, entry, data, now)


@kernel
def _best_picks(state: _State, entry: int, picks: I64s) -> None:
    _write_best_picks(state, entry, picks)


class BinaryRace(Race):
    """A race on any number of bits, in under a megabyte.

    A chain takes the bits before the start for zeros, or with `skips_openings` pays 1 for each bit
    that has no whole context. Until those are over it is behind the fair coin, so never held.
    """

    _code, _follow, _catch_up = _code, _follow, _catch_up_entry

    def __init__(self, *, skips_openings: bool = False) -> None:
        families = {(shape.order, shape.period) for shape in shapes()}
        counts = {(k, q): new_bit_counts(k, q, k if skips_openings else 0) for k, q in families}
        self._shapes = [  # these own the memory that their copies in the state point to
            _Shape(
                counts=counts[shape.order, shape.period],
                menu=_menu_arrays(shape.menu)[0],
                costs=_menu_arrays(shape.menu)[1],
                menu_size=len(shape.menu),
                prior_bits=SIZE_COST * shape.size,
            )
            for shape in shapes()
        ]
        self._entries = len(self._shapes)
        self._board = new_board([shape.prior_bits for shape in self._shapes])
        post(self._board, 0, OFF_BOARD, 0)
        self._state = _State(
            board=self._board,
            shapes=(_Shape * self._entries)(*self._shapes),
            picks=array("q", [0]) * _MAX_CONTEXTS,
            excesses=array("d", [0]) * _MAX_CONTEXTS,
        )

    @property
    def held(self) -> Standing:
        return _standing(self._state.held, self._state.picks, self._state.phi.value)

    @property
    def log_loss_bits(self) -> float:
        return self._state.spent.value

    @property
    def gaps_bits(self) -> float:
        return self._state.gaps.value

    def learner(self) -> Learner:
        return Learner(self._state, _predict, _follow, 0, self)

    def _post_held(self, now: int) -> None:
        _reenter(self._board, self._state.held)

    def _standing(self, entry: int) -> Standing:
        picks = array("q", [0]) * _MAX_CONTEXTS
        _best_picks(self._state, entry, picks)
        return _standing(entry, picks, self._board.scores[entry])


@functools.cache
def _menu_arrays(menu: tuple[float, ...]) -> tuple[Buffer, Buffer]:
    return array("d", menu), array("d", map(cost_bits, menu))


def _standing(entry: int, picks: Buffer, phi: float) -> Standing:
    shape = shapes()[entry]
    return Standing(shape.machine(picks[: shape.contexts]), shape.size, phi)
