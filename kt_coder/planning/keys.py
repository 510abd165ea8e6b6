"""Notice that noise is made of keys of one size, which recur."""

import math
from collections import Counter

from kt_coder.planning.parts import Part
from kt_coder.planning.repeats import Repeats
from kt_coder.transforms.recurring import SIZES
from kt_coder.transforms.registry import Step

_WITNESSES, _LEAST_WITNESSES = 64, 16


def recurring_step(part: Part, repeats: Repeats) -> Step | None:
    """Most repeats must be one key long, and lie in step with one another."""
    some = repeats.some_in(*part.longest(), _WITNESSES)
    if len(some) < _LEAST_WITNESSES:
        return None
    size = math.gcd(*(repeat.distance for repeat in some))
    phases = Counter(repeat.start % size for repeat in some if size <= repeat.size < 2 * size)
    if size not in SIZES or 2 * phases.total() < len(some):
        return None
    return Step("recurring", (size, phases.most_common(1)[0][0]))
