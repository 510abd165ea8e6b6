"""How hard each level works on arrays."""

from typing import NamedTuple

from kt_coder.models.mix.described import most_table_bytes
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers


class Efforts(NamedTuple):
    probe_spacing: int  # bytes
    trial_ratio: int  # of an array to its excerpt
    regression: tuple[int, int, int, int]  # as in `Effort`


EFFORTS = {
    1: Efforts(1 << 20, 128, (1, 15, 5, 3)),
    2: Efforts(512 << 10, 96, (2, 7, 5, 3)),
    3: Efforts(256 << 10, 64, (2, 5, 4, 4)),
    4: Efforts(256 << 10, 48, (3, 5, 4, 4)),
    5: Efforts(192 << 10, 32, (3, 3, 4, 4)),
    6: Efforts(128 << 10, 24, (4, 3, 4, 4)),
    7: Efforts(128 << 10, 16, (4, 1, 5, 5)),
    8: Efforts(64 << 10, 12, (5, 1, 5, 5)),
    9: Efforts(64 << 10, 8, (6, 1, 4, 6)),
}
_WITH_NETWORK = {8: (6, 1, 6, 5), 9: (8, 1, 5, 6)}  # grids gain more by width than by pace
_BESIDE_SORTING = 2, 15, 6, 3  # about as fast as the block sort
_LEAST_TO_TRAIN = 1 << 16  # pixels, before which a network is no better than a shape
FEW_CHANNELS = 9  # more are the fields of records
_LAST_TO_COUNT, _LEAST_WITH_TIME, _LEAST_NEURAL = 5, 4, 6  # levels


def numbers_for(layout: Layout, size: int, level: int, is_fine: bool) -> Numbers:
    """`is_fine` if errors span many steps. Then a shape gains little, and is slower than counts.

    Counts also do better on the wild errors of wide records.
    """
    is_counted = is_fine and (level <= _LAST_TO_COUNT or layout.channels > FEW_CHANNELS)
    can_train = layout.row and size >= _LEAST_TO_TRAIN * layout.pixel_size
    method = Method.NEURAL if level >= _LEAST_NEURAL and can_train else Method.SHAPED
    method = Method.COUNTED if is_counted else method
    has_time = not is_fine and layout.value_size > 1  # beside the mixer, which takes it by the byte
    regression = EFFORTS[level + (has_time and level < _LEAST_WITH_TIME)].regression
    if has_time and level == 1 and layout.row:
        method, regression = Method.COUNTED, _BESIDE_SORTING
    elif method is Method.NEURAL:
        regression = _WITH_NETWORK.get(level, regression)
    effort, room = Effort(method, *regression), most_table_bytes(level, size)
    simpler = layout, layout._replace(plane=0), layout._replace(row=0, plane=0)
    models = (Numbers(each, effort) for each in simpler)
    return next(model for model in models if model.memory(model.max_size) <= room)
