"""Find the distances at which data resembles itself: one element, and one row."""

from kt_coder.models.mix.description import MAX_ELEMENT, MIN_ROW_ELEMENTS, Grid
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import Lanes, convert, load, minimum, repeat, total
from kt_coder.native.memory import Buffer, I32s, U8s, zeros
from kt_coder.native.scalars import divide
from kt_coder.planning.traits import GROUP, difference, outside_runs

_MAX_ROW = 1 << 14
_MIN_ROWS = 16
_WIDE_ROW, _MIN_WIDE_ROWS = 4096, 128  # since each lag takes time
_SHORT_LAGS = 256  # so data must have 4,096 bytes
_PIECES = 64
_FEW_PIECES = 8  # enough to rule a long lag out
_MAX_DIFFERENCE = 48  # beyond this, bytes are just unrelated
_UNLIKE = 1 << 24


def find_grid(data: Buffer) -> Grid:
    """The element is 1, and the row 0, if none stands out."""
    limit = min(_MAX_ROW, len(data) // _MIN_ROWS, max(len(data) // _MIN_WIDE_ROWS, _WIDE_ROW))
    if limit < _SHORT_LAGS:
        return Grid()
    found = find_periods(data, len(data), zeros(4 * limit), limit, zeros(4 * _PIECES))
    return Grid(*divmod(found, _MAX_ROW))


@kernel
def find_periods(data: U8s, size: int, unlikeness: I32s, limit: int, places: I32s) -> int:
    _choose_places(data, size, limit, places)
    typical = 0
    for lag in range(1, _SHORT_LAGS):
        unlikeness[lag] = _compare(data, places, 0, _PIECES, lag)
        typical += unlikeness[lag]
    element = _element(unlikeness, typical // _SHORT_LAGS)
    # A long row must beat the lags that merely keep to the element.
    in_step = _UNLIKE
    for lag in range(_SHORT_LAGS * 3 // 8, _SHORT_LAGS * 3 // 4):
        in_step = min(in_step, unlikeness[lag])
    least = in_step
    enough = _compare(data, places, 0, _FEW_PIECES, divide(_SHORT_LAGS, element) * element)
    enough = max(enough, in_step >> 3)
    for lag in range(_SHORT_LAGS, limit):
        first, unlikeness[lag] = _compare(data, places, 0, _FEW_PIECES, lag), _UNLIKE
        if 10 * first < 9 * enough:
            whole = first + _compare(data, places, _FEW_PIECES, _PIECES, lag)
            unlikeness[lag] = whole if 20 * whole < 17 * in_step else _UNLIKE
            if whole < least:  # later lags must now come near this one
                least, enough = whole, min(enough, (enough + 3 * max(first, whole >> 3)) // 3)
    row = _row(unlikeness, limit)
    if 20 * unlikeness[row] >= 17 * typical // _SHORT_LAGS:
        row = 0
    if row != divide(row, element) * element:
        return _MAX_ROW + row if unlikeness[row] < unlikeness[element] else element * _MAX_ROW
    return element * _MAX_ROW + (row if row >= MIN_ROW_ELEMENTS * element else 0)


@inline
def _choose_places(data: U8s, size: int, limit: int, places: I32s) -> None:
    spacing = (size - limit - 2 * GROUP) // _PIECES
    for piece in range(_PIECES):
        place = limit + (piece * 37 & _PIECES - 1) * spacing  # so that any few are spread out
        stop = place + min(spacing, 64 * GROUP)
        while place + GROUP < stop and _is_padding(data + place):
            place += GROUP
        places[piece] = place


@inline
def _is_padding(data: U8s) -> bool:
    """Shorter runs may be the flat parts of rows."""
    is_level = data[0] == data[-_SHORT_LAGS // 2]
    return is_level and (outside_runs(data) | outside_runs(data + -_SHORT_LAGS // 2)) == 0


@inline
def _element(unlikeness: I32s, typical: int) -> int:
    """The first lag that is nearly the best of the shortest."""
    least, element = _UNLIKE, 1
    for lag in range(1, MAX_ELEMENT + 1):
        least = min(least, unlikeness[lag])
    while 16 * least < 15 * typical and 20 * unlikeness[element] > 21 * least:
        element += 1
    is_pair = element == 16 and 2 * unlikeness[8] < least + typical
    return 8 if is_pair else element


@inline
def _row(unlikeness: I32s, limit: int) -> int:
    """The first lag that is nearly the best of those that dip below the lags before them."""
    least, row, first = _UNLIKE - 1, 0, limit
    for lag in range(MAX_ELEMENT + 1, limit):
        if unlikeness[lag] < least and _dips(unlikeness, lag):
            least = unlikeness[lag]
    for lag in range(MAX_ELEMENT + 1, limit):
        if unlikeness[lag] <= min(least * 11 // 10, _UNLIKE - 1) and _dips(unlikeness, lag):
            first = min(first, lag)
            if row == 0 or (2 * lag < 3 * first and unlikeness[lag] < unlikeness[row]):
                row = lag
    return row


@inline
def _dips(unlikeness: I32s, lag: int) -> bool:
    """Whether it is well below every lag from halfway to three quarters. Long ones all are."""
    before = _UNLIKE
    if lag < _SHORT_LAGS:
        for earlier in range(lag // 2 + 1, lag - lag // 4):
            before = min(before, unlikeness[earlier])
    return 10 * unlikeness[lag] < 9 * before


@inline
def _compare(data: U8s, places: I32s, first: int, stop: int, lag: int) -> int:
    sums = repeat(0, convert(load(data, 0, GROUP), "int16"))
    for piece in range(first, stop, 4):  # four differences fit a byte
        four = _differences(data + places[piece], lag) + _differences(data + places[piece + 1], lag)
        four += _differences(data + places[piece + 2], lag)
        sums += convert(four + _differences(data + places[piece + 3], lag), "int16")
    return total(convert(sums, "int32"))


@inline
def _differences(data: U8s, lag: int) -> Lanes:
    return minimum(difference(load(data, 0, GROUP), load(data, -lag, GROUP)), _MAX_DIFFERENCE)
