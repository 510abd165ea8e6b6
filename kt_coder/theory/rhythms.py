"""Two-part codes for a symbol that depends on one far back, or on its place in a period.

A tree reaches such a source only by a great many leaves.
"""

import math
from typing import NamedTuple

import numpy as np

from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, I64s, U8s
from kt_coder.native.scalars import select
from kt_coder.theory.pieces import kt_rows

_STEPS = range(2, 66)
_MOST_SYMBOLS = 64
_SAMPLE = 1 << 16  # symbols from the start, on which the step is chosen


class Rhythm(NamedTuple):
    is_period: bool  # or else a lag
    step: int
    code_bits: float  # which of these it is, and then KT in each context


def find_rhythm(data: Buffer, length: int, alphabet: int) -> Rhythm:
    """Its length is infinite above 64 symbols."""
    if alphabet > _MOST_SYMBOLS:
        return Rhythm(False, 0, math.inf)

    def coded(choice: tuple[bool, int], stop: int) -> float:
        is_period, step = choice
        counts = np.zeros((step if is_period else alphabet, alphabet), np.int64)
        _count(data, stop, alphabet, is_period, step, counts)
        opening_bits = 0 if is_period else min(step, stop) * math.log2(alphabet)
        return float(opening_bits + kt_rows(counts.reshape(1, -1), alphabet)[0])

    choices = [(is_period, step) for step in _STEPS for is_period in (True, False)]
    choice = min(choices, key=lambda each: coded(each, min(length, _SAMPLE)))
    return Rhythm(*choice, coded(choice, length) + math.log2(len(choices)))


@kernel
def _count(data: U8s, length: int, alphabet: int, is_period: int, step: int, counts: I64s) -> None:
    phase = 0
    for index in range(0 if is_period else step, length):
        counts[(phase if is_period else data[index - step]) * alphabet + data[index]] += 1
        phase = select(phase + 1 < step, phase + 1, 0)
