"""What contexts are made of: 64-bit summaries of the bytes so far.

Summaries come in groups, and only the groups that a description uses are kept up. In a summary
that lists things, the latest is in the lowest bits.
"""

from kt_coder.models.mix.description import PRESET_FEATURES, Description
from kt_coder.models.mix.hashing import ROLL
from kt_coder.models.mix.instructions import (
    Instructions,
    look_at_instruction,
    new_instructions,
    read_instruction,
)
from kt_coder.models.mix.layout import Layout, look_at_rows, measure_activity, start_rows
from kt_coder.models.mix.strings import Strings, follow_strings, look_at_strings, new_strings
from kt_coder.native.kernel import inline
from kt_coder.native.memory import I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import local_copy, select, shift_right

(
    RECENT,  # the last 8 bytes
    OLDER,  # the 8 before those
    MATCH,  # the byte that the best match expects (16 bits), then that match's grade
    WORD,  # a hash of the letters so far, ignoring case; 0 between words
    LAST_WORD,
    SECOND_LAST_WORD,
    SHAPE,  # byte classes, 4 bits each, with runs of letters, digits or spaces as one
    MARKS,  # the bytes that are not letters, digits or spaces
    BRACKETS,  # the brackets that are still open
    TOKEN,  # a hash of the bytes since the last space or line end
    FOLLOWERS,  # the last 4 bytes to follow the last byte, then 4 that followed the last two
    ABOVE,  # see `layout.py` for these four
    COLUMN,
    GRID,
    ACTIVITY,
    # These change with every step, so only selectors can use them.
    KNOWN,  # bit i: context i has been seen before
    KNOWN_COUNT,
    EXPECTED,  # the best match's nibble (5 bits), then how sure that match is (3 bits)
    # No preset has the rest, and nor do the unrolled kernels.
    LETTERS,  # the last 8, ignoring case and all between them
    CLASSES,  # of the last 16 bytes
    POSITION,
    LINE,  # see `strings.py` for these four
    NUMBERS,
    FIELD,
    RUN,
    INSTRUCTION,  # and `instructions.py` for these five
    OPCODES,
    INSTRUCTIONS,
    OFFSETS,
    JUMPS,
    FEATURE_COUNT,
) = range(31)

OF_STEPS = range(KNOWN, LETTERS)
IN_PRESETS = (1 << PRESET_FEATURES) - 1

_WORDS = 1 << WORD | 1 << LAST_WORD | 1 << SECOND_LAST_WORD
_SYNTAX = 1 << SHAPE | 1 << MARKS | 1 << BRACKETS | 1 << TOKEN
_ROWS = 1 << ABOVE | 1 << COLUMN | 1 << GRID
_STRINGS = (1 << INSTRUCTION) - (1 << LINE)
_X86 = (1 << FEATURE_COUNT) - (1 << INSTRUCTION)

_LOWER, _UPPER, _DIGIT, _SPACE, _LINE_END, _OPENING, _CLOSING = range(1, 8)
_CLASS_MEMBERS = (
    b"abcdefghijklmnopqrstuvwxyz" + bytes(range(128, 256)),
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    b"0123456789",
    *(b" ", b"\n", b"([{<", b")]}>", b".!?", b",;:", b"\"'", b"=+-*/&|", b"_", b"\0", b"\t\r"),
)
_CLASS_OF = {byte: kind for kind, members in enumerate(_CLASS_MEMBERS, 1) for byte in members}
_CLASSES = bytes(_CLASS_OF.get(byte, 15) for byte in range(256))

_PAIRS = 1 << 16


@struct
class Features(Struct):
    values: I64s
    imagined: I64s  # see `imagine`
    used: int  # a bit for each feature
    classes: U8s
    followers: U32s  # by the last two bytes, then by the last one
    is_guess: int  # then the tables, which are shared, must not learn
    layout: Layout
    strings: Strings
    instructions: Instructions


def new_features(description: Description) -> Features:
    used = description.features()
    return Features(
        values=zeros(8 * FEATURE_COUNT),
        imagined=zeros(8 * FEATURE_COUNT),
        used=sum(1 << feature for feature in used),
        classes=_CLASSES,
        followers=zeros(4 * (_PAIRS + 256) if FOLLOWERS in used else 0),
        layout=Layout(**description.grid._asdict()),
        strings=new_strings(),
        instructions=new_instructions(),
    )


