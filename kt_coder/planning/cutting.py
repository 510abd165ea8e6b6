"""Lay out the segments: each part's spans, less the repeats that are better as copies."""

from array import array

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.presets import Kind
from kt_coder.models.numbers.model import Numbers
from kt_coder.models.sorting.model import Sorted
from kt_coder.planning.parts import Part, Span, window_map
from kt_coder.planning.repeats import Repeat, Repeats
from kt_coder.segments.plan import COPY, MAX_SEGMENTS, Plan, Recipe, Segment

# A copy costs about 10 bytes, so it is for repeats that the match model cannot see.
_LEAST_IN_NUMBERS = 256
_LEAST_IN_NOISE = 1024  # where plain chunks hide the start of each
_LEAST_TRANSFORMED = 512
_LEAST_IN_SORTED = 4096  # on few byte values, the sort's own search for repeats fails
_LEAST_ACROSS = 256  # from another strand
_NEVER = 1 << 40
_SHORT_ROW = 256


def cut_segments(parts: list[Part], recipes: list[Recipe], repeats: Repeats) -> Plan:
    spans = sorted((*span, index) for index, part in enumerate(parts) for span in part.spans)
    cutter = _Cutter(recipes)
    whole = [(start, stop) for start, stop, index in spans if _needs_whole(recipes[index])]
    copies = _copies(parts, recipes, repeats, (MAX_SEGMENTS - len(spans)) // 2)
    copies = [copy for copy in reversed(copies) if not _cuts_into(copy, whole)]
    for start, stop, index in spans:
        origin = start if parts[index].is_array else 0
        while copies and copies[-1].start < stop:
            copy = copies.pop()
            cutter.code_until(copy.start, index, origin)
            cutter.copy(copy)
        cutter.code_until(stop, index, origin)
    return cutter.plan()


def _copies(parts: list[Part], recipes: list[Recipe], repeats: Repeats, most: int) -> list[Repeat]:
    least = array("q", map(_least_worth, recipes))
    copies = repeats.worth_at_least(window_map(parts), least, _LEAST_ACROSS)
    if len(copies) > most:
        copies = sorted(sorted(copies, key=lambda c: -c.worth)[:most], key=lambda c: c.start)
    return copies


def _needs_whole(recipe: Recipe) -> bool:
    return any(step.transform.needs_whole for step in recipe.steps)


def _cuts_into(copy: Repeat, spans: list[Span]) -> bool:
    edges = copy.start, copy.start + copy.size
    return any(start < edge < stop for start, stop in spans for edge in edges)


def _least_worth(recipe: Recipe) -> int:
    if isinstance(recipe.model, Numbers):
        return _LEAST_IN_NUMBERS
    if recipe.steps:
        return _LEAST_TRANSFORMED
    if isinstance(recipe.model, Sorted):
        return _LEAST_IN_SORTED
    return _LEAST_IN_NOISE if recipe.kind is Kind.NOISE else _NEVER


class _Cutter:
    """Keeps each strand in step with the block, so that elements and columns stay in place."""

    def __init__(self, recipes: list[Recipe]) -> None:
        self._recipes = recipes
        self._segments: list[Segment] = []
        self._position = 0
        self._lengths = [0] * len(recipes)  # of each strand so far

    def copy(self, repeat: Repeat) -> None:
        self._append(Segment(repeat.size, COPY, repeat.distance))

    def code_until(self, stop: int, index: int, origin: int) -> None:
        """`origin` is a place in the block at which one of the strand's units starts."""
        if stop <= self._position:
            return
        if self._segments:
            early = (self._position - origin - self._lengths[index]) % _unit(self._recipes[index])
            last = self._segments[-1]
            if 0 < early < last.size:
                self._segments[-1] = last._replace(size=last.size - early)
                self._advance(last.recipe, -early)
        self._append(Segment(stop - self._position, index))

    def plan(self) -> Plan:
        """Without the recipes whose every byte is copied."""
        used = sorted({segment.recipe for segment in self._segments} - {COPY})
        numbers = {COPY: COPY} | {old: new for new, old in enumerate(used)}
        segments = [each._replace(recipe=numbers[each.recipe]) for each in self._segments]
        return Plan([self._recipes[index] for index in used], segments)

    def _append(self, segment: Segment) -> None:
        self._segments.append(segment)
        self._advance(segment.recipe, segment.size)

    def _advance(self, index: int, size: int) -> None:
        self._position += size
        if index != COPY:
            self._lengths[index] += size


def _unit(recipe: Recipe) -> int:
    if _needs_whole(recipe):
        return 1
    if isinstance(recipe.model, Numbers):
        return recipe.model.layout.pixel_size
    if not isinstance(recipe.model, Described):
        return 1
    element, row, _ = recipe.model.description.grid
    return row if 0 < row <= _SHORT_ROW and recipe.kind is Kind.RECORDS else element
