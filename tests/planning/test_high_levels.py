"""What levels 6 to 9 choose must fit their memory."""

from types import SimpleNamespace

import pytest

from kt_coder.models.mix.described import Described, most_table_bytes
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.planning.choice import Choice
from kt_coder.planning.high_levels import for_high_levels


def chosen(kind, level, size):
    part = SimpleNamespace(fresh=size, block=range(size))
    return for_high_levels(Choice(kind, preset(kind, level)), part, level).description


@pytest.mark.parametrize("level", range(1, 10))
def test_every_choice_fits_its_level(level):
    for kind in Kind:
        for size in (int(1.3**power) for power in range(36, 80)):
            description = chosen(kind, level, size)
            assert Described(description).memory(size) <= most_table_bytes(level, size)
            assert len(set(description.contexts)) == len(description.contexts)
            assert level > 5 or description == preset(kind, level)
