"""Two-part codes for a symbol that depends on one far back, or on its place in a period.

A tree reaches such a source only by a great many leaves.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import Buffer, F64s, U8s, U32s
from kt_coder.native.scalars import select
from kt_coder.theory.logarithms import log2

_STEPS = range(2, 66)
_MOST_SYMBOLS = 64
_SAMPLE = 1 << 16  # symbols from the start, on which the step is chosen
_SAFE_PRODUCT = 32  # weights, each under 2**31, that cannot overflow a double


class Rhythm(NamedTuple):
    is_period: bool  # or else a lag
    step: int
    code_bits: float  # which of these it is, and then KT in each context


def find_rhythm(data: Buffer, length: int, alphabet: int) -> Rhythm:
    """Its length is infinite above 64 symbols."""
    if alphabet > _MOST_SYMBOLS:
        return Rhythm(False, 0, math.inf)

    def coded(choice: tuple[bool, int], stop: int) -> float:
        return float(running_losses(data, stop, alphabet, *choice)[-1])

    choices = [(is_period, step) for step in _STEPS for is_period in (True, False)]
    choice = min(choices, key=lambda each: coded(each, min(length, _SAMPLE)))
    return Rhythm(*choice, coded(choice, length) + math.log2(len(choices)))


def running_losses(
    data: Buffer, stop: int, alphabet: int, is_period: bool, step: int, *, stretch: int = 1 << 62
) -> Any:
    """KT's log loss before each `stretch` symbols and then at `stop`.

    A symbol's context is its place in the period, or else the one `step` back; if there is none,
    it costs lg `alphabet`. There are up to 256 symbols.
    """
    contexts = step if is_period else alphabet
    weights = np.ones((contexts, alphabet), np.uint32)  # twice the count, and 1
    totals = np.full(contexts, alphabet, np.uint32)
    start = 0 if is_period else min(step, stop)
    losses = np.minimum(np.arange(stop // stretch + 2.0) * stretch, start) * math.log2(alphabet)
    _add_up[is_period](data, start, stop, alphabet, step, stretch, weights, totals, losses)
    return losses


@kernel_for((False, True))
def _add_up(
    is_period: int,
    data: U8s,
    start: int,
    stop: int,
    alphabet: int,
    step: int,
    stretch: int,
    weights: U32s,
    totals: U32s,
    losses: F64s,
) -> None:
    bits, phase = 0.0, 0
    for number in range(stop // stretch + 1):
        first = number * stretch
        end = min(first + stretch, stop)
        for batch in range(max(first, start), end, _SAFE_PRODUCT):
            numerator = denominator = 1.0
            for index in range(batch, min(batch + _SAFE_PRODUCT, end)):
                context = phase if is_period else data[index - step]
                cell = context * alphabet + data[index]
                weight, total = weights[cell], totals[context]
                weights[cell], totals[context] = weight + 2, total + 2
                numerator, denominator = numerator * weight, denominator * total
                phase = select(phase + 1 < step, phase + 1, 0)
            bits += log2(denominator / numerator)
        losses[number + 1] += bits
