"""Choose each part's recipe. The budget goes first to kinds, and then to finer choices."""

from collections.abc import Callable

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.planning import contexts
from kt_coder.planning.budget import Budget
from kt_coder.planning.byte_codes import depths_for
from kt_coder.planning.choice import Choice
from kt_coder.planning.excerpts import Excerpt
from kt_coder.planning.high_levels import for_high_levels
from kt_coder.planning.parts import Part
from kt_coder.planning.readings import best_reading
from kt_coder.planning.refining import refined
from kt_coder.planning.sorting import sorted_recipe
from kt_coder.planning.tuning import TEXTS, choice_for_keys, recalls_noise, starting_choice
from kt_coder.segments.plan import Recipe

_LEAST_ESTIMATE, _SHORT_ESTIMATE = 8192, 16384
_GLANCE = 4096  # bytes, from which transforms suggest themselves
_LEAST_TO_ESTIMATE = 16 << 10
_LEAST_FRESH_SHARE = 0.4  # below it, an excerpt lacks the matches that the whole relies on
_LEAST_TO_FIT_BYTES = 128 << 10
_FEW_COMMON_BYTES = Kind.PROSE, Kind.DNA, Kind.WIDE_TEXT


def choose_recipes(
    parts: list[Part], size: int, level: int, pause: Callable[[], object]
) -> list[Recipe]:
    """`parts` come largest first."""
    budget = Budget(level, size, sum(part.work for part in parts), pause)
    choices = [_with_transforms(_by_kind(part, budget), part) for part in parts]
    return [
        sorted_recipe(choice, part, level) or _fitted(choice, part, budget).recipe()
        for choice, part in zip(choices, parts, strict=True)
    ]


def _by_kind(part: Part, budget: Budget) -> Choice:
    if part.keys:
        return choice_for_keys(part.keys, budget.level)
    if part.grid != Grid():
        return best_reading(part, budget)
    return starting_choice(part, part.kind, part.grid, budget.level)


def _with_transforms(choice: Choice, part: Part) -> Choice:
    """There is no trial: a program's addresses pay over the whole, which no excerpt shows."""
    usual = choice.recipe().steps
    more = [step for step in choice.suggested(part.excerpt(_GLANCE, 256, 4)) if step not in usual]
    return choice._replace(extra_steps=(*choice.extra_steps, *more))


def _fitted(choice: Choice, part: Part, budget: Budget) -> Choice:
    choice = for_high_levels(choice, part, budget.level)
    grid, effort = choice.description.grid, budget.effort
    if _pays_to_fit_bytes(choice.kind, part, budget.level):
        excerpt = Excerpt(part, 16384, grid._replace(row=0))
        choice = choice.but(depths=depths_for(excerpt.rewritten(choice)))
    if part.fresh < _LEAST_TO_ESTIMATE or part.keys:
        return choice
    fitted = choice
    if choice.kind in contexts.POOLS and part.fresh > _LEAST_FRESH_SHARE * part.active:
        wanted = max(part.fresh * effort.estimate_share, _SHORT_ESTIMATE)
        if size := budget.take(_LEAST_ESTIMATE, wanted, effort.estimate_cost):
            excerpt = Excerpt(part, size, grid, 2048 if choice.kind in TEXTS else 1024)
            rewritten, adapted = excerpt.rewritten(choice), excerpt.adapted(choice)
            found = contexts.fitted_contexts(rewritten, adapted, part.has_many_repeats)
            fitted = choice.but(contexts=found)
    return refined(choice, fitted, part, budget) if effort.refines else fitted


def _pays_to_fit_bytes(kind: Kind, part: Part, level: int) -> bool:
    """A fitted byte code takes fewer steps, but may part related values."""
    if part.size < _LEAST_TO_FIT_BYTES or kind is Kind.NOISE:
        return False
    return kind in _FEW_COMMON_BYTES or (level < 7 and not (level > 3 and recalls_noise(part)))
