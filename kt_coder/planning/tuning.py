"""Where a part's description starts: a preset, and what has been found to do better than it."""

from kt_coder.models.mix.description import Grid, Plain
from kt_coder.models.mix.presets import Kind, last, preset
from kt_coder.planning import traits as t
from kt_coder.planning.choice import Choice
from kt_coder.planning.parts import Part
from kt_coder.transforms.registry import Step

_SHORT_TEXT = 4 << 10
_LEAST_TO_TUNE = 8 << 10  # a change takes a few bytes to state
TEXTS = Kind.TEXT, Kind.PROSE, Kind.DNA, Kind.WIDE_TEXT
_SHORTER_MATCHES = {(8,): (6,), (24, 6): (12, 4), (32, 12, 5): (24, 8, 4)}
_GATE_BY_NIBBLES, _LEAST_FOR_GATE_KEY = 0x1E1F0, 256 << 10


def starting_choice(part: Part, kind: Kind, grid: Grid, level: int) -> Choice:
    if kind in (Kind.TEXT, Kind.PROSE) and part.size <= _SHORT_TEXT:
        kind = Kind.SHORT_TEXT
    choice = Choice(kind, preset(kind, level)._replace(grid=grid))
    orders = choice.description.match_orders
    if part.size < _LEAST_TO_TUNE or kind is Kind.SAMPLES:
        return choice
    if kind in TEXTS:
        # Long orders serve to tell long repeats apart.
        has_few_repeats = kind is Kind.TEXT and 10 * part.repeated < part.active
        return choice.but(match_orders=(12, 5)) if has_few_repeats and orders == (24, 6) else choice
    if level > 3:  # among 256 values, a wary gate would seldom meet a pair of bytes often enough
        choice = choice.but(gate_mask=_GATE_BY_NIBBLES if part.fresh >= _LEAST_FOR_GATE_KEY else 0)
    if 2 * part.repeated < part.active:
        choice = choice.but(match_orders=_SHORTER_MATCHES[orders])
    if recalls_noise(part):
        choice = choice.but(tables=preset(Kind.BINARY, level).tables, plain=Plain.NEVER)
    return choice


def choice_for_keys(step: Step, level: int) -> Choice:
    """The numbers of recurring keys need little more than order 0."""
    usual = preset(Kind.NOISE, min(level, 2))
    contexts = tuple((last(order),) for order in (0, 2, 1))[: len(usual.contexts)]
    return Choice(Kind.NOISE, usual._replace(contexts=contexts), (step,))


def recalls_noise(part: Part) -> bool:
    """Whether most gain lies in remembering short random strings, such as a mesh's floats."""
    return 50 * part.echoed > part.fresh and part.share(t.HIGH) > 0.25
