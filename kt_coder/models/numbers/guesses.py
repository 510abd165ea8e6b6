"""Guess the lattice of some floats. A wrong guess costs only size."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

from kt_coder.models.numbers.columns import common_zero_bits
from kt_coder.models.numbers.lattices import (
    DIGITS,
    EXACT,
    MOST_DIGITS,
    MOST_PLACES,
    NEAR,
    Lattice,
    decimals,
    floats,
    per_stride_at,
    points,
)
from kt_coder.models.numbers.values import HUGE, TINY, Format

NEARLY = 0.2  # of a step
_FEW = 24
_USUAL_DIGITS, _SPARE_PLACES = 10, 3
_NO_ACCIDENT = 16  # times as coarse as the floats; rounding leaves finer lattices by itself
_HANDICAPS = {NEAR: 0.4, DIGITS: 0.9}  # the first must pay for saying how near
_MOST_STEPS_IN_LEAST_GAP = 12


def float_lattices(form: Format, ordinals: list[int], reals: list[float]) -> list[Lattice]:
    """The coarsest first. One that is hardly coarser than the floats is no use."""
    distinct, sizes = sorted(set(reals)), sorted(map(abs, reals))
    zero_bits = common_zero_bits(form, ordinals)
    fineness, usual = math.ldexp(1, zero_bits - form.mantissa), sizes[len(sizes) // 2] or sizes[-1]
    least = 1.5 * math.ldexp(fineness, math.frexp(usual)[1] - 1)

    def gap(lattice: Lattice) -> float:
        """Between its usual points, less what tells against it."""
        return _HANDICAPS.get(lattice.kind, 1) / per_stride_at(lattice, usual)

    def is_useful(lattice: Lattice) -> bool:
        return gap(lattice) > least and (lattice.kind == DIGITS or is_sane(lattice))

    guesses = [*_by_places(distinct, fineness, least), *_by_digits(distinct, fineness)]
    guesses += _dyadic(distinct)
    if max(map(gap, guesses), default=0) < _NO_ACCIDENT * least:  # this one takes long
        guesses += _near(distinct, fineness * sizes[-1])
    useful = sorted(filter(is_useful, guesses), key=gap, reverse=True)
    return useful + [floats(zero_bits)] * bool(zero_bits)


def is_sane(lattice: Lattice) -> bool:
    return abs(lattice.offset) <= HUGE and TINY <= lattice.step <= HUGE


def _by_places(distinct: list[float], fineness: float, least: float) -> Iterator[Lattice]:
    """Decimals that were parsed are exact, and those that were worked out are only near."""
    few = distinct[:: len(distinct) // _FEW + 1]
    divisors = (float(10**places) for places in range(MOST_DIGITS + 1))
    for divisor in itertools.takewhile(lambda divisor: divisor * least < 1, divisors):
        misses = (abs(1 - round(each * divisor) / (each * divisor)) for each in few if each)
        if all(miss <= 2 * fineness for miss in misses):
            whole = [round(each * divisor) for each in distinct]
            if step := math.gcd(*(each - whole[0] for each in whole)):
                yield points(EXACT, float(whole[0]), float(step), divisor)
                yield points(NEAR, whole[0] % step / divisor, step / divisor)
            return


def _by_digits(distinct: list[float], fineness: float) -> Iterator[Lattice]:
    """As `%g` prints them. Only those of several sizes tell these from decimals by places."""
    few = sorted(filter(None, distinct[:: len(distinct) // _FEW + 1]), key=abs)
    for digits in range(2, _USUAL_DIGITS + 1 if few and abs(few[-1]) > 2 * abs(few[0]) else 0):
        if all(abs(float(f"{each:.{digits}g}") - each) <= abs(each) * fineness for each in few):
            exponent = int(f"{few[0]:e}".partition("e")[2])
            yield decimals(digits, min(max(digits - 1 - exponent + _SPARE_PLACES, 0), MOST_PLACES))
            return


def _dyadic(distinct: list[float]) -> Iterator[Lattice]:
    """As in GRIB. Half of the differences are odd multiples of the step, unless rounded."""
    offset = min(distinct, key=abs)  # which has lost the least to rounding
    differences = (each - offset for each in distinct[:: len(distinct) // 48 + 1])
    ratios = (each.as_integer_ratio() for each in differences if each)
    if steps := Counter((top & -top) / bottom for top, bottom in ratios):
        most = max(steps.values())
        yield points(EXACT, offset, min(step for step, count in steps.items() if 3 * count >= most))


def _near(distinct: list[float], noise: float) -> Iterator[Lattice]:
    """With any step, as when packed integers have been scaled, or sums divided."""
    gaps = [high - low for low, high in itertools.pairwise(distinct)]
    rising = sorted(gap for gap in gaps if gap > 4 * noise)
    least = rising[:8:3] if len(rising) >= _FEW else []
    for parts, gap in itertools.product(range(1, _MOST_STEPS_IN_LEAST_GAP + 1), least):
        if gap / parts > 4 * noise and (step := _fitted_step(rising, gap / parts)):
            indexes = [0, *itertools.accumulate(round(each / step) for each in gaps)]
            offset, step = _line_through(indexes, distinct)
            # Fractions with a whole denominator go on further than any fitted line does.
            denominator = round(1 / step) if TINY < step < 1 else 0
            ends = (each * denominator for each in distinct[:: len(distinct) // 8])
            if denominator and all(abs(each - round(each)) < NEARLY for each in ends):
                offset, step = 0.0, 1 / denominator
            yield points(NEAR, offset, step)
            return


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
