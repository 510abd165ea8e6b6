"""A kernel that runs the range coder over a list of steps.

A step is `(BIT, p_one, bit, 0)` or `(COUNTS, below, count, total)`.
"""

import array
import itertools

from kt_coder.coder.channel import MAX_STEP_BYTES
from kt_coder.coder.range_coder import (
    MODES,
    RangeCoder,
    code_bit,
    code_counts,
    count_unit,
    decoded_count,
)
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import I64s

BIT, COUNTS = range(2)


@kernel_for(MODES)
def _run(mode: int, coder: RangeCoder, step: I64s, count: int) -> None:
    for _ in range(count):
        if step[0] == BIT:
            step[0] = code_bit(mode, coder, step[1], step[2])
        else:
            unit = count_unit(coder, step[3])
            step[0] = decoded_count(coder, unit, step[3])
            code_counts(mode, coder, unit, step[1], step[2], step[3])
        step += 4


def run(channel, steps, reserve=True):
    """When decoding, returns each step's bit or the count that the code points at."""
    if reserve:
        channel.reserve(len(steps) * MAX_STEP_BYTES)
    words = array.array("q", itertools.chain(*steps))
    _run[channel.mode](channel.coder, words, len(steps))
    return words[::4].tolist()
