"""Code an index by counting its rounded error as a token. It is quicker than under a shape."""

from array import array

from kt_coder.coder.range_coder import RangeCoder
from kt_coder.models.numbers.forecasts import Forecast
from kt_coder.models.numbers.lattices import FLOATS, Lattice, rounded
from kt_coder.models.numbers.plain import code_outlier, code_plain_bits
from kt_coder.models.numbers.tallies import TOKENS, Tallies, bell, code_token
from kt_coder.models.numbers.values import Format, nearest_ordinal
from kt_coder.native.kernel import inline
from kt_coder.native.scalars import unlikely

COUNTED_GRAINS = 16  # the last two also serve every finer one, with plain bits
_MIDDLE, _OUTLIER = TOKENS // 2, 0


def _first_counts(grain: int) -> array[int]:
    scale = (5 + 2 * (grain & 1) << (grain >> 1)) / 128
    return array(
        "i", (int(bell((token - _MIDDLE) / scale) / (8 * max(scale, 1))) for token in range(TOKENS))
    )


FIRST_ERRORS = [_first_counts(grain) for grain in range(COUNTED_GRAINS)]


@inline
def code_error(
    mode: int,
    coder: RangeCoder,
    forecast: Forecast,
    tallies: Tallies,
    form: Format,
    lattice: Lattice,
    index: int,
) -> int:
    if lattice.kind == FLOATS:
        expected = nearest_ordinal(form, forecast.centre) >> lattice.spacing
    else:
        expected = rounded(forecast.centre - 0.5)
    shift = min(max((forecast.grain - COUNTED_GRAINS >> 1) + 1, 0), 56)
    error = index - expected + (1 << shift >> 1)
    token = (error >> shift) + _MIDDLE
    tally = tallies[min(forecast.grain - 2 * shift, COUNTED_GRAINS - 1)]
    token = code_token(mode, coder, tally, token if 0 <= token < TOKENS else _OUTLIER)
    if unlikely(token == _OUTLIER):
        return code_outlier(mode, coder, lattice, index)
    error = token - _MIDDLE << shift | code_plain_bits(mode, coder, error, shift)
    return expected + error - (1 << shift >> 1)
