"""Lay out the segments: each part's spans, less the repeats that are better as copies."""

from array import array

from kt_coder.models.mix.described import Described
from kt_coder.models.mix.presets import Kind
from kt_coder.planning.parts import Part, window_map
from kt_coder.planning.repeats import Repeat, Repeats
from kt_coder.segments.plan import COPY, MAX_SEGMENTS, Plan, Recipe, Segment

# A copy costs about 10 bytes, so it is for repeats that the match model cannot see.
_LEAST_IN_SAMPLES = 48
_LEAST_IN_NOISE = 1024  # where plain chunks hide the start of each
_LEAST_TRANSFORMED = 512
_LEAST_ACROSS = 256  # from another strand
_NEVER = 1 << 40
_SHORT_ROW = 256


def cut_segments(parts: list[Part], recipes: list[Recipe], repeats: Repeats) -> Plan:
    spans = sorted((*span, index) for index, part in enumerate(parts) for span in part.spans)
    cutter = _Cutter(recipes)
    copies = _copies(parts, recipes, repeats, (MAX_SEGMENTS - len(spans)) // 2)
    copies.reverse()
    for _, stop, index in spans:
        while copies and copies[-1].start < stop:
            copy = copies.pop()
            cutter.code_until(copy.start, index)
            cutter.copy(copy)
        cutter.code_until(stop, index)
    return cutter.plan()


def _copies(parts: list[Part], recipes: list[Recipe], repeats: Repeats, most: int) -> list[Repeat]:
    least = array("q", map(_least_worth, recipes))
    copies = repeats.worth_at_least(window_map(parts), least, _LEAST_ACROSS)
    if len(copies) > most:
        copies = sorted(sorted(copies, key=lambda c: -c.worth)[:most], key=lambda c: c.start)
    return copies


def _least_worth(recipe: Recipe) -> int:
    if recipe.steps:
        return _LEAST_IN_SAMPLES if recipe.kind is Kind.SAMPLES else _LEAST_TRANSFORMED
    return _LEAST_IN_NOISE if recipe.kind is Kind.NOISE else _NEVER


class _Cutter:
    """Keeps each strand in step with the block, so that elements and columns stay in place."""

    def __init__(self, recipes: list[Recipe]) -> None:
        self._recipes = recipes
        self._segments: list[Segment] = []
        self._position = 0
        self._ends = [0] * len(recipes)  # in the block, of each strand so far

    def copy(self, repeat: Repeat) -> None:
        self._append(Segment(repeat.size, COPY, repeat.distance))

    def code_until(self, stop: int, index: int) -> None:
        if stop <= self._position:
            return
        if self._segments:
            early = (self._position - self._ends[index]) % _unit(self._recipes[index])
            last = self._segments[-1]
            if 0 < early < last.size:
                self._segments.pop()
                self._position -= last.size
                self._append(last._replace(size=last.size - early))
        self._append(Segment(stop - self._position, index))

    def plan(self) -> Plan:
        """Without the recipes whose every byte is copied."""
        used = sorted({segment.recipe for segment in self._segments} - {COPY})
        numbers = {COPY: COPY} | {old: new for new, old in enumerate(used)}
        segments = [each._replace(recipe=numbers[each.recipe]) for each in self._segments]
        return Plan([self._recipes[index] for index in used], segments)

    def _append(self, segment: Segment) -> None:
        self._segments.append(segment)
        self._position += segment.size
        if segment.recipe != COPY:
            self._ends[segment.recipe] = self._position


def _unit(recipe: Recipe) -> int:
    assert isinstance(recipe.model, Described)  # the planner chooses no other
    element, row, _ = recipe.model.description.grid
    return row if 0 < row <= _SHORT_ROW and recipe.kind is Kind.RECORDS else element
