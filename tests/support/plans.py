"""Payloads of `mix` under plans that the tests state, so that the planner is free to change."""

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models.mix import features
from kt_coder.models.mix.byte_code import PLAIN_DEPTHS
from kt_coder.models.mix.described import OTHER_TABLES, Described
from kt_coder.models.mix.description import (
    PRESET_FEATURES,
    Bits,
    Grid,
    Rates,
    Selector,
    Tables,
)
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.sorting.model import LEAST_REPEATS, Sorted, Sorting
from kt_coder.models.stored import Stored
from kt_coder.planning.byte_codes import fitted_depths
from kt_coder.segments import format_1
from kt_coder.segments.payload import write_payload
from kt_coder.segments.plan import COPY, Plan, Recipe, Segment
from kt_coder.transforms.registry import TRANSFORMS, Step, transform_class
from support.numbers import random_numbers

_TABLES = range(8, 21), range(1, 33), range(8, 31), range(1, 9)


def recipe(kind=Kind.TEXT, *steps, level=5, **parts):
    return Recipe(kind, steps, Described(preset(kind, level)._replace(**parts)))


def payload_of(data, plan, level=5):
    return write_payload(Mix(level), data, plan, level, False, None).payload


def whole(data, one_recipe):
    return Plan([one_recipe], [Segment(len(data), 0)])


def format_1_payload(data, level, kind, grid, fit=lambda rewritten: PLAIN_DEPTHS):
    """As release 1 wrote it. `fit` gives the byte code for the transformed data."""
    rewritten = memoryview(bytearray(data))
    format_1.Head(kind, grid, PLAIN_DEPTHS).filter(rewritten, undo=False)
    depths, channel = fit(rewritten), Channel(ENCODE)
    fields = [(kind, 64)]
    if kind in (Kind.RECORDS, Kind.SAMPLES):
        fields += [(grid.element - 1, 16), (grid.row, 1 << 14)]
    fields += [(grid.origin, 2)] * (kind == Kind.SAMPLES) + [(depths != PLAIN_DEPTHS, 2)]
    fields += [(depth - 1, 3) for depth in depths if depths != PLAIN_DEPTHS]
    for value, choices in fields:
        channel.code_uniform(value, choices)
    format_1.Head(kind, grid, depths).model(level)._code(channel, rewritten, len(data))
    return channel.finish()


def _any_of(rng, allowed):
    """Limits and small values are the likeliest to go wrong."""
    return rng.choice([allowed[0], allowed[-1], rng.choice(allowed[:12]), rng.choice(allowed)])


def random_step(rng):
    name = rng.choice(list(TRANSFORMS))
    values = [_any_of(rng, allowed) for allowed in transform_class(name).options.values()]
    return Step(name, tuple(values))


def random_parts(rng, most_contexts=32):
    """New values for some parts of a description, from all that a payload may state."""
    grid = Grid(_any_of(rng, range(1, 17)), _any_of(rng, range(1 << 16)))
    if rng.random() < 0.4:
        element = rng.choice([2, 4, 6, 8])
        grid = grid._replace(element=element, row=element * rng.choice([0, 5, 6, 40]))
    barred = {*features.OF_STEPS, features.ACTIVITY}
    count = rng.choice([PRESET_FEATURES, features.FEATURE_COUNT])
    usable = [feature for feature in range(count) if feature not in barred]

    def bits():
        mask = bytes(rng.choice([0, 0, 255, rng.randrange(256)]) for _ in range(8))
        return Bits(rng.choice(usable), int.from_bytes(mask))

    def selector():
        feature = rng.choice([*usable, *features.OF_STEPS])
        mask = (1 << rng.choice([*range(1, 9), 10])) - 1 << _any_of(rng, range(52))
        return Selector(Bits(feature, mask), mask.bit_count() < 6 and rng.random() < 0.5)

    def some(make, counts):
        return tuple(make() for _ in range(_any_of(rng, counts)))

    parts = {
        "contexts": some(lambda: some(bits, range(1, 3)), range(1, most_contexts + 1)),
        "selectors": some(selector, range(9)),
        "match_orders": some(lambda: _any_of(rng, range(3, 65)), range(1, 5)),
        "tables": Tables(*(_any_of(rng, allowed) for allowed in _TABLES)),
        "gate_odds": _any_of(rng, range(2, 4098)),
        "gate_mask": _any_of(rng, range(1 << 17)),
        "rates": Rates(*(_any_of(rng, range(1 << 15)) for _ in range(4)), rng.randrange(16)),
        "depths": fitted_depths([2 ** rng.randrange(12) for _ in range(256)]),
        "is_fine": True,
    }
    return {"grid": grid} | {name: part for name, part in parts.items() if rng.random() < 0.6}


def random_sorted(rng):
    depths = fitted_depths([2 ** rng.randrange(12) for _ in range(256)])
    least = _any_of(rng, LEAST_REPEATS)
    return Sorted(Sorting(rng.random() < 0.5, least, least and _any_of(rng, range(256)), depths))


def random_plan(rng, pieces, level=5, most_contexts=32):
    """A block made of `pieces` and of copies, and any plan that fits it."""
    recipes = []
    for _ in range(rng.randint(1, min(3, len(pieces)))):
        steps = [random_step(rng) for _ in range(rng.choice([0, 0, 1, 1, 2, 4]))]
        kind = rng.choice([each for each in Kind if each is not Kind.SAMPLES])
        mixed = recipe(kind, *steps, level=level, **random_parts(rng, most_contexts))
        if mixed.model.memory(0) > OTHER_TABLES:  # more weights than a level has room for
            mixed = recipe(kind, *steps, level=level)
        others = random_numbers(rng), random_sorted(rng), Stored()
        others = (Recipe(None, tuple(steps), each) for each in others)
        recipes += rng.choices([mixed, *others], [6, 3, 2, 1])
    data, segments = bytearray(), []
    for piece in pieces:
        data += piece
        segments.append(Segment(len(piece), rng.randrange(len(recipes))))
        if rng.random() < 0.4:
            segments.append(copy := Segment(rng.randint(1, 70), COPY, rng.randint(1, len(data))))
            for _ in range(copy.size):
                data.append(data[-copy.distance])
    return bytes(data), Plan(recipes, segments)
