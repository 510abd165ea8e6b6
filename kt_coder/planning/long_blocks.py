"""Plan a block of some size: divide it into parts, choose their recipes, and cut the segments."""

from collections.abc import Callable

from kt_coder.models.mix.presets import Kind
from kt_coder.native.memory import Buffer
from kt_coder.planning.cutting import cut_segments
from kt_coder.planning.division import divide
from kt_coder.planning.keys import recurring_step
from kt_coder.planning.recipes import choose_recipes
from kt_coder.planning.repeats import find_repeats
from kt_coder.segments.plan import Plan


def plan_long_block(data: Buffer, counts: Buffer, level: int, pause: Callable[[], object]) -> Plan:
    repeats = find_repeats(data)
    parts = divide(data, counts, repeats)
    for part in parts:
        if part.kind is Kind.NOISE and part.echoed + part.repeated:
            part.keys = recurring_step(part, repeats)
    return cut_segments(parts, choose_recipes(parts, level, pause), repeats)
