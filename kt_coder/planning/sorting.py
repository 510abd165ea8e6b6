"""Choose between the mixer and the block sort, which is several times as fast.

The sort sees contexts of every length, but not what is recent, nor rows. So it comes closest on
long parts whose statistics hold still.
"""

from typing import NamedTuple

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.models.sorting.model import LAST_SORTING_LEVEL, Sorted, Sorting
from kt_coder.native.memory import Buffer
from kt_coder.planning.byte_codes import byte_counts, fitted_depths
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.parts import Part
from kt_coder.segments.plan import Recipe


class _Policy(NamedTuple):
    least_fresh: int  # bytes
    most_repeated: float  # its share in long repeats, on which the mixer is fast and better
    trial_share: int  # the trial takes one byte in so many
    tolerance: float  # how many times the mixer's size it may take there


# The gap narrows as a part grows: by about 4% from a trial to the whole, if the part is steady.
_POLICIES = {
    1: _Policy(32 << 10, 1, 512, 1.3),
    2: _Policy(32 << 10, 1, 256, 1.17),
    3: _Policy(1 << 20, 0.1, 64, 1.1),
    4: _Policy(2 << 20, 0.05, 32, 1.1),
    LAST_SORTING_LEVEL: _Policy(4 << 20, 0.05, 24, 1.1),
}
_TEXTS, _CODE = (Kind.TEXT, Kind.PROSE, Kind.WIDE_TEXT), (Kind.X86, Kind.X86_64)
_LEAST_TRIAL, _MOST_TRIAL = 8 << 10, 384 << 10
_GLANCE, _GLANCE_LAG = 32 << 10, 0.08
_SHORT, _SHORT_TOLERANCE = (
    1_000_000,
    1.04,
)  # the gap has little room to narrow, and time matters less
_SAMPLE = 16 << 10
_LEAST_REPEATS = 20, 40  # if the counters are averaged, and if they are mixed


def sorted_recipe(choice: Choice, part: Part, level: int) -> Recipe | None:
    """None if the mixer is worth its time."""
    policy, steps = _POLICIES.get(level), choice.recipe().steps
    kinds = (*_TEXTS, Kind.BINARY, *_CODE * (level <= 2))
    if (
        not policy
        or choice.kind not in kinds
        or part.fresh < policy.least_fresh
        or part.repeated > policy.most_repeated * part.size
        or not all(step.transform.keeps_length for step in steps)
    ):
        return None
    mixes = level > 1
    has_repeats = mixes or 25 * (part.size - part.active + part.repeated) > part.size
    sample = Excerpt(part, _SAMPLE, Grid()).rewritten(choice)
    model = Sorted(_fitted(sample, mixes, _LEAST_REPEATS[mixes] * has_repeats))

    def passes(size: int, tolerance: float) -> bool:
        excerpt = Excerpt(part, size, Grid(), piece=size // 2)
        rewritten = excerpt.rewritten(choice)
        bits = model.encode(rewritten, len(rewritten)).coded_bits
        return bits <= tolerance * excerpt.trial_bits(choice)

    if mixes or choice.kind is Kind.BINARY:  # level 1 doubts only what may be a table
        size = min(max(part.fresh // policy.trial_share, _LEAST_TRIAL), _MOST_TRIAL)
        is_short = part.size < _SHORT
        if size > 4 * _GLANCE and not passes(_GLANCE, policy.tolerance + _GLANCE_LAG):
            return None
        if not passes(size, _SHORT_TOLERANCE if mixes and is_short else policy.tolerance):
            return None
    return Recipe(None, steps, model)


def _fitted(sample: Buffer, mixes: bool, least_repeat: int) -> Sorting:
    counts = byte_counts(sample)
    escape = min(range(255, -1, -1), key=counts.__getitem__) if least_repeat else 0
    counts[escape] += len(sample) // 256 * bool(least_repeat)
    return Sorting(mixes, least_repeat, escape, fitted_depths(counts))
