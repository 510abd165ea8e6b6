"""Logistic mixing, for all 15 nodes of a nibble at once.

Each context and each match gives a row of two inputs. A row's weights are the sum of several:
one pair picked by the row's own state, and one from each bank, picked by a selector that all rows
share. All learn from the same error, so common cases teach rare ones.

Inputs are in units of 2**-12, weights of 2**-14 and logits of 2**-11.

With many rows and banks, reading the banks takes most of the time, and their steps round to
nothing. So in a *fine* mixer they weigh one blend of each row's inputs, in units of 2**-10, with
weights in units of 2**-16. It also rounds errors by chance, so that small ones teach their share.
"""

import math
from array import array
from typing import Annotated, Any

from kt_coder.models.mix.byte_code import BRANCHES
from kt_coder.models.mix.description import Description, Selector
from kt_coder.models.mix.logistic import squash
from kt_coder.models.mix.nibbles import LANES
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import (
    Lanes,
    add_saturating,
    load,
    mask_bits,
    maximum,
    multiply_q15,
    repeat,
    store,
)
from kt_coder.native.memory import I16s, I64s, Pointer, Struct, U32s, struct, struct_array, zeros
from kt_coder.native.scalars import select

ROW = 2 * LANES
STATES = 128  # that a row can be in
GROUP = 8  # rows whose bookkeeping fits one vector

_FIRST_WEIGHTS = (30000, 20000)  # shared out among the rows
_NEGLIGIBLE_ERROR = 200  # of 2**15
_BIAS_INPUT = 1 << 12
_FINE_STEPS = 16  # times as large, since blends are smaller and their weights finer
_MOST_RATE = (1 << 14) - 1
_ERROR_GRAIN = 512
_FINE_BIAS_INPUT, _FINE_BIAS_BITS = 2047, 3  # odd, since ties would all round up
_AGEING = 300  # of 2**15, at each use
_FADING = 15  # the early boost loses 2**-15 of itself at each step


@struct
class Bank(Struct):
    """Each choice holds a weight for each of the banks' inputs, then a bias and an age."""

    feature: int
    shift: int
    mask: int
    branches: int
    start: int  # in `Mixer.bank_weights`
    chosen: int


@struct
class Mixer(Struct):
    rows: int
    is_fine: int
    inputs: I16s
    blends: I16s
    places: U32s  # of each row's weights in `state_weights`
    state_weights: I16s
    bank_count: int
    banks: Annotated[Any, Pointer(Bank)]
    bank_weights: I16s
    p_one: I16s
    state_rate: int
    boost: int
    bank_rate: int
    new_rate: int


