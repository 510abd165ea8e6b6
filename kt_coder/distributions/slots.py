"""Integers, each with the mass that a curve puts within 1/2 of it.

Every integer within the curve's reach of the mean has a slot, with a few spare counts that cover
all rounding. One more slot announces an outlier, whose 64 bits follow. That takes 112 bits in all,
which is less than the curve's own price.
"""

from collections.abc import Callable
from typing import Any

from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.distributions.curves import Curve, cdf
from kt_coder.distributions.intervals import (
    ALL_COUNTS,
    code_interval,
    code_outlier,
    is_past,
    least_probability,
    record,
)
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, struct
from kt_coder.native.scalars import unlikely

MAX_MEAN = 1e15  # doubles this large still tell half-integers apart
SPARE_COUNTS = 16

_LEAST_SCALE = 1e-300  # any smaller one gives the same counts, but for overflow


@struct
class Slots(Struct):
    """A curve at one mean and scale. The middle slot is the integer part of the mean."""

    least: int  # the integer in slot 0
    outlier: int  # the slot after the last integer's
    mean_fraction: float
    cells_per_slot: float
    shared_counts: float  # those that the curve divides


@inline
def is_sound(mean: float, scale: float, max_scale: float) -> bool:
    return abs(mean) <= MAX_MEAN and 0.0 < scale <= max_scale


@inline
def lay_out(slots: Slots, curve: Curve, mean: float, scale: float) -> None:
    """Set all but `shared_counts`."""
    radius = int(curve.reach * scale) + 2
    slots.least, slots.outlier = int(mean) - radius, 2 * radius + 1
    slots.mean_fraction = mean - int(mean)
    slots.cells_per_slot = curve.cells_per_scale / (scale if scale > _LEAST_SCALE else _LEAST_SCALE)


@inline
def counts_left(spare_slots: int) -> float:
    """What is left to share out, after these slots' spare counts and the outlier's."""
    return float(ALL_COUNTS - SPARE_COUNTS * (spare_slots + 1))


@inline
def lower_edge(slots: Slots, slot: int) -> float:
    """Its distance from the mean, in slots."""
    return (slot - (slots.outlier >> 1) - 0.5) - slots.mean_fraction


@inline
def counts_below(slots: Slots, curve: Curve, slot: int) -> int:
    mass = cdf(curve, lower_edge(slots, slot) * slots.cells_per_slot)
    return int(mass * slots.shared_counts) + SPARE_COUNTS * slot


@inline
def code_integer(
    mode: int,
    coder: RangeCoder,
    below_slot: Callable[[Any, Curve, int], int],
    slots: Any,
    curve: Curve,
    symbol: int,
) -> int:
    """Code one under `slots`, which has a `least` and an `outlier`. A decoder gives its guess.

    From a wrong guess it takes ever longer strides, until it can bisect.
    """
    first, last, stride = 0, slots.outlier, 1
    slot = symbol - slots.least if slots.least <= symbol < slots.least + last else last
    while True:
        below, after = below_slot(slots, curve, slot), below_slot(slots, curve, slot + 1)
        if mode == DECODE and unlikely(not is_past(coder, below)):
            last = slot - 1
            slot = max(slot - stride, (first + last) >> 1)
        elif mode == DECODE and unlikely(is_past(coder, after) and slot < last):
            first = slot + 1
            slot = min(slot + stride, (first + last) >> 1)
        elif mode != DECODE and unlikely(after == below):  # between a mixture's components
            slot = last
        else:
            break
        stride = min(2 * stride, slots.outlier)
    code_interval(mode, coder, below, after - below)
    if unlikely(slot == slots.outlier):
        return code_outlier(mode, coder, symbol, after - below)
    record(coder, slots.least + slot, least_probability(after - below))
    return slots.least + slot