@inline
def observe(features: Features, position: int, byte: int) -> None:
    """Take in `byte`, which ends at `position`. This runs for gated bytes too."""
    values = features.values
    if features.used > IN_PRESETS:
        _observe_more(features, position, byte)
    before = values[RECENT]
    values[OLDER] = values[OLDER] << 8 | shift_right(before, 56)
    values[RECENT] = before << 8 | byte
    if features.used & _WORDS:
        _observe_words(values, byte, features.classes[byte])
    if features.used & _SYNTAX:
        _observe_syntax(values, byte, features.classes[byte])
    if features.used & 1 << FOLLOWERS and not features.is_guess:
        followers, pair, single = features.followers, before & 0xFFFF, _PAIRS + (before & 0xFF)
        followers[pair] = followers[pair] << 8 | byte
        followers[single] = followers[single] << 8 | byte
    if features.used & _ROWS:
        start_rows(features.layout, position, byte)


@inline
def look_up_features(features: Features, data: U8s, position: int) -> None:
    """Fill in the summaries that need no upkeep. This runs only for bytes that are mixed."""
    values = features.values
    if features.used & 1 << FOLLOWERS:
        pair, single = values[RECENT] & 0xFFFF, _PAIRS + (values[RECENT] & 0xFF)
        values[FOLLOWERS] = features.followers[pair] << 32 | features.followers[single]
    if features.used & _ROWS:
        values[ABOVE], values[COLUMN], values[GRID] = look_at_rows(features.layout, data, position)
    if features.used & 1 << ACTIVITY:
        values[ACTIVITY] = measure_activity(features.layout, data, position)
    if features.used > IN_PRESETS:
        _look_up_more(features, data, position)


@inline
def imagine(features: Features, data: U8s, position: int, byte: int) -> None:
    """Set `imagined` to about what `values` would be after `byte`, and change nothing else."""
    draft = local_copy(features)
    draft.values, draft.is_guess = features.imagined, 1
    for feature in range(FOLLOWERS):  # the rest are looked up afresh
        draft.values[feature] = features.values[feature]
    if features.used > IN_PRESETS:
        draft.values[LETTERS] = features.values[LETTERS]
        draft.values[CLASSES] = features.values[CLASSES]
    observe(draft, position, byte)
    look_up_features(draft, data, position)


@inline
def _observe_more(features: Features, position: int, byte: int) -> None:
    values, kind = features.values, features.classes[byte]
    letters = values[LETTERS] << 8 | _folded(byte, kind)
    values[LETTERS] = select(kind > _UPPER, values[LETTERS], letters)
    values[CLASSES] = values[CLASSES] << 4 | kind
    if features.used & _STRINGS:
        follow_strings(features.strings, position, byte, features.is_guess)
    if features.used & _X86:
        read_instruction(features.instructions, position, byte)


@inline
def _look_up_more(features: Features, data: U8s, position: int) -> None:
    values, strings, code = features.values, features.strings, features.instructions
    values[POSITION] = position
    if features.used & _STRINGS:
        values[LINE], values[NUMBERS] = strings.line, strings.numbers
        values[FIELD], values[RUN] = look_at_strings(strings, data, position)
    if features.used & _X86:
        values[INSTRUCTION], values[JUMPS] = look_at_instruction(code, position)
        values[OPCODES], values[INSTRUCTIONS] = code.opcodes, code.hashes
        values[OFFSETS] = code.displacements


@inline
def _folded(letter: int, kind: int) -> int:
    return select(kind == _UPPER, letter | 0x20, letter)


@inline
def _observe_words(values: I64s, byte: int, kind: int) -> None:
    word = values[WORD]
    ends = (kind > _UPPER) & (word != 0)
    values[SECOND_LAST_WORD] = select(ends, values[LAST_WORD], values[SECOND_LAST_WORD])
    values[LAST_WORD] = select(ends, word, values[LAST_WORD])
    values[WORD] = select(kind > _UPPER, 0, (word + _folded(byte, kind)) * ROLL)


@inline
def _observe_syntax(values: I64s, byte: int, kind: int) -> None:
    shape, brackets = values[SHAPE], values[BRACKETS]
    values[SHAPE] = select((kind == shape & 15) & (kind <= _SPACE), shape, shape << 4 | kind)
    values[MARKS] = select(kind > _SPACE, values[MARKS] << 8 | byte, values[MARKS])
    brackets = select(kind == _CLOSING, shift_right(brackets, 8), brackets)
    values[BRACKETS] = select(kind == _OPENING, brackets << 8 | byte, brackets)
    is_blank = (kind == _SPACE) | (kind == _LINE_END)
    values[TOKEN] = select(is_blank, 0, (values[TOKEN] + byte) * ROLL)
