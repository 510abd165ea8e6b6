"""A context's memory of one step: 15 KT counters and a header, in 32 bytes.

Lanes 1 to 15 each hold a 12-bit lean over a 4-bit count. Moving the lean by 1 / (n + 1.3) of
the way to each bit is the KT estimator with a sharper prior, until the count stops. Counts past 7
stand for more visits than they say, and rise by chance. Lane 0, the header, holds from high to
low an 8-bit check, a 4-bit history and the last nibble seen. An unused bucket is all zeros.
"""

import itertools

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, add_saturating, look_up, multiply_q15
from kt_coder.native.scalars import select

VISITS = (0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 16, 23, 35, 56, 100, 250)  # by count
STEP_SIZES = bytes(round(256 / (visits + 1.3)) for visits in VISITS)

# By a random byte: the counts below this may rise.
_GAPS = [later - earlier for earlier, later in itertools.pairwise(VISITS)]
REACH = bytes(sum(chance * gap < 256 for gap in _GAPS) for chance in range(256))

# A history is how often lately the nibble repeated the one before (R) or changed (C). Histories
# are numbered by worth: of two buckets, the one with the lower number is evicted.
_HISTORIES = {
    # history: (after a repeat, after a change)
    "unused": ("once", "once"),
    "once": ("R", "C"),
    "R": ("RR", "C"),
    "C": ("CR", "..CC"),
    "RR": ("RRR", "..RRC"),
    "CR": ("..CRR", "..CC"),
    "RRR": ("RRRR", "..RRC"),
    "RRRR": ("RRRRR", "..RRC"),
    "..CC": ("..CR", "..CC"),
    "..RRC": ("..RRCR", "..CC"),
    "..CR": ("..CRR", "..CC"),
    "..RRCR": ("..CRR", "..CC"),
    "..CRR": ("..CRRR", "..RRC"),
    "..CRRR": ("..CRRR", "..RRC"),
    "RRRRR": ("RRRRRR..", "..RRC"),
    "RRRRRR..": ("RRRRRR..", "..RRC"),
}
NEXT_HISTORY = bytes(
    list(_HISTORIES).index(after[changed]) for changed in (0, 1) for after in _HISTORIES.values()
)

CHECK, HISTORY, LAST_NIBBLE = 0xFF00, 0xF0, 0x0F
_COUNT = 15


@inline
def leans(bucket: Lanes) -> Lanes:
    """The count is too small to matter. The set bit keeps a lean off -1, whose square overflows."""
    return bucket | 8


@inline
def counted(bucket: Lanes, path: Lanes, step_sizes: Lanes, reach: int, dither: int) -> Lanes:
    """The bucket after the nibble with this `path`. Rounding by `dither` keeps slow steps fair."""
    on_path = select(path == 0, path, -1)
    count, lean = bucket & _COUNT, bucket & ~_COUNT
    half_step = multiply_q15((path >> 1) - (lean >> 1), look_up(step_sizes, count) << 7) & on_path
    lean = add_saturating(add_saturating(lean, half_step), half_step + dither)
    return lean & ~_COUNT | select(count < on_path & reach, count + 1, count)
