"""Where a part's description starts: a preset, and what has been found to do better than it."""

from kt_coder.models.mix.description import Grid, Rates
from kt_coder.models.mix.presets import (
    BY_CLASSES,
    PLACE_IN_ELEMENT,
    Kind,
    last,
    preset,
)
from kt_coder.planning import traits as t
from kt_coder.planning.choice import Choice
from kt_coder.planning.parts import Part
from kt_coder.transforms.registry import Step

_SHORT_TEXT = 4 << 10
_LEAST_TO_TUNE = 8 << 10  # a change takes a few bytes to state
TEXTS = Kind.TEXT, Kind.PROSE, Kind.DNA, Kind.WIDE_TEXT
_SHORTER_MATCHES = {(8,): (6,), (24, 6): (12, 4), (32, 12, 5): (24, 8, 4)}
_ONE_MATCH: dict[tuple[int, ...], int] = {(24, 6): 12, (12, 4): 6, (8, 3): 4}
_LAST_FAST_LEVEL, _LONG_BLOCK = 5, 512 << 10
_BOLD_GATE = 4
_GATE_BY_NIBBLES = 0x1E1F0
_SHORT_ROW = 256
_LONG = 256 << 10  # enough to fill the wider tables


def starting_choice(part: Part, kind: Kind, grid: Grid, level: int) -> Choice:
    choice = _tuned(part, kind, grid, level)
    if level > _LAST_FAST_LEVEL or len(part.block) < _LONG_BLOCK:
        return choice
    # A second match model takes a fifth of the time, and a first bank of weights far less.
    orders, selectors = choice.description.match_orders, choice.description.selectors
    if level == 2:
        choice, selectors = choice.but(gate_odds=_BOLD_GATE), preset(kind, 3).selectors
    needs_both = kind is Kind.BINARY and level == _LAST_FAST_LEVEL  # one can lose a tenth there
    if len(orders) > 1 and not needs_both:
        orders = (12 if kind in (Kind.TEXT, Kind.WIDE_TEXT, Kind.DNA) else _ONE_MATCH[orders],)
    return choice.but(match_orders=orders, selectors=selectors)


def _tuned(part: Part, kind: Kind, grid: Grid, level: int) -> Choice:
    if kind in (Kind.TEXT, Kind.PROSE) and part.size <= _SHORT_TEXT:
        kind = Kind.SHORT_TEXT
    choice = Choice(kind, preset(kind, level)._replace(grid=grid))
    orders = choice.description.match_orders
    if part.size < _LEAST_TO_TUNE:
        return choice
    if kind in TEXTS:
        return _tuned_for_text(choice, part) if kind is Kind.TEXT else choice
    if level > 3:  # among 256 values, a wary gate would seldom meet a pair of bytes often enough
        choice = choice.but(gate_mask=_GATE_BY_NIBBLES if part.fresh >= _LONG else 0)
    if 2 * part.repeated < part.active:
        is_wide = grid.element >= 8 and len(orders) == 2  # then single values recur
        choice = choice.but(match_orders=(8, 3) if is_wide else _SHORTER_MATCHES[orders])
    if kind is Kind.RECORDS and grid.element == 8 and grid.row < _SHORT_ROW and level > 3:
        # Its first two bytes tell a value that has come before.
        usual = choice.description.contexts
        contexts = tuple(dict.fromkeys(((last(2), PLACE_IN_ELEMENT), *usual)))[: len(usual)]
        choice = choice.but(contexts=contexts, tables=preset(Kind.BINARY, level).tables)
    if recalls_noise(part):
        choice = choice.but(tables=preset(Kind.BINARY, level).tables)
    return choice


def _tuned_for_text(choice: Choice, part: Part) -> Choice:
    usual = choice.description
    # Long orders serve to tell long repeats apart.
    if usual.match_orders == (24, 6) and not part.has_many_repeats:
        choice = choice.but(match_orders=(12, 5))
    if part.fresh >= _LONG and len(usual.selectors) == 1:
        choice = choice.but(selectors=(BY_CLASSES,), rates=Rates(count_limit=10))
        if 10 * part.active < 9 * part.size:  # padded, as small files are in a tar
            choice = choice.but(gate_mask=_GATE_BY_NIBBLES)
    return choice


def choice_for_keys(step: Step, level: int) -> Choice:
    """The numbers of recurring keys need little more than order 0."""
    usual = preset(Kind.NOISE, min(level, 2))
    contexts = tuple((last(order),) for order in (0, 2, 1))[: len(usual.contexts)]
    return Choice(Kind.NOISE, usual._replace(contexts=contexts), (step,))


def recalls_noise(part: Part) -> bool:
    """Whether most gain lies in remembering short random strings, such as a mesh's floats."""
    return 50 * part.echoed > part.fresh and part.share(t.HIGH) > 0.25
