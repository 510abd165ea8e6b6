"""Sequential weighted least squares. The last of the `width` inputs is the one to predict."""

from kt_coder.models.numbers.layout import LANES
from kt_coder.models.numbers.values import TINY
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import load, store
from kt_coder.native.memory import F64s

_STIFFNESS = 1 + 2.0**-36  # on the diagonal, so that inputs that are alike stay solvable
_RIDGE = 2.0**-4


@inline
def add_lesson(moments: F64s, inputs: F64s, width: int, weight: float) -> None:
    """`moments` is square and symmetric, so only groups of lanes from the diagonal on are kept."""
    for first in range(0, width, LANES):
        weighted = load(inputs, first, LANES) * weight
        for row in range(first + LANES):
            at = row * width + first
            store(moments, at, load(moments, at, LANES) + weighted * inputs[row])


@inline
def solve(moments: F64s, work: F64s, weights: F64s, width: int, kept: float) -> None:
    """By Gaussian elimination. Then only the share `kept` of the moments stays."""
    last = width - 1
    for row in range(last):
        for at in range(row * width + (row & -LANES), (row + 1) * width, LANES):
            store(work, at, load(moments, at, LANES))
            store(moments, at, load(moments, at, LANES) * kept + TINY)  # never denormal
        work[row * width + row] = work[row * width + row] * _STIFFNESS + _RIDGE
    for pivot in range(last):
        source = work + pivot * width
        inverse = 1 / source[pivot]
        for first in range(pivot + 1 & -LANES, width, LANES):
            scaled = load(source, first, LANES) * inverse
            for row in range(pivot + 1, min(first + LANES, last)):
                at = row * width + first
                store(work, at, load(work, at, LANES) - scaled * source[row])
    for row in range(last - 1, -1, -1):
        rest = work[row * width + last]
        for column in range(last - 1, row, -1):
            rest -= work[row * width + column] * weights[column]
        weights[row] = rest / work[row * width + row]
