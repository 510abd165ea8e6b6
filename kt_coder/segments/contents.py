"""What each segment of a payload was taken for, and what it cost."""

from typing import NamedTuple

from kt_coder.native.memory import Buffer
from kt_coder.segments.meter import Meter
from kt_coder.segments.plan import Plan, Recipe, size_of


class Entry(NamedTuple):
    offset: int
    original_bytes: int
    coded_bytes: int  # without the plan
    kind: str
    recipe: str


def entry_for(recipe: Recipe, offset: int, size: int, coded_bytes: int) -> Entry:
    kind = recipe.model.name if recipe.kind is None else recipe.kind.label
    return Entry(offset, size, coded_bytes, kind, str(recipe))


def list_segments(plan: Plan, codes: list[Buffer]) -> list[Entry]:
    """Only decoding can divide a code among several segments."""
    *strands, copies = plan.strands()
    entries = [Entry(at, c.size, 0, "copy", f"from {c.distance:,} bytes back") for at, c in copies]
    for recipe, strand, code in zip(plan.recipes, strands, codes, strict=True):
        meter = Meter(strand, by_segment=True)
        if not recipe.model.can_be_followed:
            meter.spread(8 * len(code))
        elif len(strand) > 1:
            recipe.model.decode(code, size_of(strand), watch=meter)
        bits = listed = 0
        for index, ((offset, segment), stops) in enumerate(
            zip(strand, meter.stops, strict=True), 1
        ):
            bits += sum(spent for _, spent in stops)
            so_far = len(code) if index == len(strand) else bits // 8
            entries.append(entry_for(recipe, offset, segment.size, so_far - listed))
            listed = so_far
    return sorted(entries)
