"""A centre and a scale, as a lattice sees them."""

from kt_coder.models.numbers.lattices import FLOATS, Lattice, in_strides, per_stride_at
from kt_coder.models.numbers.values import DOUBLE_MANTISSA, HUGE, Format, clamped
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, struct
from kt_coder.native.scalars import float_bits, from_float_bits

GRAIN_OF_ONE_STEP = 10
LEAST_SCALE = 2.0 ** -(GRAIN_OF_ONE_STEP // 2)  # in steps


@struct
class Forecast(Struct):
    """Index i covers i to i + 1. Among floats, it covers its real number to the next one's."""

    centre: float
    scale: float
    grain: int  # half octaves from the least scale up to this one


@inline
def aim(forecast: Forecast, form: Format, lattice: Lattice, centre: float, scale: float) -> None:
    step = 1.0
    if lattice.kind == FLOATS:
        exponent = float_bits(max(abs(centre), scale, form.least_normal)) >> DOUBLE_MANTISSA
        step = from_float_bits(exponent - form.mantissa + lattice.spacing << DOUBLE_MANTISSA)
    else:
        scale *= per_stride_at(lattice, max(abs(centre), scale))
        centre = in_strides(lattice, centre)
    least = step * LEAST_SCALE
    forecast.centre, forecast.scale = centre + step * 0.5, clamped(scale, least, HUGE)
    forecast.grain = max(float_bits(forecast.scale) - float_bits(least) >> DOUBLE_MANTISSA - 1, 0)
