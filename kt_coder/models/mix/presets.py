"""The descriptions that a payload can name by a kind and a level. This table is frozen.

Format 1 has only these. Format 2 states how its descriptions differ from one of them. Each kind
lists its contexts and selectors by worth, and a level takes the first few of each.
"""

import functools
from enum import IntEnum
from typing import NamedTuple

from kt_coder.models.mix import features as f
from kt_coder.models.mix.description import Bits, Context, Description, Rates, Selector, Tables


class Kind(IntEnum):
    """What data was taken for. Payloads store the numbers."""

    TEXT = 0
    PROSE = 1
    DNA = 2
    BINARY = 3
    X86 = 4
    X86_64 = 5
    RECORDS = 6
    SAMPLES = 7
    WIDE_TEXT = 8  # two or four bytes to a character; the last kind of format 1
    NOISE = 9
    SHORT_TEXT = 10

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


def last(count: int, feature: int = f.RECENT) -> Bits:
    """The latest `count` bytes of a feature."""
    return Bits(feature, (1 << 8 * count) - 1)


def recent(mask: int) -> Bits:
    return Bits(f.RECENT, mask)


def _activity(mask: int) -> Bits:
    """Some of the error sizes, and always the place within the sample."""
    return Bits(f.ACTIVITY, mask << 16 | 0xFFFF)


WORD, LAST_WORD, SECOND_LAST_WORD = Bits(f.WORD), Bits(f.LAST_WORD), Bits(f.SECOND_LAST_WORD)
EXPECTED_BYTE, GRADED_BYTE = last(2, f.MATCH), last(3, f.MATCH)
COLUMN, PLACE_IN_ELEMENT = last(2, f.COLUMN), Bits(f.COLUMN, 0xFF << 24)
AFTER_PAIR = Bits(f.FOLLOWERS, 0xFFFFFF << 32)

BY_CLASS = Selector(Bits(f.SHAPE, 0xF), by_branch=True)
BY_CLASSES = Selector(Bits(f.SHAPE, 0xFF))
BY_BYTE = Selector(last(1), by_branch=True)
BY_SECOND_BYTE, BY_THIRD_BYTE = Selector(recent(0xFF00)), Selector(recent(0xFF0000))
BY_KNOWN = Selector(Bits(f.KNOWN_COUNT, 0x1F))
BY_EXPECTED = Selector(last(1, f.EXPECTED))
BY_COLUMN = Selector(Bits(f.COLUMN, 0x7F))

_STEADY = Rates(count_limit=15)  # where the statistics hold still


class _Ranking(NamedTuple):
    contexts: list[Context]
    selectors: list[Selector]
    lightest: list[Context] | None = None  # for level 1, if not the first two
    thrift: int = 1  # divides a level's count of contexts, where more add little
    rates: Rates = Rates()
    fewer_table_bits: int = 0  # few contexts recur in some kinds, and small tables are faster


