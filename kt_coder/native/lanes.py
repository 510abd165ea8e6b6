"""SIMD vectors for kernels, on LLVM's portable vector types.

`Lanes` take the operators `+ - * / & | ^ << >> ~`, comparisons and `lanes[i]`. A scalar operand
is repeated in every lane, integers wrap at the lane's width, and `>>` follows the lane's sign.
Comparisons give masks, for `scalars.select` and `mask_bits`. `count` must be a constant.

These exist only inside kernels; `lowering/lanes.py` gives each its code.
"""

from typing import Any

from kt_coder.native.kernel import inline

type Lanes = Any


def load(pointer: Any, index: int, count: int) -> Lanes:
    """`count` elements from `pointer[index]` on, in the pointer's element type."""


def load_where(pointer: Any, index: int, mask: Lanes) -> Lanes:
    """As `load`, but with zeros where `mask` does not hold. Those elements need not exist."""


def gather(pointer: Any, indices: Any, count: int) -> Lanes:
    """`pointer[indices[0]]`, `pointer[indices[1]]` and so on, where `indices` points at int32."""


def store(pointer: Any, index: int, lanes: Lanes) -> None:
    """The inverse of `load`."""


def repeat(value: Any, like: Lanes) -> Lanes:
    """`value` in every lane of a vector with the type of `like`."""


def lane_numbers(like: Lanes | int) -> Lanes:
    """0, 1, 2, ... in a vector with the type of `like`, or in that constant count of int32."""


def convert(lanes: Lanes, dtype: str) -> Lanes:
    """Each lane as the NumPy type named by a constant. Floats must fit an integer target."""


def minimum(left: Lanes, right: Lanes) -> Lanes:
    """The smaller of each pair."""


def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The larger of each pair."""


def add_saturating(left: Lanes, right: Lanes) -> Lanes:
    """Signed sums that stop at the lane's limits."""


def multiply_q15(left: Lanes, right: Lanes) -> Lanes:
    """`(left * right + 2**14) >> 15` on int16 lanes: the rounded product of two fractions."""


def look_up(table: Lanes, indices: Lanes) -> Lanes:
    """`table[index]` for 16 int16 indices from 0 to 15, in a table of 16 uint8 lanes."""


def shift_lanes(lanes: Lanes, places: int) -> Lanes:
    """Move each lane up by a constant number of places, filling with zeros."""


@inline
def running_totals(lanes: Lanes) -> Lanes:
    """In each of 16 lanes, the sum of it and those below it."""
    lanes += shift_lanes(lanes, 1)
    lanes += shift_lanes(lanes, 2)
    lanes += shift_lanes(lanes, 4)
    return lanes + shift_lanes(lanes, 8)


def total(lanes: Lanes) -> Any:
    """The sum of the lanes, in the lanes' width, adding halves so that floats are repeatable."""


def mask_bits(mask: Lanes) -> int:
    """Bit `i` is set where lane `i` of a comparison holds."""
