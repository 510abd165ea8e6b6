"""A two-part code for a hidden Markov source: its rounded probabilities, and then the sequence.

Chains and trees only approach such a source, by spending ever more parameters. It is fitted by
Baum and Welch's method, which may miss the best one; the code is valid whichever it finds.
"""

import math
from typing import Any

import numpy as np

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, F64s, Struct, U8s, struct
from kt_coder.theory.logarithms import log2
from kt_coder.theory.windows import as_array, symbol_at

_FITTED = 1 << 16  # symbols, from the start
_MOST_SYMBOLS = 64
_MOST_ROUNDS = 60
_LEAST_GAIN_BITS = 0.25
_FIRST_STAY = 0.9
_SMALL = 2.0**-500


@struct
class _Source(Struct):
    states: int
    alphabet: int
    moves: F64s  # from each state, to each
    emissions: F64s  # in each state, of each symbol


def hidden_bits(data: Buffer, length: int, alphabet: int, states: int, to_beat: float) -> float:
    """Infinite for a large alphabet, or if the start puts it on course to pass `to_beat` bits."""
    levels = math.isqrt(length) // 2 + 2
    row_bits = sum((size - 1) * math.log2(levels) + math.log2(size) for size in (states, alphabet))
    if not 1 < alphabet <= _MOST_SYMBOLS or length < states * row_bits:
        return math.inf
    fitted = min(length, _FITTED)
    moves, emissions = (_rounded(rows, levels) for rows in _fit(data, fitted, alphabet, states))
    source = _Source(states=states, alphabet=alphabet, moves=moves, emissions=emissions)
    if _loss(source, data, fitted, np.empty(2 * states), 1) * length / fitted > to_beat:
        return math.inf
    return states * row_bits + _loss(source, data, length, np.empty(2 * states), 1)


def _rounded(rows: Any, levels: int) -> Any:
    """A row is the place of its largest entry, and the square roots of the others beside it."""
    roots = np.rint(np.sqrt(rows / rows.max(axis=1, keepdims=True)) * (levels - 1))
    return _normalised(roots**2 + 1 / 8)


def _normalised(rows: Any) -> Any:
    return rows / rows.sum(axis=1, keepdims=True)


def _fit(data: Buffer, length: int, alphabet: int, states: int) -> tuple[Any, Any]:
    """It starts from lasting states, each of which favours its own share of the symbols."""
    counts = np.bincount(as_array(data, alphabet)[:length], minlength=alphabet) + 0.5
    phases = np.arange(states)[:, None] / states + np.arange(alphabet) / min(alphabet, states + 1)
    emissions = _normalised(counts * 2 ** np.cos(math.tau * phases + 0.5))
    moves = np.eye(states) * _FIRST_STAY + (1 - _FIRST_STAY) / states
    beliefs, last_loss = np.empty((length + 1) * states), math.inf
    for _ in range(_MOST_ROUNDS):
        source = _Source(states=states, alphabet=alphabet, moves=moves, emissions=emissions)
        if (loss := _loss(source, data, length, beliefs, -1)) > last_loss - _LEAST_GAIN_BITS:
            break
        moved, emitted = np.full_like(moves, 0.01), np.full_like(emissions, 0.01)
        _expect(source, data, length, beliefs, moved, emitted, np.empty(states))
        moves, emissions, last_loss = _normalised(moved), _normalised(emitted), loss
    return moves, emissions


@inline
def _reach(source: _Source, belief: F64s, state: int) -> float:
    """The probability that the next state is that one."""
    total = 0.0
    for before in range(source.states):
        total += belief[before] * source.moves[before * source.states + state]
    return total


@kernel
def _loss(source: _Source, data: U8s, length: int, beliefs: F64s, mask: int) -> float:
    """Row `index & mask` of `beliefs` gets the state's posterior after `index` symbols."""
    states, bits, likelihood = source.states, 0.0, 1.0
    for state in range(states):
        beliefs[state] = 1 / states
    for index in range(length):
        old, new = beliefs + (index & mask) * states, beliefs + (index + 1 & mask) * states
        emissions, total = source.emissions + symbol_at(data, source.alphabet, index), 0.0
        for state in range(states):
            new[state] = _reach(source, old, state) * emissions[state * source.alphabet]
            total += new[state]
        for state in range(states):
            new[state] /= total
        likelihood *= total
        if likelihood < _SMALL:
            bits, likelihood = bits - log2(likelihood), 1.0
    return bits - log2(likelihood)


@kernel
def _expect(
    source: _Source, data: U8s, length: int, beliefs: F64s, moved: F64s, emitted: F64s, lift: F64s
) -> None:
    """Add the expected counts, turning each belief into one given all the data, from the last."""
    states = source.states
    for index in range(length - 1, -1, -1):
        old, new = beliefs + index * states, beliefs + (index + 1) * states
        for state in range(states):
            emitted[state * source.alphabet + symbol_at(data, source.alphabet, index)] += new[state]
            lift[state] = new[state] / _reach(source, old, state)
        for before in range(states):
            total = 0.0
            for state in range(states):
                joint = old[before] * source.moves[before * states + state] * lift[state]
                moved[before * states + state] += joint
                total += joint
            old[before] = total
