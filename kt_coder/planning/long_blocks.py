"""Plan a block of some size: divide it into parts, choose their recipes, and cut the segments."""

from collections.abc import Callable, Sequence

from kt_coder.models.mix.presets import Kind
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.carving import carve_arrays
from kt_coder.planning.cutting import cut_segments
from kt_coder.planning.division import divide
from kt_coder.planning.grids import recognise
from kt_coder.planning.keys import recurring_step
from kt_coder.planning.recipes import choose_recipes
from kt_coder.planning.repeats import find_repeats
from kt_coder.planning.short_blocks import plan_short_block
from kt_coder.planning.traits import count_traits
from kt_coder.segments.plan import Plan

_SHORT_PERIOD = 256  # a block that only repeats so few bytes is as good as short


def plan_long_block(
    data: Buffer, level: int, pause: Callable[[], object], told: Sequence[Array]
) -> Plan:
    repeats = find_repeats(data)
    if repeats.found and repeats.each[0].size > len(data) - _SHORT_PERIOD:
        return plan_short_block(data, level)
    parts, arrays = carve_arrays(
        divide(data, count_traits(data), repeats), repeats, told, level, pause
    )
    for part in parts:
        recognise(part)
        if part.kind is Kind.NOISE and part.echoed + part.repeated:
            part.keys = recurring_step(part, repeats)
    chosen = [*zip(parts, choose_recipes(parts, len(data), level, pause), strict=True), *arrays]
    return cut_segments([part for part, _ in chosen], [recipe for _, recipe in chosen], repeats)
