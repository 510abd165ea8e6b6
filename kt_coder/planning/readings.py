"""Decide among the ways to read a part that has a grid: as it looks, or as records."""

from collections.abc import Iterator

from kt_coder.models.mix.description import MIN_ROW_ELEMENTS, Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.planning.budget import LEAST_TRIAL, Budget, trial_size
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.parts import Part
from kt_coder.planning.tuning import starting_choice

_RGB = 3
_MINOR, _MAIN = 0.15, 0.5  # shares of the block. A main part is tried even past the budget
# The share by which a short trial wrongs records: rows are slow to learn, and bare elements quick.
_ROWS_LAG, _ELEMENTS_LAG = 0.04, -0.02


def best_reading(part: Part, budget: Budget) -> Choice:
    """By a short trial. Where there is no time for one, records are the safest."""
    choices = [starting_choice(part, kind, grid, budget.level) for kind, grid in _readings(part)]
    weight = part.size / len(part.block)
    if weight < _MINOR and part.grid.row and len(choices) == 2:
        return choices[0]  # rows seldom lose, and the main part has better use for the time
    size = budget.take(LEAST_TRIAL, trial_size(part.fresh), len(choices), portion=0.4 * weight)
    if not size and weight < _MAIN:
        return choices[0]
    excerpt = Excerpt(part, size or LEAST_TRIAL, part.grid)

    def bits_once_learnt(choice: Choice) -> float:
        bits = excerpt.trial_bits(choice)
        lag = (_ROWS_LAG if part.grid.row else _ELEMENTS_LAG) * (choice.kind is Kind.RECORDS)
        return bits - lag * min(bits, 8 * len(excerpt.data) - bits)

    return min(choices, key=bits_once_learnt)


def _readings(part: Part) -> Iterator[tuple[Kind, Grid]]:
    """The safest first."""
    element, row, _ = part.grid
    yield Kind.RECORDS, Grid(element, row or MIN_ROW_ELEMENTS * element)
    yield part.kind, Grid()
    if element == 1 and row % _RGB == 0 and row >= 20 * _RGB:
        yield Kind.RECORDS, Grid(_RGB, row)  # in dull colours, the channels look alike