def new_mixer(description: Description) -> Mixer:
    rows = len(description.contexts) + len(description.match_orders)
    banks = struct_array(Bank, len(description.selectors))
    size = 0
    for index, selector in enumerate(description.selectors):
        banks[index] = _new_bank(selector, size)
        size += _bank_size(selector, rows, description.is_fine)
    first_row = array("h", [weight // rows for weight in _FIRST_WEIGHTS for _ in range(LANES)])
    state_weights = zeros(2 * ROW * rows * STATES).cast("h")
    state_weights[:] = first_row * (rows * STATES)
    # Banks seldom push the same way, so their steps add up like a random walk's.
    rates, bank_shares = description.rates, math.isqrt(rows * rows * max(len(banks), 1))
    bank_rate, new_rate = (
        min(_FINE_STEPS * rate // bank_shares, _MOST_RATE)
        if description.is_fine
        else rate // bank_shares
        for rate in (rates.by_selector, rates.when_new)
    )
    return Mixer(
        rows=rows,
        is_fine=description.is_fine,
        inputs=zeros(2 * ROW * rows),
        blends=zeros(2 * LANES * (rows + 1)),
        places=zeros(4 * (rows + GROUP)),
        state_weights=state_weights,
        bank_count=len(banks),
        banks=banks,
        bank_weights=zeros(2 * size),
        p_one=zeros(4 * LANES),
        state_rate=rates.by_state // rows,
        boost=rates.at_first // rows << 16,
        bank_rate=bank_rate,
        new_rate=new_rate,
    )


def weight_bytes(description: Description) -> int:
    rows = len(description.contexts) + len(description.match_orders)
    banks = (_bank_size(each, rows, description.is_fine) for each in description.selectors)
    return 2 * (ROW * rows * STATES + sum(banks))


def _bank_size(selector: Selector, rows: int, is_fine: bool) -> int:
    choices = ((selector.bits.mask >> selector.shift) + 1) * _branches(selector)
    return choices * (_bank_width(rows, is_fine) + ROW)


@inline
def _bank_width(rows: int, is_fine: int) -> int:
    """Banks take their inputs two at a time."""
    return ((rows + 1) >> 1 if is_fine else rows) * ROW


def _branches(selector: Selector) -> int:
    return BRANCHES if selector.by_branch else 2


def _new_bank(selector: Selector, start: int) -> Bank:
    (feature, mask), shift, branches = selector.bits, selector.shift, _branches(selector)
    return Bank(feature=feature, shift=shift, mask=mask >> shift, branches=branches, start=start)


@inline
def place_of(row: Any, state: Any) -> Any:
    """What goes in `Mixer.places`, for one row or for lanes of them."""
    return (row * STATES + state) * ROW


@inline
def add_row(mixer: Mixer, row: int, logit: Lanes, first: Lanes, second: Lanes) -> Lanes:
    """Set a row's inputs, once its place is set, and add their share to `logit`."""
    store(mixer.inputs, row * ROW, first)
    store(mixer.inputs, row * ROW + LANES, second)
    if mixer.is_fine:
        store(mixer.blends, row * LANES, (first >> 1) + (second >> 2) + 1 >> 1)
    return _add_product(logit, mixer.state_weights + mixer.places[row], first, second)


@inline
def finish_mixing(mixer: Mixer, logit: Lanes, features: I64s, branch: int) -> None:
    """Add the banks' shares to the rows' `logit`, and set `p_one`."""
    inputs, size = _bank_inputs(mixer)
    bias_shift = select(mixer.is_fine, _FINE_BIAS_BITS, 0)
    for index in range(mixer.bank_count):
        bank = mixer.banks[index]
        choice = (features[bank.feature] >> bank.shift & bank.mask) * bank.branches
        bank.chosen = bank.start + (choice + min(branch, bank.branches - 1)) * (size + ROW)
        weights = mixer.bank_weights + bank.chosen
        share = load(weights, size, LANES) >> bias_shift
        for at in range(0, size, ROW):
            first, second = load(inputs, at, LANES), load(inputs, at + LANES, LANES)
            share = _add_product(share, weights + at, first, second)
        logit = add_saturating(logit, share)
    store(mixer.p_one, 0, squash(logit))


@inline
def train(mixer: Mixer, path: Lanes, chance: int) -> None:
    """One step of gradient descent on the log loss of the nodes on `path`."""
    error = select(path == 0, path, maximum(path, 0) - load(mixer.p_one, 0, LANES))
    if mixer.is_fine:
        error = add_saturating(error, chance & _ERROR_GRAIN - 1) & -_ERROR_GRAIN
    if mask_bits(maximum(error, ~error) > _NEGLIGIBLE_ERROR) == 0:
        return
    step = multiply_q15(error, mixer.state_rate + (mixer.boost >> 16))
    mixer.boost -= mixer.boost >> _FADING
    for row in range(mixer.rows):
        _nudge(mixer.state_weights + mixer.places[row], mixer.inputs + row * ROW, step)
    inputs, size = _bank_inputs(mixer)
    bias_input = select(mixer.is_fine, _FINE_BIAS_INPUT, _BIAS_INPUT)
    ageing = select(path == 0, path, repeat(_AGEING, path))
    for index in range(mixer.bank_count):
        weights = mixer.bank_weights + mixer.banks[index].chosen
        age = load(weights, size + LANES, LANES)
        youth = mixer.new_rate - age
        store(weights, size + LANES, age + multiply_q15(youth, ageing))
        step = multiply_q15(error, youth + mixer.bank_rate)
        add_to(weights, size, multiply_q15(step, bias_input))
        for at in range(0, size, ROW):
            _nudge(weights + at, inputs + at, step)


@inline
def _bank_inputs(mixer: Mixer) -> tuple[I16s, int]:
    return select(mixer.is_fine, mixer.blends, mixer.inputs), _bank_width(mixer.rows, mixer.is_fine)


@inline
def _add_product(logit: Lanes, weights: I16s, first: Lanes, second: Lanes) -> Lanes:
    first = multiply_q15(first, load(weights, 0, LANES))
    second = multiply_q15(second, load(weights, LANES, LANES))
    return add_saturating(logit, add_saturating(first, second))


@inline
def _nudge(weights: I16s, inputs: I16s, step: Lanes) -> None:
    add_to(weights, 0, multiply_q15(load(inputs, 0, LANES), step))
    add_to(weights, LANES, multiply_q15(load(inputs, LANES, LANES), step))


@inline
def add_to(weights: I16s, at: int, change: Lanes) -> None:
    store(weights, at, add_saturating(load(weights, at, LANES), change))
