"""Integers, each with the mass that a Gaussian puts within 1/2 of it.

Every integer within 13 standard deviations of the mean has a slot, with a few spare counts that
cover all rounding. One more slot announces an outlier, whose 64 bits follow. That takes 112 bits
in all, where the Gaussian's own price is over 126.
"""

from typing import Any

from kt_coder.coder.range_coder import DECODE, DIRECTIONS, RangeCoder, code_uniform
from kt_coder.distributions.arrays import Array, as_array
from kt_coder.distributions.distribution import Distribution, Parameter
from kt_coder.distributions.intervals import (
    ALL_COUNTS,
    code_interval,
    float_at,
    integer_at,
    is_past,
    record,
    widen,
)
from kt_coder.distributions.normal import (
    CELLS_PER_STD,
    Normal,
    cdf,
    rough_quantile,
    standard_normal,
)
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import local_copy, view, write_back

MAX_MEAN = 1e15  # doubles this large still tell half-integers apart
MAX_STD = 1e12  # the spare counts then take 9% of all

_REACH = 13
_SPARE_COUNTS = 16
_LEAST_STD = 1e-300  # any smaller one gives the same counts, but for overflow
_HALF_WORD = 1 << 32


@struct
class _Slots(Struct):
    """One symbol's Gaussian. Slot `radius` is the integer part of its mean."""

    normal: Normal
    radius: int
    mean_fraction: float
    cells_per_slot: float
    shared_counts: float


@inline
def _outlier_slot(slots: _Slots) -> int:
    return 2 * slots.radius + 1


@inline
def _lay_out(slots: _Slots, mean: float, std: float) -> None:
    slots.radius = int(_REACH * std) + 2
    slots.mean_fraction = mean - int(mean)
    slots.cells_per_slot = CELLS_PER_STD / max(std, _LEAST_STD)
    slots.shared_counts = ALL_COUNTS - _SPARE_COUNTS * (_outlier_slot(slots) + 2)


@inline
def _counts_below(slots: _Slots, slot: int) -> int:
    edge = (slot - slots.radius - 0.5) - slots.mean_fraction
    mass = cdf(slots.normal, edge * slots.cells_per_slot)
    return int(mass * slots.shared_counts) + _SPARE_COUNTS * slot


@inline
def _guessed_slot(coder: RangeCoder, slots: _Slots, std: float) -> int:
    distance = std * rough_quantile(slots.normal, coder.low / coder.range)
    return int(distance + (slots.radius + 0.5 + slots.mean_fraction))


@inline
def _code_slot(mode: int, coder: RangeCoder, slots: _Slots, slot: int) -> tuple[int, int]:
    """Returns the slot and its counts. A decoder starts from a guess, and bisects if it missed."""
    first, last = 0, _outlier_slot(slots)
    while True:
        below, after = _counts_below(slots, slot), _counts_below(slots, slot + 1)
        if mode == DECODE and not is_past(coder, below):
            last = slot - 1
        elif mode == DECODE and is_past(coder, after) and slot < last:
            first = slot + 1
        else:
            code_interval(mode, coder, below, after - below)
            return slot, after - below
        slot = (first + last) >> 1


@inline
def _code_outlier(mode: int, coder: RangeCoder, symbol: int) -> int:
    high = code_uniform(mode, coder, symbol >> 32 & (_HALF_WORD - 1), _HALF_WORD)
    return high << 32 | code_uniform(mode, coder, symbol & (_HALF_WORD - 1), _HALF_WORD)


@kernel_for(DIRECTIONS)
def _code(
    mode: int,
    shared: RangeCoder,
    symbols: U8s,
    symbol_size: int,
    count: int,
    means: U8s,
    mean_size: int,
    mean_stride: int,
    stds: U8s,
    std_size: int,
    std_stride: int,
    blank: _Slots,
) -> int:
    coder, slots = local_copy(shared), local_copy(blank)
    widen(mode, coder)
    for index in range(count):
        mean = float_at(means, mean_size, index * mean_stride)
        std = float_at(stds, std_size, index * std_stride)
        if not (abs(mean) <= MAX_MEAN and 0.0 < std <= MAX_STD):
            return index
        _lay_out(slots, mean, std)
        least, outlier = int(mean) - slots.radius, _outlier_slot(slots)
        if mode == DECODE:
            symbol, slot = 0, _guessed_slot(coder, slots, std)
        else:
            symbol = integer_at(symbols, symbol_size, index)
            slot = symbol - least if least <= symbol < least + outlier else outlier
        slot, counts = _code_slot(mode, coder, slots, slot)
        probability = (counts - 0.125) / ALL_COUNTS  # the least that `code_interval` gives them
        if slot == outlier:
            symbol = _code_outlier(mode, coder, symbol)
            probability *= 2.0**-64
        else:
            symbol = least + slot
        record(coder, symbol, probability)
        if mode == DECODE:
            view(symbols, "int64")[index] = symbol
    write_back(shared, coder)
    return count


class Gaussian(Distribution):
    steps = 3

    def __init__(self, mean: Any, std: Any) -> None:
        means, stds = as_array(mean, "mean"), as_array(std, "std")
        if means.ndim and stds.ndim and means.shape != stds.shape:
            raise ValueError(f"mean has shape {means.shape}, but std has shape {stds.shape}")
        self.shape = means.shape or stds.shape
        self._mean, self._std = Parameter(means), Parameter(stds)

    def code(self, mode: int, coder: RangeCoder, symbols: Array, first_row: int) -> int:
        count = len(symbols)
        mean, std = self._mean.arguments(first_row, count), self._std.arguments(first_row, count)
        blank = _Slots(normal=standard_normal())
        return _code[mode](coder, symbols, symbols.itemsize, count, *mean, *std, blank)

    def row_fault(self, row: int) -> str | None:
        if not abs(self._mean[row]) <= MAX_MEAN:
            return f"mean is {self._mean[row]}, not from -1e15 to 1e15"
        if not 0 < self._std[row] <= MAX_STD:
            return f"std is {self._std[row]}, not above 0 and at most 1e12"
        return None
