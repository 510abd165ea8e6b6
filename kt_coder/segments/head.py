"""The head of a payload: its plan, and where each strand's code ends. Reading checks all of it."""

from typing import NamedTuple

from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.numbers.model import Numbers
from kt_coder.models.sorting.model import Sorted
from kt_coder.models.stored import Stored
from kt_coder.segments.fields import Fields, padded
from kt_coder.segments.mixer_fields import code_description
from kt_coder.segments.number_fields import BLANK_NUMBERS, code_numbers
from kt_coder.segments.plan import COPY, MAX_RECIPES, MAX_SEGMENTS, MAX_STEPS, Plan, Recipe, Segment
from kt_coder.segments.sorting_fields import BLANK_SORTED, code_sorted
from kt_coder.transforms import registry as transforms
from kt_coder.transforms.base import longest_rewriting
from kt_coder.transforms.registry import Step

_KIND_BITS = 5
_SORTED, _NUMBERS, _STORED = 29, 30, 31  # in place of a kind
_BLANK_RECIPE, _BLANK_SEGMENT = Recipe(None, (), Stored()), Segment(0, COPY)


class Head(NamedTuple):
    plan: Plan
    code_sizes: list[int]  # of every strand but the last, which takes the rest


BLANK_HEAD = Head(Plan([], []), [])


def code_head(fields: Fields, given: Head, size: int, level: int) -> Head:
    """`size` is the block's, and `level` picks the presets."""
    recipe_count, segment_count = len(given.plan.recipes), len(given.plan.segments)
    if fields.flag(segment_count > 1 or recipe_count > 1):
        recipe_count = fields.within(recipe_count, range(1, MAX_RECIPES + 1), "recipes")
        segment_count = fields.number(segment_count)
        if not recipe_count <= segment_count <= min(size, MAX_SEGMENTS):
            raise CorruptError(f"its {size} bytes cannot be in {segment_count} segments")
    else:
        recipe_count = segment_count = 1
    recipes = [
        _code_recipe(fields, recipe, level)
        for recipe in padded(given.plan.recipes, recipe_count, _BLANK_RECIPE)
    ]
    segments, offset = [], 0
    for index, segment in enumerate(padded(given.plan.segments, segment_count, _BLANK_SEGMENT), 1):
        length = size - offset
        if (
            index < segment_count
            and not 0 < (length := fields.number(segment.size)) < size - offset
        ):
            raise CorruptError(f"segment {index} is empty, or passes the end of the block")
        segments.append(_code_segment(fields, segment._replace(size=length), offset, recipes))
        offset += length
    code_sizes = [fields.number(each) for each in padded(given.code_sizes, recipe_count - 1, 0)]
    return Head(Plan(recipes, segments), code_sizes)


def _code_segment(fields: Fields, given: Segment, offset: int, recipes: list[Recipe]) -> Segment:
    index = fields.within(given.recipe, range(COPY if offset else 0, len(recipes)), "a recipe")
    if index == COPY:
        distance = fields.within(given.distance, range(1, offset + 1), "a copy's distance")
        return Segment(given.size, COPY, distance)
    steps, stages, size = recipes[index].steps, [], given.size
    for step, stage in zip(steps, padded(given.stages, len(steps), 0), strict=True):
        if not step.transform.keeps_length:
            before, size = size, fields.number(stage)
            if size > longest_rewriting(before):
                raise CorruptError(f"{step.name} cannot make {size} bytes of {before}")
        stages.append(size)
    return Segment(given.size, index, stages=tuple(stages))


def _code_recipe(fields: Fields, given: Recipe, level: int) -> Recipe:
    numbers = given.model if isinstance(given.model, Numbers) else None
    sorter = given.model if isinstance(given.model, Sorted) else None
    other = _NUMBERS if numbers else _SORTED if sorter else _STORED
    number = fields.bits(other if given.kind is None else given.kind, _KIND_BITS)
    steps: list[Step] = []
    while len(steps) < MAX_STEPS and fields.flag(len(steps) < len(given.steps)):
        steps.append(_code_step(fields, given.steps[len(steps)] if given.steps else None))
    if number == _NUMBERS:
        return Recipe(None, tuple(steps), code_numbers(fields, numbers or BLANK_NUMBERS))
    if number == _SORTED:
        return Recipe(None, tuple(steps), code_sorted(fields, sorter or BLANK_SORTED))
    if number == _STORED:
        return Recipe(None, tuple(steps), Stored())
    if number >= len(Kind) or number == Kind.SAMPLES:  # format 1's alone
        raise UnsupportedError(f"unsupported mixer preset {number}")
    usual = preset(Kind(number), level)
    description = given.model.description if isinstance(given.model, Described) else usual
    return Recipe(
        Kind(number), tuple(steps), Described(code_description(fields, description, usual))
    )


def _code_step(fields: Fields, given: Step | None) -> Step:
    name = transforms.name_of(fields.bits(transforms.number_of(given.name) if given else 0, 6))
    options = transforms.transform_class(name).options
    values = zip(
        padded(given.values if given else (), len(options), 0), options.items(), strict=True
    )
    return Step(
        name, tuple(fields.within(v, allowed, f"{name}'s {o}") for v, (o, allowed) in values)
    )
