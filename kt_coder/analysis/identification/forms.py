"""The form of a machine: all the sources that differ from it only in their probabilities."""

import math
from typing import Any, NamedTuple

import numpy as np

from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.models.base import BITS
from kt_coder.models.census import take_census
from kt_coder.models.stubborn.race import Chain, Periodic, Standing
from kt_coder.theory.code_lengths import best_bits, kt_bits
from kt_coder.theory.pieces import chain_counts
from kt_coder.theory.windows import width_of


class Form(NamedTuple):
    # The least of any such source. The symbols that only fill the first context are free, so
    # that it covers every way to start.
    loss_bits: float
    code_bits: float  # of a real code that learns the probabilities
    parameters: int  # about how many free probabilities the data call for
    counts: Any = None  # on bits: zeros and ones after each context, or hits and flips


def form_of(standing: Standing, sequence: Symbols) -> Form:
    machine, data, length = standing.machine, sequence.data, sequence.count
    if isinstance(machine, Chain):
        return _binary(chain_counts(data, length, BITS, machine.order), machine.order)
    if isinstance(machine, Periodic):
        period = len(machine.pattern)
        phases = (sequence.array()[phase::period] for phase in range(period))
        flips = sum(min(ones := np.count_nonzero(bits), len(bits) - ones) for bits in phases)
        return _binary(np.array([[length - flips, flips]]), period + math.log2(period))
    opening = machine.order * machine.stride * width_of(sequence.alphabet)
    census = take_census(data, len(data), machine.order, machine.stride, sequence.alphabet, opening)
    contexts = census.contexts.total()
    parameters = max(census.pairs.total() - contexts, contexts)
    return Form(census.entropy_bits(), standing.log_loss_bits, parameters)


def _binary(counts: Any, other_bits: float) -> Form:
    parameters = int(counts.all(axis=1).sum())
    return Form(best_bits(counts), kt_bits(counts, BITS) + other_bits, parameters, counts)
