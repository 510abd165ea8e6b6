"""Give the arrays that are better coded as such parts of their own."""

from collections.abc import Callable, Hashable, Sequence

from kt_coder.models.numbers.model import Numbers
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.choosing import recipe_for
from kt_coder.planning.arrays.efforts import EFFORTS
from kt_coder.planning.arrays.finding import Found, guessed, hinted
from kt_coder.planning.parts import Part, without
from kt_coder.planning.repeats import MAX_PARTS, Repeats
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.registry import Step


def carve_arrays(
    parts: list[Part],
    repeats: Repeats,
    told: Sequence[Array],
    level: int,
    pause: Callable[[], object],
) -> tuple[list[Part], list[tuple[Part, Recipe]]]:
    """What is left of `parts`, and the new ones. Arrays of one layout share a part."""
    block = parts[0].block
    arrays = hinted(block, told)
    arrays += guessed(block, parts, arrays, EFFORTS[level].probe_spacing)
    carved: dict[Hashable, tuple[Part, Recipe]] = {}
    for array in sorted(arrays, key=lambda each: each.start - each.stop):
        pause()
        recipe = _recipe(block, array, repeats, level)
        if not recipe:
            continue
        key: Hashable = array.start
        if isinstance(model := recipe.model, Numbers) and not recipe.steps:
            key = model.layout, model.effort
        if key in carved or len(parts) + len(carved) < MAX_PARTS:
            part, _ = carved.setdefault(key, (Part(block), recipe))
            part.is_array = True
            part.spans.append(array[:2])
    taken = sorted(span for part, _ in carved.values() for span in part.spans)
    for part in parts:
        part.keep_only(without(part.spans, taken))
    return [part for part in parts if part.spans], list(carved.values())


def _recipe(block: Buffer, array: Found, repeats: Repeats, level: int) -> Recipe | None:
    start, stop, layout, padding, is_hinted = array
    steps = [Step("padding", (layout.row * layout.pixel_size, padding))] * bool(padding)
    data = steps[0].start().forward(block[start:stop], start) if steps else block[start:stop]
    recipe = recipe_for(data, layout, level, is_hinted, repeats.share_of(start, stop))
    return recipe and recipe._replace(steps=(*steps, *recipe.steps))
