"""The options of the block-sorting model, as fields of a payload's head."""

from kt_coder.models.sorting.model import LEAST_REPEATS, Sorted, Sorting
from kt_coder.segments.fields import Fields
from kt_coder.segments.mixer_fields import code_depths

BLANK_SORTED = Sorted(Sorting())


def code_sorted(fields: Fields, given: Sorted) -> Sorted:
    mixes, least, escape, depths = given.sorting
    mixes = fields.flag(mixes)
    least = LEAST_REPEATS[fields.bits(LEAST_REPEATS.index(least), 3)]
    escape = fields.bits(escape, 8) if least else 0
    return Sorted(Sorting(mixes, least, escape, code_depths(fields, depths)))
