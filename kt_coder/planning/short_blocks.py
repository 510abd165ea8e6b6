"""A plan of one preset, for a block with too little in it to repay a longer one."""

import functools

from kt_coder.models.mix.description import Grid
from kt_coder.native.memory import Buffer
from kt_coder.planning.choice import Choice
from kt_coder.planning.kinds import kind_of
from kt_coder.planning.parts import Part
from kt_coder.planning.traits import TRAITS, count_traits
from kt_coder.planning.tuning import starting_choice
from kt_coder.segments.plan import Plan, Segment

SHORT_BLOCK = 4096

_recipe_of = functools.lru_cache(Choice.recipe)


def plan_short_block(data: Buffer, level: int) -> Plan:
    """Only its start is looked at."""
    start = Part(data[:SHORT_BLOCK])
    start.spans, start.traits = [(0, len(start.block))], count_traits(start.block).tolist()
    if len(counts := start.traits) > TRAITS:  # of several windows
        start.traits = [sum(counts[trait::TRAITS]) for trait in range(TRAITS)]
    choice = starting_choice(start, kind_of(start), Grid(), level)
    return Plan([_recipe_of(choice)], [Segment(len(data), 0)])
