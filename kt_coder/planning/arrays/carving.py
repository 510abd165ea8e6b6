"""Give the arrays that are better coded as such parts of their own."""

from collections.abc import Callable, Hashable, Sequence

from kt_coder.models.numbers.model import Numbers
from kt_coder.native.arrays import Array
from kt_coder.planning.arrays.choosing import Signs, recipe_for
from kt_coder.planning.arrays.efforts import EFFORTS
from kt_coder.planning.arrays.finding import Found, guessed, hinted
from kt_coder.planning.arrays.strides import with_rows
from kt_coder.planning.arrays.trials import only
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
        recipe = _recipe(parts[0], array, repeats, level)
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


def _recipe(host: Part, array: Found, repeats: Repeats, level: int) -> Recipe | None:
    start, stop, layout, padding, is_hinted = array
    steps = [Step("padding", (layout.row * layout.pixel_size, padding))] * bool(padding)
    data = host.block[start:stop]
    data = steps[0].start().forward(data, start) if steps else data
    signs = Signs(is_hinted, repeats.share_of(start, stop), _original(host, start, stop))
    if not is_hinted and signs.original != [(0, 1)]:  # a copy's distance may have passed for a row
        original = only(signs.original, data, layout.pixel_size)
        layout = with_rows(original, layout._replace(row=0, plane=0))
    recipe = recipe_for(data, layout, level, signs)
    return recipe and recipe._replace(steps=(*steps, *recipe.steps))


def _original(host: Part, start: int, stop: int) -> list[tuple[float, float]]:
    """Where the array is not copies or padding, if that is little of it."""
    whole, size = Part(host.block), stop - start
    whole.spans, whole.dull_windows = [(start, stop)], host.dull_windows
    spans = telling.spans if 2 * (telling := whole.telling()).size < size else whole.spans
    return [((first - start) / size, (last - start) / size) for first, last in spans]