_TEXT = _Ranking(
    [
        (last(4),),
        (last(2),),
        (WORD, last(1)),
        (last(3, f.SHAPE),),
        (last(8),),
        (last(1, f.ABOVE), COLUMN),
        (LAST_WORD, last(2)),
        (last(3, f.MARKS), last(1)),
        (last(3, f.FOLLOWERS), last(1)),
        (last(3),),
        (last(1, f.BRACKETS), WORD),
        (GRADED_BYTE,),
        (last(5),),
        (WORD, LAST_WORD),
        (Bits(f.ABOVE, 0xFF0000FF), last(1)),
        (last(8), last(4, f.OLDER)),
        (last(6, f.SHAPE),),
        (last(3, f.COLUMN),),
        (last(1),),
        (last(2, f.BRACKETS), last(1)),
        (AFTER_PAIR,),
        (Bits(f.TOKEN),),
        (WORD, SECOND_LAST_WORD),
        (last(6),),
    ],
    [BY_CLASS, BY_EXPECTED, BY_KNOWN, BY_BYTE, BY_CLASSES, BY_COLUMN],
    lightest=[(last(4),), (last(1),)],
)
_PROSE = _Ranking(
    [
        (last(4),),
        (WORD, last(1)),
        (last(2),),
        (Bits(f.TOKEN), LAST_WORD),
        (COLUMN, last(1, f.SHAPE)),
        (last(6),),
        (last(2, f.SHAPE), last(1)),
        (last(3),),
        (last(8),),
        (last(0),),
        (WORD, SECOND_LAST_WORD),
        (WORD,),
        (last(3, f.SHAPE),),
        (last(5),),
        (last(1),),
        (LAST_WORD, last(2)),
        (last(2, f.MARKS), WORD),
        (GRADED_BYTE,),
        (last(3, f.FOLLOWERS), last(1)),
        (last(1, f.BRACKETS), WORD),
    ],
    [BY_CLASS, Selector(last(1, f.KNOWN)), BY_SECOND_BYTE, BY_BYTE, BY_EXPECTED],
    lightest=[(last(3),), (WORD, last(1))],
)
_DNA = _Ranking(
    [
        (last(6),),
        (COLUMN,),
        (last(2),),
        (last(8), last(1, f.OLDER)),
        (last(4),),
        (last(8), last(6, f.OLDER)),
        (last(8), Bits(f.OLDER)),
        (last(8), last(4, f.OLDER)),
    ],
    [BY_EXPECTED, BY_COLUMN],
    rates=_STEADY,
)
_WIDE_TEXT = _Ranking(
    [
        (last(8),),
        (last(4),),
        (last(8), last(4, f.OLDER)),
        (last(2),),
        (last(8), Bits(f.OLDER)),
        (last(6),),
        (last(8), last(2, f.OLDER)),
        (last(6, f.SHAPE),),
        (GRADED_BYTE,),
        (last(3),),
        (Bits(f.SHAPE), last(2)),
        (last(1),),
    ],
    [BY_CLASSES, BY_KNOWN, BY_SECOND_BYTE, BY_EXPECTED],
)
_BINARY = _Ranking(
    [
        (last(2),),
        (last(3),),
        (GRADED_BYTE,),
        (last(1),),
        (last(6),),
        (last(3, f.SHAPE),),
        (recent(0xFFFFFF00),),
        (AFTER_PAIR,),
        (recent(0xF0F0F0),),
        (WORD, last(1)),
        (recent(0xFF000000),),
        (EXPECTED_BYTE, last(2)),
        (recent(0xFF00FF),),
        (last(4),),
        (recent(0xFF00),),
        (Bits(f.OLDER, 0xFF << 48 | 0xFF), last(1)),
        (last(2, f.FOLLOWERS), last(1)),
        (recent(0xFFFF << 32),),
        (last(0),),
    ],
    [BY_CLASSES, BY_BYTE, BY_EXPECTED, BY_SECOND_BYTE, BY_KNOWN, BY_THIRD_BYTE],
    lightest=[(last(3),), (last(1),)],
)
_X86 = _Ranking(
    [
        (last(2),),
        (recent(0xFFFF0000),),
        (last(4),),
        (recent(0xC0C0C0C0FF),),
        (last(0),),
        (recent(0xFFFF00),),
        (Bits(f.FOLLOWERS, 0xFF << 32), last(1)),
        (recent(0xF0F0F0),),
        (recent(0xFFFFFFFF << 32),),
        (last(1),),
        (last(6),),
        (last(6, f.SHAPE),),
        (recent(0xFF00FF00),),
        (recent(0xFF00),),
        (GRADED_BYTE,),
        (last(2, f.FOLLOWERS), last(1)),
        (recent(0xFFFF00FF),),
        (recent(0xC7F8),),
        (recent(0xFFFF << 32),),
        (last(3),),
        (WORD, last(1)),
    ],
    [BY_BYTE, BY_SECOND_BYTE, BY_THIRD_BYTE, BY_CLASS, BY_EXPECTED, BY_KNOWN],
    fewer_table_bits=2,
)
_RECORDS = _Ranking(
    [
        (Bits(f.ABOVE, 0xFF0000FF), PLACE_IN_ELEMENT),
        (COLUMN,),
        (last(1), PLACE_IN_ELEMENT),
        (Bits(f.ABOVE, 0x0107E0FF), recent(0x1F)),  # the nearest pixels of a one-bit image
        (Bits(f.GRID, 0xFF00), PLACE_IN_ELEMENT),
        (last(3), PLACE_IN_ELEMENT),
        (EXPECTED_BYTE, last(1)),
        (Bits(f.GRID, 0xFF0000), PLACE_IN_ELEMENT),
        (last(6), PLACE_IN_ELEMENT),
        (COLUMN, last(1)),
        (last(2), PLACE_IN_ELEMENT),
        (last(2, f.ABOVE), PLACE_IN_ELEMENT),
        (last(1, f.GRID), last(1)),
        (Bits(f.GRID, 0xFF000000), PLACE_IN_ELEMENT),
        (Bits(f.ABOVE), last(2)),
        (COLUMN, last(1, f.ABOVE)),
    ],
    [
        Selector(Bits(f.COLUMN, 0xF << 24), by_branch=True),
        BY_SECOND_BYTE,
        BY_EXPECTED,
        BY_BYTE,
        Selector(last(1, f.ABOVE)),
    ],
    fewer_table_bits=4,
)
_SAMPLES = _Ranking(
    [
        (_activity(0xFF),),
        (_activity(0xFC_FC),),
        (_activity(0xF8), Bits(f.ABOVE, 0x0101)),  # the sign of the error above
        (_activity(0xF8), recent(0x01010101)),
        (_activity(0xF8_F8_F8_F8),),
        (_activity(0), last(6)),
        (_activity(0xFC), Bits(f.COLUMN, 0xFFF0)),
        (_activity(0xFC_00_00_00_FC),),
    ],
    [Selector(Bits(f.ACTIVITY, 0x100), by_branch=True)],
    rates=_STEADY,
    fewer_table_bits=4,
    thrift=3,
)
_FOR_SHORT_TEXT: list[Context] = [
    (last(2),),
    (last(0),),
    (WORD,),
    (last(4),),
    (last(2, f.SHAPE), last(1)),
    (last(1, f.ABOVE), COLUMN),
]
_SHORT_TEXT = _Ranking(
    list(dict.fromkeys(_FOR_SHORT_TEXT + _TEXT.contexts)),
    _TEXT.selectors,
    rates=Rates(2700, 10500, 2700, 32000),
)
_RANKINGS = {
    Kind.TEXT: _TEXT,
    Kind.PROSE: _PROSE,
    Kind.DNA: _DNA,
    Kind.BINARY: _BINARY,
    Kind.X86: _X86,
    Kind.X86_64: _X86,
    Kind.RECORDS: _RECORDS,
    Kind.SAMPLES: _SAMPLES,
    Kind.WIDE_TEXT: _WIDE_TEXT,
    Kind.NOISE: _BINARY._replace(selectors=list(dict.fromkeys([BY_EXPECTED, *_BINARY.selectors]))),
    Kind.SHORT_TEXT: _SHORT_TEXT,
}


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


@functools.cache
def preset(kind: Kind, level: int) -> Description:
    ranking, limits = _RANKINGS[kind], _LEVELS[level]
    contexts = ranking.lightest if level == 1 and ranking.lightest else ranking.contexts
    counter_bits = max(limits.table_bits - ranking.fewer_table_bits, _LEVELS[1].table_bits)
    return Description(
        contexts=tuple(contexts[: -(-limits.contexts // ranking.thrift)]),
        selectors=tuple(ranking.selectors[: limits.selectors]),
        match_orders=limits.match_orders,
        tables=Tables(counter_bits, limits.bytes_per_lookup, limits.match_bits),
        gate_odds=limits.gate_odds,
        rates=ranking.rates,
    )
