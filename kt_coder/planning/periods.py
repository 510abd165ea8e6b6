"""Find the distances at which a block resembles itself: one element, and one row."""

from kt_coder.models.mix.plan import MAX_ELEMENT, MAX_ROW, MIN_ROW_ELEMENTS
from kt_coder.native.kernel import kernel
from kt_coder.native.lanes import convert, load, minimum, repeat, total
from kt_coder.native.memory import Buffer, I64s, U8s, zeros

MIN_SIZE = 4096
_WINDOWS = 32
_WINDOW = 128
_MAX_DIFFERENCE = 48  # beyond this, bytes are just unrelated


def find_periods(data: Buffer) -> tuple[int, int] | None:
    """The element's length and the row's, which is 0 if none stands out. None if neither does."""
    limit = min(MAX_ROW, len(data) // 16)
    unlikeness = zeros(8 * limit).cast("q")
    compare_distances(data, len(data), unlikeness, limit)
    least = min(unlikeness[1 : MAX_ELEMENT + 1])
    typical = sorted(unlikeness[1:256])[127]
    near_least = (d for d in range(1, MAX_ELEMENT + 1) if unlikeness[d] <= 1.05 * least)
    element = next(near_least) if least < 0.9 * typical else 1
    if min(range(1, limit), key=unlikeness.__getitem__) % element:
        element = 1  # it does not divide the row, so it was chance
    row = _row(unlikeness[::element].tolist()) * element
    if row and unlikeness[row] < 0.85 * typical:
        return element, row
    return (element, 0) if element > 1 else None


def _row(unlikeness: list[int]) -> int:
    """The first lag that is nearly the best of those that dip below the lags before them."""
    lags = range(MIN_ROW_ELEMENTS, len(unlikeness))
    dips = [lag for lag in lags if unlikeness[lag] < 0.85 * unlikeness[lag // 2 + 1]]
    least = min((unlikeness[lag] for lag in dips), default=0)
    near = [lag for lag in dips if unlikeness[lag] <= 1.1 * least]
    return min(
        (lag for lag in near if 2 * lag < 3 * near[0]), key=unlikeness.__getitem__, default=0
    )


@kernel
def compare_distances(data: U8s, size: int, unlikeness: I64s, limit: int) -> None:
    spacing = (size - limit - _WINDOW) // _WINDOWS
    for distance in range(1, limit):
        sums = repeat(0, convert(load(data, 0, 16), "int16"))
        for window in range(1, _WINDOWS + 1):
            for offset in range(0, _WINDOW, 16):
                at = limit + window * spacing + offset
                here, there = load(data, at, 16), load(data, at - distance, 16)
                difference = here - there
                sums += convert(
                    minimum(minimum(difference, there - here), _MAX_DIFFERENCE), "int16"
                )
        unlikeness[distance] = total(convert(sums, "int32"))
