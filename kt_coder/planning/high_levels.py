"""What levels 6 to 9 take in place of a preset, on parts large enough to pay for stating it.

As in the presets, each kind lists its contexts and selectors by worth, and a level takes the first
few of each.
"""

from typing import NamedTuple

from kt_coder.models.mix import features as f
from kt_coder.models.mix import presets as p
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.described import FINE_LEVEL
from kt_coder.models.mix.description import MOST_BYTES_PER_MATCH, Bits, Context, Selector
from kt_coder.models.mix.presets import LAST_WORD, WORD, Kind, last, preset, recent
from kt_coder.planning.choice import Choice
from kt_coder.planning.parts import Part

_LEAST_FRESH = 64 << 10  # stating it takes up to 200 bytes


class _Level(NamedTuple):
    contexts: int
    selectors: int
    gate_odds: int


_LEVELS = {
    6: _Level(9, 3, 100),
    7: _Level(13, 4, 150),
    8: _Level(19, 6, 250),
    9: _Level(29, 8, 500),
}


class _Ranking(NamedTuple):
    contexts: list[Context]
    selectors: list[Selector]


_BY_THREE_CLASSES = Selector(Bits(f.CLASSES, 0xFFF))
_BY_GRADE = Selector(Bits(f.MATCH, 0x3F << 16))
_BY_BYTE_AND_A_HALF = Selector(recent(0xFFF))
_BY_FIRST_KNOWN = Selector(last(1, f.KNOWN))

_TEXT = _Ranking(
    [
        (last(4),),
        (last(2),),
        (WORD, last(1)),
        (last(3, f.SHAPE),),
        (last(8),),
        (last(1, f.ABOVE), p.COLUMN),
        (LAST_WORD, last(2)),
        (last(3, f.MARKS), last(1)),
        (last(3, f.FOLLOWERS), last(1)),
        (last(3),),
        (Bits(f.CLASSES), last(1)),
        (p.GRADED_BYTE,),
        (last(3, f.LETTERS), last(1)),
        (last(1, f.BRACKETS), WORD),
        (Bits(f.FIELD, 0xFFFF0000), last(1)),
        (WORD, LAST_WORD),
        (last(6),),
        (Bits(f.LINE), last(2, f.ABOVE)),
        (last(2, f.FIELD), last(1)),
        (last(8), last(4, f.OLDER)),
        (last(1),),
        (last(6, f.LETTERS), last(1)),
        (Bits(f.ABOVE, 0xFF0000FF), last(1)),
        (Bits(f.NUMBERS, 0xFFFF_0000_FFFF), last(1)),
        (last(3, f.COLUMN),),
        (last(2, f.BRACKETS), last(1)),
        (Bits(f.TOKEN),),
        (WORD, p.SECOND_LAST_WORD),
        (last(5),),
    ],
    [
        *(p.BY_CLASS, p.BY_KNOWN, _BY_THREE_CLASSES, p.BY_EXPECTED, p.BY_BYTE),
        *(Selector(Bits(f.SHAPE, 0xFFF0)), _BY_BYTE_AND_A_HALF, p.BY_COLUMN),
    ],
)
_PROSE = _Ranking(
    [
        *preset(Kind.PROSE, 8).contexts,
        (last(4, f.LETTERS), last(1)),
        (p.EXPECTED_BYTE, last(2)),
        (last(2, f.MARKS), WORD),
        (Bits(f.LINE),),
        (last(3, f.FOLLOWERS), last(1)),
        (last(8, f.LETTERS), last(1)),
        (Bits(f.POSITION, 0xFFFFC000), WORD),
    ],
    [
        *(p.BY_CLASS, _BY_FIRST_KNOWN, _BY_THREE_CLASSES, p.BY_SECOND_BYTE, p.BY_BYTE),
        *(p.BY_EXPECTED, _BY_BYTE_AND_A_HALF),
    ],
)
_BINARY = _Ranking(
    [
        *preset(Kind.BINARY, 6).contexts[:7],
        (Bits(f.RUN, 0xFFFF0000), last(1)),
        *preset(Kind.BINARY, 7).contexts[7:],
        (last(2, f.RUN), p.EXPECTED_BYTE),
        (recent(0xFFFF0000),),
        (last(4, f.CLASSES),),
        *preset(Kind.BINARY, 9).contexts[12:],
        (recent(0xFF00FF00),),
        (last(4, f.NUMBERS), last(1)),
    ],
    [
        *(_BY_THREE_CLASSES, p.BY_BYTE, Selector(Bits(f.RUN, 0x3F)), p.BY_SECOND_BYTE),
        *(p.BY_EXPECTED, _BY_GRADE, p.BY_THIRD_BYTE, _BY_FIRST_KNOWN),
    ],
)

