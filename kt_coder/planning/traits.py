"""Sixteen counts that tell kinds of data apart, for each window of a block.

Bytes inside a run are left out of every count, so that padding belongs with whatever is near.
"""

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import Lanes, load, mask_bits, maximum, minimum, store
from kt_coder.native.memory import Buffer, I32s, U8s, zeros
from kt_coder.native.scalars import count_ones, select

WINDOW_BITS = 10
WINDOW = 1 << WINDOW_BITS
(
    ACTIVE,  # bytes outside runs
    ZEROS,
    CONTROLS,  # but not zeros, white space or escapes
    HIGH,
    LETTERS,
    DIGITS,
    SPACES,
    LINE_ENDS,
    BASES,  # of DNA
    CALLS,  # x86's, with a near target, less the like after bytes that are seldom opcodes
    RIP_LOADS,  # x86-64's
    NEAR_1,  # close in value to the byte this far back
    NEAR_2,
    NEAR_3,
    NEAR_4,
    NEAR_8,
    TRAITS,
) = range(17)

GROUP = 64  # bytes that are looked at together
MARGIN = 8  # that a group reads on either side
_NEAR = 4
_LEAST_TO_SAMPLE = 128 << 10


def count_traits(data: Buffer) -> Buffer:
    """`TRAITS` counts for each window. The last few bytes are not counted."""
    counts = zeros(4 * TRAITS * window_count(len(data))).cast("i")
    count_windows(data, len(data), counts)
    return counts


def window_count(size: int) -> int:
    return max(-(-size // WINDOW), 1)


@kernel
def count_windows(data: U8s, size: int, counts: I32s) -> None:
    weight = select(size < _LEAST_TO_SAMPLE, 1, 4)  # each group that is counted stands for so many
    for stretch in range(MARGIN, size - MARGIN - weight * GROUP + 1, max(weight, 1) * GROUP):
        start = stretch + (stretch >> WINDOW_BITS & weight - 1) * GROUP
        _count_group(data + start, counts + (start >> WINDOW_BITS) * TRAITS)
    for at in range(0, (size + WINDOW - 1 >> WINDOW_BITS) * TRAITS, TRAITS):
        store(counts, at, maximum(load(counts, at, TRAITS), 0) * weight)


@inline
def outside_runs(data: U8s) -> int:
    """A bit for each byte of a group that differs from any of the three before it."""
    here = load(data, 0, GROUP)
    repeats = (here == load(data, -1, GROUP)) & (here == load(data, -2, GROUP))
    return mask_bits(~(repeats & (here == load(data, -3, GROUP))))


@inline
def _count_group(data: U8s, counts: I32s) -> None:
    active = outside_runs(data)
    if active == 0:
        return
    here = load(data, 0, GROUP)
    lower = here | 0x20
    is_blank = (here - 9 < 5) | (here == 27)
    is_base = (lower == 0x61) | (lower == 0x63) | (lower == 0x67) | (lower == 0x74)
    is_small = _is_small(load(data, 3, GROUP), load(data, 4, GROUP))
    is_load = (load(data, 1, GROUP) - 0x8B) & 0xFD == 0
    counts[ACTIVE] += count_ones(active)
    _add(counts, ZEROS, active, here == 0)
    _add(counts, CONTROLS, active, (here - 1 < 31) & ~is_blank)
    _add(counts, HIGH, active, here > 127)
    _add(counts, LETTERS, active, lower - 0x61 < 26)
    _add(counts, DIGITS, active, here - 0x30 < 10)
    _add(counts, SPACES, active, (here == 0x20) | (here == 9))
    _add(counts, LINE_ENDS, active, (here == 10) | (here == 13))
    _add(counts, BASES, active, is_base | (lower == 0x6E))
    _add(counts, CALLS, -1, (here == 0xE8) & is_small)
    is_decoy = (here - 0xE6 < 2) | (here == 0xA8) | (here == 0x98)  # two are aligned as E8 is
    counts[CALLS] -= count_ones(mask_bits(is_decoy & is_small))
    _add(counts, RIP_LOADS, -1, (here == 0x48) & is_load & (load(data, 2, GROUP) & 0xC7 == 5))
    _add(counts, NEAR_1, active, _is_near(here, load(data, -1, GROUP)))
    _add(counts, NEAR_2, active, _is_near(here, load(data, -2, GROUP)))
    _add(counts, NEAR_3, active, _is_near(here, load(data, -3, GROUP)))
    _add(counts, NEAR_4, active, _is_near(here, load(data, -4, GROUP)))
    _add(counts, NEAR_8, active, _is_near(here, load(data, -8, GROUP)))


@inline
def _add(counts: I32s, trait: int, active: int, holds: Lanes) -> None:
    counts[trait] += count_ones(mask_bits(holds) & active)


@inline
def _is_small(third: Lanes, fourth: Lanes) -> Lanes:
    """Whether the upper two bytes of a displacement keep it within 8 MiB."""
    return (fourth == 0) & (third < 128) | (fourth == 0xFF) & (third > 127)


@inline
def _is_near(here: Lanes, there: Lanes) -> Lanes:
    return difference(here, there) <= _NEAR


@inline
def difference(here: Lanes, there: Lanes) -> Lanes:
    """Between bytes, the short way round."""
    return minimum(here - there, there - here)
