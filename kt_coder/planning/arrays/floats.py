"""What a sample of an array's floats says about them."""

import math

from kt_coder.models.numbers.columns import SAMPLE, column_of, find_fill, next_values, spread_values
from kt_coder.models.numbers.guesses import float_lattices
from kt_coder.models.numbers.lattices import FLOATS
from kt_coder.models.numbers.layout import Layout
from kt_coder.native.memory import Buffer
from kt_coder.planning.arrays.efforts import FEW_CHANNELS

# These two are by a float's size.
_DISTINCT = {2: 0.8, 4: 0.96, 8: 0.96}  # the share of a sample
_UNRELATED = {2: 1.15, 4: 0.9, 8: 0.9}  # the mean step over the mean size; 1.41 for strangers


def seldom_recur(data: Buffer, layout: Layout) -> bool:
    find_fill(column := column_of(data, layout, layout.channels - 1))
    ordinals, _ = spread_values(column)
    is_telling = 4 * len(ordinals) > SAMPLE
    return is_telling and len(set(ordinals)) > _DISTINCT[layout.value_size] * len(ordinals)


def are_scattered(data: Buffer, layout: Layout) -> bool:
    """Around zero, with no fill value, no lattice and little to learn from their neighbours."""
    find_fill(column := column_of(data, layout._replace(channels=1), 0))
    ordinals, reals = next_values(column, column.count // 2)
    has_both_signs = len(reals) < 4 * sum(each < 0 for each in reals) < 3 * len(reals)
    if layout.channels > FEW_CHANNELS or column.fill or len(reals) < SAMPLE or not has_both_signs:
        return False
    least = _UNRELATED[layout.value_size] * math.fsum(map(abs, reals)) / len(reals)
    for lag in {1, layout.channels}:
        steps = [abs(here - there) for here, there in zip(reals, reals[lag:], strict=False)]
        if math.fsum(steps) <= least * len(steps):
            return False
    is_short = layout.value_size == 2  # too much so for a lattice to save anything
    return is_short or all(
        each.kind == FLOATS for each in float_lattices(column.form, ordinals, reals)
    )
