"""Guess the lattice of some floats. A wrong guess costs only size."""

import itertools
import math
from collections import Counter

from kt_coder.models.numbers.columns import common_zero_bits
from kt_coder.models.numbers.lattices import EXACT, NEAR, Lattice, floats, points
from kt_coder.models.numbers.values import HUGE, TINY, Format

NEARLY = 0.2  # of a step
_FEW = 24
_MOST_DECIMALS = 15
_PRICE_OF_NEAR = 2.5  # how much coarser it must be, to pay for saying how near
_MOST_STEPS_IN_LEAST_GAP = 12


def float_lattices(form: Format, ordinals: list[int], reals: list[float]) -> list[Lattice]:
    """The coarsest first. One that is hardly coarser than the floats is no use."""
    distinct, sizes = sorted(set(reals)), sorted(map(abs, reals))
    zero_bits = common_zero_bits(form, ordinals)
    fineness = math.ldexp(1, zero_bits - form.mantissa)
    usual_gap = math.ldexp(fineness, math.frexp(sizes[len(sizes) // 2] or sizes[-1])[1] - 1)
    guesses = _decimal(distinct, fineness), _dyadic(distinct), _near(distinct, fineness * sizes[-1])
    useful = [each for each in guesses if each and each.stride > 1.5 * usual_gap and is_sane(each)]
    useful.sort(key=lambda each: -each.stride / (_PRICE_OF_NEAR if each.kind == NEAR else 1))
    return useful + [floats(zero_bits)] * bool(zero_bits)


def is_sane(lattice: Lattice) -> bool:
    return abs(lattice.offset) <= HUGE and TINY <= lattice.step <= HUGE


def _decimal(distinct: list[float], fineness: float) -> Lattice | None:
    few = distinct[:: len(distinct) // _FEW + 1]
    for divisor in (float(10**places) for places in range(_MOST_DECIMALS + 1)):
        scaled = (each * divisor for each in few)
        if all(abs(each - round(each)) <= abs(each) * fineness for each in scaled):
            whole = [round(each * divisor) for each in distinct]
            step = math.gcd(*(each - whole[0] for each in whole))
            return points(EXACT, float(whole[0]), float(step), divisor) if step else None
    return None


def _dyadic(distinct: list[float]) -> Lattice | None:
    """As in GRIB. Half of the differences are odd multiples of the step, unless rounded."""
    offset = min(distinct, key=abs)  # which has lost the least to rounding
    differences = (each - offset for each in distinct[:: len(distinct) // 48 + 1])
    ratios = (each.as_integer_ratio() for each in differences if each)
    steps = Counter((top & -top) / bottom for top, bottom in ratios)
    common = [step for step, count in steps.items() if 3 * count >= max(steps.values())]
    return points(EXACT, offset, min(common)) if common else None


def _near(distinct: list[float], noise: float) -> Lattice | None:
    """With any step, as when packed integers have been scaled, or sums divided."""
    gaps = [high - low for low, high in itertools.pairwise(distinct)]
    rising = sorted(gap for gap in gaps if gap > 4 * noise)
    if len(rising) < _FEW:
        return None
    for parts, gap in itertools.product(range(1, _MOST_STEPS_IN_LEAST_GAP + 1), rising[:8:3]):
        if gap / parts > 4 * noise and (step := _fitted_step(rising, gap / parts)):
            indexes = [0, *itertools.accumulate(round(each / step) for each in gaps)]
            return points(NEAR, *_line_through(indexes, distinct))
    return None


def _fitted_step(rising: list[float], step: float) -> float:
    """Each gap that fits tells the step well enough for the next. 0 unless nearly all fit."""
    moment = squares = doubt = 0.0
    for gap in rising:
        count = round(gap / step)
        if count and abs(gap - count * step) < NEARLY * step:
            moment, squares, doubt = moment + count * gap, squares + count * count, doubt - 0.2
            step = moment / squares
        elif (doubt := doubt + 1) > 2:
            return 0.0
    return step if doubt < -len(rising) / 10 else 0.0


def _line_through(indexes: list[int], values: list[float]) -> tuple[float, float]:
    """`fsum` rounds alike everywhere, which `statistics` does not promise."""
    middle, mean = sum(indexes) / len(indexes), math.fsum(values) / len(values)
    centred = [index - middle for index in indexes]
    moment = math.fsum(x * (y - mean) for x, y in zip(centred, values, strict=True))
    slope = moment / math.fsum(x * x for x in centred)
    return mean - middle * slope, slope
