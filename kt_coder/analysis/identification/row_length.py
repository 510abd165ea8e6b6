"""The row length of a table, from how well the byte each stride back predicts.

The held machine is not enough. In a table of words, the previous bytes can predict better than
the row above; and where rows are independent, two rows back predicts as well as one.
"""

import statistics
from collections.abc import Iterable

from kt_coder.models.stubborn.race import KTMachine, Standing

MAX_STRIDE = 256

# A row length beats the strides on both sides of it by more than either of these.
_LEAST_LEAD_BITS = 64
_LEAST_LEAD_SHARE = 0.01
_ENOUGH_GAIN = 0.8  # of the best stride's, for a divisor of that stride to be the row length


def row_length(standings: Iterable[Standing]) -> int | None:
    """The shortest stride that stands out about as much as any, if one does."""
    loss = {
        machine.stride: standing.log_loss_bits
        for standing in standings
        if isinstance(machine := standing.machine, KTMachine) and machine.order == 1
    }
    typical = statistics.median(loss.values())
    lead = max(_LEAST_LEAD_BITS, _LEAST_LEAD_SHARE * typical)
    peaks = [
        stride
        for stride in range(2, MAX_STRIDE + 1)
        if loss[stride] + lead < min(loss[stride - 1], loss.get(stride + 1, typical))
    ]
    if not peaks:
        return None
    best = min(peaks, key=loss.__getitem__)
    enough = loss[best] + (1 - _ENOUGH_GAIN) * max(typical - loss[best], 0)
    return min(stride for stride in peaks if best % stride == 0 and loss[stride] <= enough)
