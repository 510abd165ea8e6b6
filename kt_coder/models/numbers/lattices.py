"""The values that a run of one channel keeps to, numbered in order by an *index*."""

from typing import Annotated, Any

from kt_coder.models.numbers.values import Format, clamped, nearest_ordinal, real_of
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Pointer, Struct, struct
from kt_coder.native.scalars import divide, select

INTEGERS, FLOATS, EXACT, NEAR, DIGITS = range(5)
MOST_DIGITS, MOST_PLACES = 15, 22  # with which a double holds every term exactly
MAX_LATTICES = 1 << 12
FAR = 1 << 61  # no index is further from 0, but for those of floats


@struct
class Lattice(Struct):
    """Point i is, by kind:

    - INTEGERS: origin + i * spacing.
    - FLOATS: the i-th float whose last `spacing` bits are zero.
    - EXACT: the float nearest to (offset + i * step) / divisor.
    - NEAR: the same, but values only lie near it.
    - DIGITS: the float nearest to the i-th decimal that has no more digits than `spacing` has
      zeros, and no more places than `origin`.
    """

    kind: int
    stop: int  # the pixel at which the channel's next lattice takes over
    has_gaps: int  # values that are not coded by their index
    lowest: int  # index
    highest: int
    origin: int
    spacing: int
    offset: float
    step: float
    divisor: float
    # What the regression sees of point i is start + i * stride, if points lie evenly.
    start: float
    stride: float
    per_stride: float


type Lattices = Annotated[Any, Pointer(Lattice)]


def integers(origin: int, spacing: int, base: int) -> Lattice:
    """The regression sees them less `base`, since a double cannot hold every 64-bit integer."""
    return _lattice(INTEGERS, origin - base, spacing, origin=origin, spacing=spacing)


def floats(zero_bits: int) -> Lattice:
    return Lattice(kind=FLOATS, spacing=zero_bits)


def decimals(digits: int, places: int) -> Lattice:
    return Lattice(kind=DIGITS, spacing=10**digits, origin=places, divisor=float(10**places))


def points(kind: int, offset: float, step: float, divisor: float = 1.0) -> Lattice:
    fields = {"offset": offset, "step": step, "divisor": divisor}
    return _lattice(kind, offset / divisor, step / divisor, **fields)


def _lattice(kind: int, start: float, stride: float, **fields: float) -> Lattice:
    return Lattice(kind=kind, start=start, stride=stride, per_stride=1 / float(stride), **fields)


@inline
def real_at(form: Format, lattice: Lattice, index: int) -> float:
    if lattice.kind == FLOATS:
        return real_of(form, ordinal_at(form, lattice, index))
    if lattice.kind == DIGITS:
        return _decimal_at(lattice, index)
    return lattice.start + index * lattice.stride


@inline
def ordinal_at(form: Format, lattice: Lattice, index: int) -> int:
    if lattice.kind == INTEGERS:
        return lattice.origin + index * lattice.spacing
    if lattice.kind == FLOATS:
        return (index ^ index >> 63) << lattice.spacing ^ index >> 63
    if lattice.kind == DIGITS:
        return nearest_ordinal(form, _decimal_at(lattice, index))
    return nearest_ordinal(form, (lattice.offset + index * lattice.step) / lattice.divisor)


@inline
def in_strides(lattice: Lattice, real: float) -> float:
    """The inverse of `real_at`, but for FLOATS."""
    if lattice.kind != DIGITS:
        return (real - lattice.start) * lattice.per_stride
    decade, power = _decade_of(lattice, abs(real))
    index = abs(real) * lattice.divisor / power + decade * (0.9 * lattice.spacing)
    return select(real < 0, -index, index)


@inline
def per_stride_at(lattice: Lattice, size: float) -> float:
    if lattice.kind != DIGITS:
        return lattice.per_stride
    return lattice.divisor / _decade_of(lattice, size)[1]


@inline
def _decade_of(lattice: Lattice, size: float) -> tuple[int, float]:
    """How many of the last places a decimal of this size leaves out, and 10 to that power."""
    decade, power = 0, 1.0
    while size * lattice.divisor >= lattice.spacing * power and decade < 2 * MOST_PLACES:
        decade, power = decade + 1, power * 10
    return decade, power


@inline
def _decimal_at(lattice: Lattice, index: int) -> float:
    least = divide(lattice.spacing, 10)  # of the digits, past the first decade
    decade = min(divide(max(abs(index) - least, 0), 9 * least), 2 * MOST_PLACES)
    digits, power = float(abs(index) - decade * 9 * least), 1.0
    for _ in range(abs(decade - lattice.origin)):
        power *= 10
    size = digits * power if decade > lattice.origin else digits / power
    return select(index < 0, -size, size)


@inline
def rounded(strides: float) -> int:
    return int(clamped(strides + select(strides < 0, -0.5, 0.5), -float(FAR), float(FAR)))


@inline
def index_near(form: Format, lattice: Lattice, ordinal: int) -> int:
    if lattice.kind == FLOATS:
        return ordinal >> lattice.spacing
    if lattice.kind != INTEGERS:
        return rounded(in_strides(lattice, real_of(form, ordinal)))
    distance = ordinal - lattice.origin
    if lattice.spacing == 1:
        return distance
    return divide(abs(distance), lattice.spacing) * select(distance < 0, -1, 1)


@inline
def holds(form: Format, lattice: Lattice, index: int, ordinal: int) -> bool:
    """Whether the index that is nearest to a value can stand for it."""
    if lattice.kind != FLOATS and not -FAR < index < FAR:
        return False
    return lattice.kind == NEAR or ordinal_at(form, lattice, index) == ordinal