_SO_FAR, _PLACE, _FORM = Bits(f.INSTRUCTION), last(1, f.INSTRUCTION), last(3, f.INSTRUCTION)
_X86 = _Ranking(
    [
        (last(2),),
        (_SO_FAR, last(2, f.INSTRUCTIONS)),
        (_FORM, Bits(f.OPCODES, 0xFF00FF)),
        (_SO_FAR,),
        (last(4),),
        (_SO_FAR, Bits(f.OPCODES, 0xFFFF << 32)),
        (Bits(f.INSTRUCTION, 0xFF00C700FF), last(2, f.OFFSETS)),
        (_SO_FAR, last(4, f.INSTRUCTIONS)),
        (_PLACE, last(1, f.JUMPS)),
        (_SO_FAR, Bits(f.OPCODES, 0xFFFF << 16)),
        (Bits(f.INSTRUCTION, 0xFFFFFFFF_00C700FF), Bits(f.POSITION, 0xFFFFFF00)),
        (_FORM, Bits(f.OPCODES, 0x00FF_00FF_00FF_00FF)),
        (_PLACE, p.GRADED_BYTE),
        (recent(0xFFFF0000),),
        (_SO_FAR, last(4, f.OPCODES)),
        (last(3),),
        (Bits(f.FOLLOWERS, 0xFF << 32), last(1)),
        (last(2, f.INSTRUCTION), Bits(f.JUMPS, 0xFF0000)),
        (last(1),),
        (_SO_FAR, last(1, f.OPCODES)),
        (recent(0xFFFFFFFF << 32),),
        (last(2, f.INSTRUCTION),),
        (recent(0xFFFF00),),
        (last(6),),
        (recent(0xF0F0F0),),
        (_FORM, last(6, f.OPCODES)),
        (last(0),),
        (last(2, f.INSTRUCTION), Bits(f.JUMPS, 0xFF00)),
        (_SO_FAR, Bits(f.INSTRUCTIONS, 0xFFFFFFFF << 16)),
    ],
    [
        *(Selector(Bits(f.INSTRUCTION, 0xF), by_branch=True), p.BY_BYTE),
        *(Selector(Bits(f.INSTRUCTION, 0xFF00)), p.BY_SECOND_BYTE, p.BY_KNOWN),
        *(Selector(last(1, f.OPCODES)), p.BY_EXPECTED, Selector(Bits(f.OPCODES, 0xFF00))),
    ],
)
_RANKINGS = {
    Kind.TEXT: _TEXT,
    Kind.PROSE: _PROSE,
    Kind.BINARY: _BINARY,
    Kind.X86: _X86,
    Kind.X86_64: _X86,
}


def for_high_levels(choice: Choice, part: Part, level: int) -> Choice:
    if level < FINE_LEVEL or part.fresh < _LEAST_FRESH or choice.kind not in _RANKINGS:
        return choice
    ranking, limits, roomiest = _RANKINGS[choice.kind], _LEVELS[level], preset(Kind.TEXT, level)
    return choice.but(
        contexts=tuple(ranking.contexts[: limits.contexts]),
        selectors=tuple(ranking.selectors[: limits.selectors]),
        tables=roomiest.tables._replace(
            counter_bits=counter_table_bits(roomiest, len(part.block)),
            bytes_per_match=MOST_BYTES_PER_MATCH,
        ),
        gate_odds=limits.gate_odds,
        is_fine=True,
    )
