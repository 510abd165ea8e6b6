"""Choose how to code an array: as numbers, by a palette, or not as an array at all."""

from collections.abc import Iterator
from typing import NamedTuple

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.presets import Kind
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.efforts import EFFORTS, numbers_for
from kt_coder.planning.arrays.floats import are_scattered, seldom_recur
from kt_coder.planning.arrays.recurrence import recurring_share
from kt_coder.planning.arrays.trials import LONGEST_ROW, Reading, Trial, mixer_for, planes_pay
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.palette import COUNT_BYTES, rank_size
from kt_coder.transforms.registry import Step

_LEAST_TRIAL, _MOST_TRIAL = 6 << 10, 256 << 10
_LEAST_PIXELS, _LEAST_FOR_BOX = 96, 1 << 17
_RGB = 3
_LITTLE_ECHO, _MOST_ECHO = 0.06, 0.25
_BENEFIT_OF_DOUBT = 0.3
_PALETTE_BITS = 5  # for each byte of its table


class Signs(NamedTuple):
    """What else is known of an array."""

    is_hinted: bool
    echo: float  # its share in short repeats, which the mixer will find and a trial mostly misses
    original: list[tuple[float, float]]  # where to try it, as shares of its length


def recipe_for(data: Buffer, layout: Layout, level: int, signs: Signs) -> Recipe | None:
    """None if the mixer does better on the bytes as they are."""
    is_hinted, echo, original = signs
    is_fine = layout.is_float and seldom_recur(data, layout)
    if is_fine and are_scattered(data, layout):
        row = layout.row if layout.row * layout.pixel_size < LONGEST_ROW else 0
        model = Numbers(layout._replace(row=row, plane=0), Effort(Method.SCATTERED))
        palettes = []
    else:
        model = numbers_for(layout, len(data), level, is_fine)
        if (
            model.layout.plane
            and len(data) > _LEAST_FOR_BOX * layout.pixel_size
            and not planes_pay(data, model)
        ):
            model = Numbers(model.layout._replace(plane=0), model.effort)
        palettes = list(_palettes(data, layout, level))
    numbers, wanted = Recipe(None, (), model), len(data) // EFFORTS[level].trial_ratio
    recurring = recurring_share(data, layout.pixel_size)
    unseen = min(max(recurring / 2, 0 if layout.is_float or is_hinted else echo), _MOST_ECHO)
    if is_fine and not palettes and max(echo, recurring) < _LITTLE_ECHO:
        if is_hinted:
            return numbers
        # The mixer can win only if these are not such floats at all, which a glance will show.
        layout, wanted, unseen = layout._replace(row=0, plane=0), 0, -_BENEFIT_OF_DOUBT
    readings = [Reading(None, data, layout), Reading(numbers, data, layout), *palettes]
    if not is_hinted and not is_fine and (other := _with_like_channels(layout)):
        model = numbers_for(other, len(data), level, is_fine)
        readings.append(Reading(Recipe(None, (), model), data, other))
    size = max(min(wanted, _MOST_TRIAL), _LEAST_TRIAL, _LEAST_PIXELS * layout.pixel_size)
    return min(
        readings, key=Trial(size / len(data), original, unseen, recurring, level).bits
    ).recipe


def _with_like_channels(layout: Layout) -> Layout | None:
    """Dull colours, and sound from the middle, pass for one channel."""
    if layout.pixel_size == 1 and layout.row and layout.row % _RGB == 0:
        return layout._replace(channels=_RGB, row=layout.row // _RGB)
    is_mono = layout.channels == 1 and layout.value_size in (2, 3) and not layout.row
    return layout._replace(channels=2) if is_mono else None


def _palettes(data: Buffer, layout: Layout, level: int) -> Iterator[Reading]:
    size = layout.value_size
    may_climb = layout.dtype[:2] in ("<i", "<u") and layout.channels == 1
    for of_differences in range(1 + may_climb if size in (4, 8) else 0):
        step = Step("palette", (int(size == 8), of_differences))
        rewritten = step.start().forward(data, 0)
        if found := int.from_bytes(rewritten[:COUNT_BYTES]):
            ranks = layout._replace(dtype=">u2" if rank_size(found) == 2 else "|u1")
            recipe = Recipe(Kind.RECORDS, (step,), Described(mixer_for(ranks, level)))
            end = COUNT_BYTES + len(data) // size * ranks.value_size
            yield Reading(recipe, rewritten[COUNT_BYTES:end], ranks, found * size * _PALETTE_BITS)
