"""A value's three forms: its bytes, its *ordinal* and the real number that it stands for.

An integer is its own ordinal. A float's counts the floats from +0, so -0 is -1.
"""

import functools

from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import float_bits, from_float_bits, select, unlikely

# Real numbers are held between these sizes, so that no product overflows or is denormal.
TINY, HUGE = 2.0**-200, 2.0**200
DOUBLE_MANTISSA = 52
_DOUBLE_BIAS = 1023
_MANTISSAS = {"g2": 7, "f2": 10, "f4": 23, "f8": DOUBLE_MANTISSA}


@struct
class Format(Struct):
    size: int
    top: int  # the place of the highest byte
    downwards: int  # from each byte to the next lower
    top_sign: int  # 128 if the highest byte is signed
    # The rest are 0 for an integer.
    mantissa: int  # in bits
    magnitude: int  # a mask of every bit but the sign
    largest: int  # ordinal of a number that is finite and below `HUGE`
    rebias: int  # from its exponent to a double's, in place
    least: float  # above 0, or 0 if that is under `TINY`
    least_normal: float


@functools.cache
def format_of(dtype: str) -> Format:
    size, is_big = int(dtype[2]), dtype[0] == ">"
    form = Format(size=size, top=0 if is_big else size - 1, downwards=1 if is_big else -1)
    form.top_sign = 0 if dtype[1] == "u" else 128
    if mantissa := _MANTISSAS.get(dtype[1:], 0):
        bias = (1 << 8 * size - mantissa - 2) - 1
        form.mantissa, form.magnitude = mantissa, (1 << 8 * size - 1) - 1
        form.largest = (bias + min(bias + 1, 200) << mantissa) - 1
        form.rebias = _DOUBLE_BIAS - bias << DOUBLE_MANTISSA
        form.least_normal = max(2.0 ** (1 - bias), TINY)
        form.least = form.least_normal / (1 << mantissa) * (form.least_normal > TINY)
    return form


@inline
def read_ordinal(form: Format, place: U8s) -> int:
    bits, at = (place[form.top] ^ form.top_sign) - form.top_sign, form.top + form.downwards
    while 0 <= at < form.size:
        bits, at = bits << 8 | place[at], at + form.downwards
    return bits ^ bits >> 63 & form.magnitude


@inline
def write_ordinal(form: Format, place: U8s, ordinal: int) -> None:
    bits, at = ordinal ^ ordinal >> 63 & form.magnitude, form.size - 1 - form.top
    while 0 <= at < form.size:
        place[at] = bits
        bits, at = bits >> 8, at - form.downwards


@inline
def real_of(form: Format, ordinal: int) -> float:
    """Of a float. It never falls as the ordinal rises, and is finite even for NaN."""
    magnitude = min(ordinal ^ ordinal >> 63, form.largest + 1)
    size = from_float_bits((magnitude << DOUBLE_MANTISSA - form.mantissa) + form.rebias)
    if unlikely(size < form.least_normal):
        size = magnitude * form.least
    return from_float_bits(float_bits(size) | ordinal >> 63 << 63)


@inline
def nearest_ordinal(form: Format, real: float) -> int:
    """Of a float. Between normal ones, ties go to the even one."""
    bits, spare = float_bits(abs(real)) - form.rebias, DOUBLE_MANTISSA - form.mantissa
    magnitude = bits + select(spare, (1 << spare >> 1) - 1 + (bits >> spare & 1), 0) >> spare
    if unlikely(abs(real) < form.least_normal):
        magnitude = int(abs(real) / form.least + 0.5) if form.least else 0
    return magnitude ^ select(real < 0, -1, 0)


@inline
def is_special(form: Format, ordinal: int) -> bool:
    """Whether it is NaN, infinite or `HUGE`."""
    return form.mantissa != 0 and ordinal ^ ordinal >> 63 > form.largest


@inline
def is_missing(form: Format, has_fill: int, fill: int, ordinal: int) -> bool:
    return is_special(form, ordinal) or (has_fill != 0 and ordinal == fill)


@inline
def clamped(value: float, least: float, most: float) -> float:
    """NaN becomes `least`."""
    value = select(value > least, value, least)
    return select(value < most, value, most)
