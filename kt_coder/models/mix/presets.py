"""The description for each kind of block at each level. Streams depend on every value here.

Each kind lists its contexts and selectors by worth, and a level takes the first few of each.
The order came from adding whichever helped most on a mix of files of that kind.
"""

import functools
from typing import NamedTuple

from kt_coder.models.mix import features as f
from kt_coder.models.mix.description import Bits, Description, Rates, Selector
from kt_coder.models.mix.plan import Kind


def _last(count: int, feature: int = f.RECENT) -> Bits:
    """The latest `count` bytes of a feature."""
    return Bits(feature, (1 << 8 * count) - 1)


def _recent(mask: int) -> Bits:
    return Bits(f.RECENT, mask)


def _activity(mask: int) -> Bits:
    """Some of the error sizes, and always the place within the sample."""
    return Bits(f.ACTIVITY, mask << 16 | 0xFFFF)


WORD, LAST_WORD, SECOND_LAST_WORD = Bits(f.WORD), Bits(f.LAST_WORD), Bits(f.SECOND_LAST_WORD)
EXPECTED_BYTE, GRADED_BYTE = _last(2, f.MATCH), _last(3, f.MATCH)
COLUMN, PLACE_IN_ELEMENT = _last(2, f.COLUMN), Bits(f.COLUMN, 0xFF << 24)
AFTER_PAIR = Bits(f.FOLLOWERS, 0xFFFFFF << 32)

BY_CLASS = Selector(Bits(f.SHAPE, 0xF), by_branch=True)
BY_CLASSES = Selector(Bits(f.SHAPE, 0xFF))
BY_BYTE = Selector(_last(1), by_branch=True)
BY_SECOND_BYTE, BY_THIRD_BYTE = Selector(_recent(0xFF00)), Selector(_recent(0xFF0000))
BY_KNOWN = Selector(Bits(f.KNOWN_COUNT, 0x1F))
BY_EXPECTED = Selector(_last(1, f.EXPECTED))
BY_COLUMN = Selector(Bits(f.COLUMN, 0x7F))


class _Recipe(NamedTuple):
    contexts: list[tuple[Bits, ...]]
    selectors: list[Selector]
    lightest: list[tuple[Bits, ...]] | None = None  # for level 1, if not the first two
    thrift: int = 1  # divides a level's count of contexts, where more add little
    count_limit: int = 12  # higher where the statistics hold still
    fewer_table_bits: int = 0  # few contexts recur in some kinds, and small tables are faster


