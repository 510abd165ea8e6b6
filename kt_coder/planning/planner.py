"""The way in. A short block gets one preset, and loads none of the rest."""

from collections.abc import Callable

from kt_coder.models.mix.description import Grid
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
from kt_coder.planning.kinds import kind_of
from kt_coder.planning.parts import Part
from kt_coder.planning.traits import TRAITS, count_traits
from kt_coder.planning.tuning import starting_choice
from kt_coder.segments.plan import Plan, Segment
lazy from kt_coder.planning.long_blocks import plan_long_block

_SHORT_BLOCK = 4096


def plan_block(data: Buffer, level: int, pause: Callable[[], object] = lambda: None) -> Plan:
    """`pause` is called now and then, and may raise to stop the work."""
    counts = count_traits(data)
    if len(data) >= _SHORT_BLOCK:
        with no_fork:
            plan = plan_long_block  # its first use imports it
        return plan(data, counts, level, pause)
    whole = Part(data)
    whole.add([(0, len(data))], (sum(counts[trait::TRAITS]) for trait in range(TRAITS)))
    choice = starting_choice(whole, kind_of(whole), Grid(), level)
    return Plan([choice.recipe()], [Segment(len(data), 0)])
