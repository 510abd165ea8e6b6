"""Decide among the ways to read a part that has a grid: as it looks, as records or as samples."""

from collections.abc import Iterator

from kt_coder.models.mix.description import MIN_ROW_ELEMENTS, Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.planning.budget import LEAST_TRIAL, Budget, trial_size
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.grids import sample_origin
from kt_coder.planning.parts import Part
from kt_coder.planning.tuning import starting_choice

_RGB = 3
_MINOR, _MAIN = 0.15, 0.5  # shares of the block. A main part is tried even past the budget
# The share by which a short trial wrongs these, since they are slow to learn.
_SAMPLES_LAG, _ROWS_LAG = 0.1, 0.04
# The transform hides repeats. It takes this many fresh samples' bytes to make up for:
_PER_ECHOED_BYTE, _PER_COPY = 20, 30


def ranked_readings(part: Part, budget: Budget, has_sample_sibling: bool) -> list[Choice]:
    """By a short trial. Where there is no time for one, records are the safest."""
    choices = [starting_choice(part, kind, grid, budget.level) for kind, grid in _readings(part)]
    weight = part.size / len(part.block)
    if weight < _MINOR and part.grid.row and len(choices) == 2:
        return choices  # rows seldom lose, and the main part has better use for the time
    size = budget.take(LEAST_TRIAL, trial_size(part.fresh), len(choices), portion=0.4 * weight)
    if not size and weight < _MAIN and not has_sample_sibling:
        return choices
    return _ranked(choices, part, size or LEAST_TRIAL, lag=1.0)


def confirmed(ranked: list[Choice], part: Part, budget: Budget) -> Choice:
    """To be wrong about samples costs most, so they get a longer trial. They need no estimate."""
    if ranked[0].kind is not Kind.SAMPLES:
        return ranked[0]
    rivals = [each for each in ranked if each.kind is Kind.SAMPLES]
    rivals.append(next(each for each in ranked if each.kind is not Kind.SAMPLES))
    weight, wanted = part.size / len(part.block), 3 * trial_size(part.fresh)
    size = budget.take(2 * LEAST_TRIAL, wanted, len(rivals), portion=0.4 * weight)
    if not size and weight < _MAIN:
        return ranked[0]
    return _ranked(rivals, part, size or 4 * LEAST_TRIAL, lag=0.3)[0]


def _readings(part: Part) -> Iterator[tuple[Kind, Grid]]:
    """The safest first."""
    element, row, _ = part.grid
    yield Kind.RECORDS, Grid(element, row or MIN_ROW_ELEMENTS * element)
    yield part.kind, Grid()
    if element == 1 and row % _RGB == 0 and row >= 20 * _RGB:
        yield Kind.RECORDS, Grid(_RGB, row)  # in dull colours, the channels look alike
    grids = [Grid(element, each) for each in sorted({0, row})]
    hidden = _PER_ECHOED_BYTE * part.echoed + _PER_COPY * part.long_repeats
    if grids[0].suits_samples() and hidden <= part.fresh:
        origin = sample_origin(part)
        yield from ((Kind.SAMPLES, g._replace(origin=origin)) for g in grids if g.suits_samples())


def _ranked(choices: list[Choice], part: Part, size: int, lag: float) -> list[Choice]:
    excerpt = Excerpt(part, size, part.grid)
    lags = {Kind.SAMPLES: _SAMPLES_LAG, Kind.RECORDS: _ROWS_LAG if part.grid.row else 0}

    def bits_once_learnt(choice: Choice) -> float:
        bits = excerpt.trial_bits(choice)
        return bits - lag * lags.get(choice.kind, 0) * min(bits, 8 * len(excerpt.data) - bits)

    return sorted(choices, key=bits_once_learnt)
