"""Choose between the mixer and the block sort, which is several times as fast.

The sort sees contexts of every length, but not what is recent, nor rows. So it comes closest on
long parts whose statistics hold still.
"""

from typing import NamedTuple

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.models.sorting.model import Sorted, Sorting
from kt_coder.native.memory import Buffer
from kt_coder.planning.byte_codes import byte_counts, fitted_depths
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.parts import Part
from kt_coder.segments.plan import Recipe


class _Policy(NamedTuple):
    least_fresh: int  # bytes
    kinds: dict[Kind, float | None]  # how many times the mixer's size a trial may take, if any
    trial_share: int  # the trial takes one byte in so many


_TEXTS = Kind.TEXT, Kind.PROSE, Kind.WIDE_TEXT
_CODE = Kind.X86, Kind.X86_64
_LONG_AND_STEADY = (*_TEXTS, Kind.BINARY)
_POLICIES = {
    1: _Policy(32 << 10, {**dict.fromkeys((*_TEXTS, *_CODE)), Kind.BINARY: 1.3}, 256),
    2: _Policy(32 << 10, {**dict.fromkeys(_TEXTS), Kind.BINARY: 1.18}, 128),
    3: _Policy(512 << 10, dict.fromkeys(_LONG_AND_STEADY, 1.03), 32),
    4: _Policy(2 << 20, dict.fromkeys(_LONG_AND_STEADY, 1.05), 32),
    5: _Policy(4 << 20, dict.fromkeys(_LONG_AND_STEADY, 1.075), 32),
}
_LEAST_TRIAL, _MOST_TRIAL = 8 << 10, 384 << 10
_SAMPLE = 16 << 10
_LEAST_REPEATS = 32, 128  # if the counters are averaged, and if they are mixed


def sorted_recipe(choice: Choice, part: Part, level: int) -> Recipe | None:
    """None if the mixer is worth its time."""
    policy, steps = _POLICIES.get(level), choice.recipe().steps
    if not policy or choice.kind not in policy.kinds or part.fresh < policy.least_fresh:
        return None
    if not all(step.transform.keeps_length for step in steps):
        return None
    mixes = level > 1
    has_repeats = mixes or 25 * (part.size - part.active + part.repeated) > part.size
    sample = Excerpt(part, _SAMPLE, Grid()).rewritten(choice)
    model = Sorted(_fitted(sample, mixes, _LEAST_REPEATS[mixes] * has_repeats))
    if most := policy.kinds[choice.kind]:
        size = min(max(part.fresh // policy.trial_share, _LEAST_TRIAL), _MOST_TRIAL)
        excerpt = Excerpt(part, size, Grid(), piece=size // 2)
        rewritten = excerpt.rewritten(choice)
        if model.encode(rewritten, len(rewritten)).coded_bits > most * excerpt.trial_bits(choice):
            return None
    return Recipe(None, steps, model)


def _fitted(sample: Buffer, mixes: bool, least_repeat: int) -> Sorting:
    counts = byte_counts(sample)
    escape = min(range(255, -1, -1), key=counts.__getitem__) if least_repeat else 0
    counts[escape] += len(sample) // 256 * bool(least_repeat)
    return Sorting(mixes, least_repeat, escape, fitted_depths(counts))
