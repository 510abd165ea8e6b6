"""Cut a channel into runs that each keep to one lattice. Only the encoder does."""

import itertools
import math
from collections.abc import Iterable, Iterator

from kt_coder.models.numbers.columns import SAMPLE, Column, is_fill, next_values, ordinal_in
from kt_coder.models.numbers.guesses import NEARLY, float_lattices
from kt_coder.models.numbers.lattices import (
    FAR,
    NEAR,
    Lattice,
    floats,
    holds,
    in_strides,
    index_near,
    integers,
)
from kt_coder.models.numbers.values import real_of
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.scalars import divide, local_copy

_LEAST_RUN = 96
_PIXELS_PER_MISS = 6144  # on average, so that guessing takes only a part of the time to code
_MISFIT, _PATIENCE = 6, 64  # a run ends once misfits outweigh fits by this much
_WITNESSES = 40  # changes that share a factor before a lattice is taken to be too fine
_LOOK_EVERY = 256  # for such a factor
_LONG_LEAP = 1 << 15
_NO_INDEX = (1 << 63) - 1


def find_lattices(column: Column, most: int) -> list[Lattice]:
    found: list[Lattice] = []
    plain, last_good = None, list[Lattice]()
    start = leap = misses = 0
    while start < column.count:
        ordinals, reals = next_values(column, start)
        may_guess = misses < 2 + start // _PIXELS_PER_MISS + len(found) // 2
        fresh = _guesses(column, ordinals, reals) if may_guess else ()
        guesses = itertools.chain(fresh, map(Lattice.from_buffer_copy, last_good))
        if len(found) < most - 1 and (lattice := _first_that_lasts(column, start, guesses)):
            found.append(lattice)
            plain, last_good, leap = None, [lattice], 0
        else:
            if plain is None:
                origin = ordinals[0] if ordinals else 0
                plain = _empty(floats(0) if column.form.mantissa else integers(origin, 1, 0))
                found.append(plain)
            # Ever longer leaps keep the search short on data that has no lattice.
            leap = max(leap * (2 if last_good else 6), SAMPLE)
            leap, misses = min(leap, max(column.count // 8, _LONG_LEAP)), misses + 1
            _extend(column, plain, start, min(start + leap, column.count), False)
        start = found[-1].stop
    for lattice in found:
        if lattice.lowest > lattice.highest:  # it has nothing but gaps
            lattice.lowest = lattice.highest = 0
    return found


def _guesses(column: Column, ordinals: list[int], reals: list[float]) -> Iterator[Lattice]:
    if len(ordinals) < 2:
        return
    if column.form.mantissa:
        yield from float_lattices(column.form, ordinals, reals)
    elif 1 < (spacing := math.gcd(*(each - ordinals[0] for each in ordinals))) < FAR:
        yield integers(ordinals[0], spacing, 0)


def _first_that_lasts(column: Column, start: int, guesses: Iterable[Lattice]) -> Lattice | None:
    for lattice in guesses:
        _extend(column, _empty(lattice), start, column.count, True)
        if lattice.stop >= min(start + _LEAST_RUN, column.count):
            return lattice
    return None


def _empty(lattice: Lattice) -> Lattice:
    lattice.lowest, lattice.highest = _NO_INDEX, -_NO_INDEX
    lattice.has_gaps = False
    return lattice


@kernel
def _extend(shared: Column, run: Lattice, start: int, stop: int, may_end: int) -> None:
    """Take in more pixels. If it `may_end`, it ends where it starts to fit badly."""
    column, lattice = local_copy(shared), local_copy(run)
    form = column.form
    doubt = factor = witnesses = last = 0
    for pixel in range(start, stop):
        if may_end and doubt == 0 and witnesses == 0:
            _keep(run, lattice, pixel)
        ordinal = ordinal_in(column, pixel)
        if is_fill(column, ordinal):
            lattice.has_gaps = 1
            continue
        index = index_near(form, lattice, ordinal)
        fits = holds(form, lattice, index, ordinal)
        if fits:
            lattice.lowest, lattice.highest = (
                min(lattice.lowest, index),
                max(lattice.highest, index),
            )
        else:
            lattice.has_gaps = 1
        if not may_end:
            continue
        if lattice.kind == NEAR:
            fits = abs(in_strides(lattice, real_of(form, ordinal)) - index) < NEARLY
        doubt = max(doubt - 1, 0) if fits else doubt + _MISFIT
        if (witnesses > 0 or pixel & _LOOK_EVERY - 1 == 0) and index != last:
            factor = _gcd(factor if witnesses else 0, abs(index - last))
            witnesses = witnesses + 1 if factor > 1 else 0
        last = index
        if doubt > _PATIENCE or witnesses > _WITNESSES:
            return
    _keep(run, lattice, stop)


@inline
def _keep(run: Lattice, lattice: Lattice, stop: int) -> None:
    run.stop, run.has_gaps = stop, lattice.has_gaps
    run.lowest, run.highest = lattice.lowest, lattice.highest


@inline
def _gcd(first: int, second: int) -> int:
    while second:
        first, second = second, first - divide(first, second) * second
    return first