_TEXT = _Recipe(
    [
        (_last(4),),
        (_last(2),),
        (WORD, _last(1)),
        (_last(3, f.SHAPE),),
        (_last(8),),
        (_last(1, f.ABOVE), COLUMN),
        (LAST_WORD, _last(2)),
        (_last(3, f.MARKS), _last(1)),
        (_last(3, f.FOLLOWERS), _last(1)),
        (_last(3),),
        (_last(1, f.BRACKETS), WORD),
        (GRADED_BYTE,),
        (_last(5),),
        (WORD, LAST_WORD),
        (Bits(f.ABOVE, 0xFF0000FF), _last(1)),
        (_last(8), _last(4, f.OLDER)),
        (_last(6, f.SHAPE),),
        (_last(3, f.COLUMN),),
        (_last(1),),
        (_last(2, f.BRACKETS), _last(1)),
        (AFTER_PAIR,),
        (Bits(f.TOKEN),),
        (WORD, SECOND_LAST_WORD),
        (_last(6),),
    ],
    [BY_CLASS, BY_EXPECTED, BY_KNOWN, BY_BYTE, BY_CLASSES, BY_COLUMN],
    lightest=[(_last(4),), (_last(1),)],
)
_PROSE = _Recipe(
    [
        (_last(4),),
        (WORD, _last(1)),
        (_last(2),),
        (Bits(f.TOKEN), LAST_WORD),
        (COLUMN, _last(1, f.SHAPE)),
        (_last(6),),
        (_last(2, f.SHAPE), _last(1)),
        (_last(3),),
        (_last(8),),
        (_last(0),),
        (WORD, SECOND_LAST_WORD),
        (WORD,),
        (_last(3, f.SHAPE),),
        (_last(5),),
        (_last(1),),
        (LAST_WORD, _last(2)),
        (_last(2, f.MARKS), WORD),
        (GRADED_BYTE,),
        (_last(3, f.FOLLOWERS), _last(1)),
        (_last(1, f.BRACKETS), WORD),
    ],
    [BY_CLASS, Selector(_last(1, f.KNOWN)), BY_SECOND_BYTE, BY_BYTE, BY_EXPECTED],
    lightest=[(_last(3),), (WORD, _last(1))],
)
_DNA = _Recipe(
    [
        (_last(6),),
        (COLUMN,),
        (_last(2),),
        (_last(8), _last(1, f.OLDER)),
        (_last(4),),
        (_last(8), _last(6, f.OLDER)),
        (_last(8), Bits(f.OLDER)),
        (_last(8), _last(4, f.OLDER)),
    ],
    [BY_EXPECTED, BY_COLUMN],
    count_limit=15,
)
_WIDE_TEXT = _Recipe(
    [
        (_last(8),),
        (_last(4),),
        (_last(8), _last(4, f.OLDER)),
        (_last(2),),
        (_last(8), Bits(f.OLDER)),
        (_last(6),),
        (_last(8), _last(2, f.OLDER)),
        (_last(6, f.SHAPE),),
        (GRADED_BYTE,),
        (_last(3),),
        (Bits(f.SHAPE), _last(2)),
        (_last(1),),
    ],
    [BY_CLASSES, BY_KNOWN, BY_SECOND_BYTE, BY_EXPECTED],
)
_BINARY = _Recipe(
    [
        (_last(2),),
        (_last(3),),
        (GRADED_BYTE,),
        (_last(1),),
        (_last(6),),
        (_last(3, f.SHAPE),),
        (_recent(0xFFFFFF00),),
        (AFTER_PAIR,),
        (_recent(0xF0F0F0),),
        (WORD, _last(1)),
        (_recent(0xFF000000),),
        (EXPECTED_BYTE, _last(2)),
        (_recent(0xFF00FF),),
        (_last(4),),
        (_recent(0xFF00),),
        (Bits(f.OLDER, 0xFF << 48 | 0xFF), _last(1)),
        (_last(2, f.FOLLOWERS), _last(1)),
        (_recent(0xFFFF << 32),),
        (_last(0),),
    ],
    [BY_CLASSES, BY_BYTE, BY_EXPECTED, BY_SECOND_BYTE, BY_KNOWN, BY_THIRD_BYTE],
    lightest=[(_last(3),), (_last(1),)],
)
_X86 = _Recipe(
    [
        (_last(2),),
        (_recent(0xFFFF0000),),
        (_last(4),),
        (_recent(0xC0C0C0C0FF),),
        (_last(0),),
        (_recent(0xFFFF00),),
        (Bits(f.FOLLOWERS, 0xFF << 32), _last(1)),
        (_recent(0xF0F0F0),),
        (_recent(0xFFFFFFFF << 32),),
        (_last(1),),
        (_last(6),),
        (_last(6, f.SHAPE),),
        (_recent(0xFF00FF00),),
        (_recent(0xFF00),),
        (GRADED_BYTE,),
        (_last(2, f.FOLLOWERS), _last(1)),
        (_recent(0xFFFF00FF),),
        (_recent(0xC7F8),),
        (_recent(0xFFFF << 32),),
        (_last(3),),
        (WORD, _last(1)),
    ],
    [BY_BYTE, BY_SECOND_BYTE, BY_THIRD_BYTE, BY_CLASS, BY_EXPECTED, BY_KNOWN],
    fewer_table_bits=2,
)
_RECORDS = _Recipe(
    [
        (Bits(f.ABOVE, 0xFF0000FF), PLACE_IN_ELEMENT),
        (COLUMN,),
        (_last(1), PLACE_IN_ELEMENT),
        (Bits(f.ABOVE, 0x0107E0FF), _recent(0x1F)),  # the nearest pixels of a one-bit image
        (Bits(f.GRID, 0xFF00), PLACE_IN_ELEMENT),
        (_last(3), PLACE_IN_ELEMENT),
        (EXPECTED_BYTE, _last(1)),
        (Bits(f.GRID, 0xFF0000), PLACE_IN_ELEMENT),
        (_last(6), PLACE_IN_ELEMENT),
        (COLUMN, _last(1)),
        (_last(2), PLACE_IN_ELEMENT),
        (_last(2, f.ABOVE), PLACE_IN_ELEMENT),
        (_last(1, f.GRID), _last(1)),
        (Bits(f.GRID, 0xFF000000), PLACE_IN_ELEMENT),
        (Bits(f.ABOVE), _last(2)),
        (COLUMN, _last(1, f.ABOVE)),
    ],
    [
        Selector(Bits(f.COLUMN, 0xF << 24), by_branch=True),
        BY_SECOND_BYTE,
        BY_EXPECTED,
        BY_BYTE,
        Selector(_last(1, f.ABOVE)),
    ],
    fewer_table_bits=4,
)
_SAMPLES = _Recipe(
    [
        (_activity(0xFF),),
        (_activity(0xFC_FC),),
        (_activity(0xF8), Bits(f.ABOVE, 0x0101)),  # the sign of the error above
        (_activity(0xF8), _recent(0x01010101)),
        (_activity(0xF8_F8_F8_F8),),
        (_activity(0), _last(6)),
        (_activity(0xFC), Bits(f.COLUMN, 0xFFF0)),
        (_activity(0xFC_00_00_00_FC),),
    ],
    [Selector(Bits(f.ACTIVITY, 0x100), by_branch=True)],
    count_limit=15,
    fewer_table_bits=4,
    thrift=3,
)
_RECIPES = {
    Kind.TEXT: _TEXT,
    Kind.PROSE: _PROSE,
    Kind.DNA: _DNA,
    Kind.BINARY: _BINARY,
    Kind.X86: _X86,
    Kind.X86_64: _X86,
    Kind.RECORDS: _RECORDS,
    Kind.SAMPLES: _SAMPLES,
    Kind.WIDE_TEXT: _WIDE_TEXT,
}
_FEW_COMMON_BYTES = {
    Kind.PROSE,
    Kind.DNA,
    Kind.SAMPLES,
    Kind.WIDE_TEXT,
}  # a fitted code costs these nothing


class _Level(NamedTuple):
    contexts: int
    selectors: int
    match_orders: tuple[int, ...]
    table_bits: int
    bytes_per_lookup: int  # fresh memory is slow beside the fast levels
    match_bits: int
    gate_odds: int


_LEVELS = {
    1: _Level(2, 0, (8,), 22, 1, 21, 3),
    2: _Level(3, 0, (8,), 23, 1, 22, 8),
    3: _Level(3, 1, (8,), 24, 1, 23, 20),
    4: _Level(4, 1, (24, 6), 25, 1, 24, 30),
    5: _Level(6, 1, (24, 6), 27, 1, 24, 50),
    6: _Level(9, 2, (24, 6), 27, 4, 25, 100),
    7: _Level(12, 3, (24, 6), 28, 4, 25, 200),
    8: _Level(16, 4, (32, 12, 5), 28, 4, 26, 500),
    9: _Level(24, 6, (32, 12, 5), 29, 4, 27, 2000),
}


def block_size(level: int) -> int:
    return (16 if level < 3 else 32) << 20


@functools.cache
def describe(kind: Kind, level: int) -> Description:
    recipe, limits = _RECIPES[kind], _LEVELS[level]
    contexts = recipe.lightest if level == 1 and recipe.lightest else recipe.contexts
    return Description(
        contexts=tuple(contexts[: -(-limits.contexts // recipe.thrift)]),
        selectors=tuple(recipe.selectors[: limits.selectors]),
        match_orders=limits.match_orders,
        table_bits=max(limits.table_bits - recipe.fewer_table_bits, _LEVELS[1].table_bits),
        bytes_per_lookup=limits.bytes_per_lookup,
        match_bits=limits.match_bits,
        gate_odds=limits.gate_odds,
        rates=Rates(count_limit=recipe.count_limit),
        fits_byte_code=level < 7 or kind in _FEW_COMMON_BYTES,
    )
