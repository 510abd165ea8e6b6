"""One range code for all the streams of a layer, so that what one teaches serves the next."""

import enum
from collections.abc import Callable

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.errors import CorruptError
from kt_coder.native.memory import Buffer, zeros
from kt_coder.unpacking.deflate.pieces import (
    DYNAMIC,
    MAX_TOKENS,
    STORED,
    Piece,
)
from kt_coder.unpacking.record.counts import MAX_NUMBER_STEPS, NUMBER, code_field
from kt_coder.unpacking.record.matcher import (
    LEAST_HABITS,
    MOST_HABITS,
    Habits,
    new_matcher,
    restart,
)
from kt_coder.unpacking.record.tables import MAX_TABLE_BYTES, TABLE_COUNTS, code_tables, new_tables
from kt_coder.unpacking.record.tokens import (
    LONG_STREAK,
    MAX_TOKEN_BYTES,
    TOKEN_COUNTS,
    Tally,
    code_tokens,
)

type Pause = Callable[[], object]

# The contexts of numbers. The order is not part of the format.
Field = enum.IntEnum(
    "Field",
    """GAP SIZE WRAPPER CHUNKS CHUNK_SIZE ZLIB_HEADER WIDTH HEIGHT PIXEL_BITS INTERLACED
    TO_END KIND FINAL FINAL_AT_END STORED_SIZE PADDING COUNT CLOSES GOES_ON
    NEW_HABITS NEW_HABIT HABIT""",
    start=0,
)
_FIELD_COUNTS = NUMBER * len(Field)


class Record:
    """Each method writes the value that it is given, or ignores it and reads one."""

    def __init__(self, mode: int, code: Buffer = b"") -> None:
        self.channel = Channel(mode, code)
        self._counts = zeros(4 * (_FIELD_COUNTS + TOKEN_COUNTS + TABLE_COUNTS))
        rest = self._counts[4 * _FIELD_COUNTS :]
        self._tally = Tally(counts=rest, streak=LONG_STREAK, give_up_at=1 << 62)
        self._tables = new_tables(rest[4 * TOKEN_COUNTS :])
        self._matcher = new_matcher()
        self._habits = Habits()
        self._last: dict[Field, int] = {}

    def number(self, field: Field, value: int, most: int, least: int = 0) -> int:
        channel = self.channel
        channel.reserve(MAX_NUMBER_STEPS * MAX_STEP_BYTES)
        value = least + code_field(channel.mode, channel.coder, self._counts, field, value - least)
        if channel.coder.position >= channel.coder.end:
            raise CorruptError("its record of deflate streams ends too soon")
        return _checked(field, value, most)

    def flag(self, field: Field, value: object) -> bool:
        return bool(self.number(field, bool(value), 1))

    def usual(self, field: Field, value: int, most: int) -> int:
        """For a number that is often the same as the last of its field."""
        last = self._last.get(field, 0)
        coded = self.number(field, 0 if value == last else value + 1, most + 1)
        self._last[field] = value = _checked(field, coded - 1 if coded else last, most)
        return value

    def _code_shape(self, piece: Piece, size: int) -> None:
        """All of a piece but its tokens and tables. `size` is that of the contents."""
        to_end = self.flag(Field.TO_END, piece.stop == size)
        if piece.opens:
            piece.kind = DYNAMIC - self.number(Field.KIND, DYNAMIC - piece.kind, DYNAMIC)
            piece.is_final = self.flag(
                Field.FINAL_AT_END if to_end else Field.FINAL, piece.is_final
            )
        if piece.kind == STORED:
            length = size - piece.start
            if not to_end:
                length = self.usual(Field.STORED_SIZE, piece.stop - piece.start, length)
            piece.stop, piece.closes = piece.start + length, True
            piece.padding = self.number(Field.PADDING, piece.padding, 127)
            return
        count = MAX_TOKENS if to_end else self.usual(Field.COUNT, piece.count, MAX_TOKENS)
        piece.count = count if self.channel.decoding else piece.count
        piece.closes = not self.flag(Field.CLOSES, not piece.closes)

    def _code_tokens(self, piece: Piece, contents: Buffer, habits: Habits | None = None) -> None:
        """With `habits`, the matcher starts again under those."""
        if self.flag(Field.NEW_HABITS, habits):
            self._habits = Habits._make(
                self.number(Field.HABIT, value, most, least)
                if self.flag(Field.NEW_HABIT, value != last)
                else last
                for value, last, least, most in zip(
                    habits or self._habits, self._habits, LEAST_HABITS, MOST_HABITS, strict=True
                )
            )
            restart(self._matcher, self._habits, contents, piece.start)
        channel = self.channel
        channel.reserve(MAX_TOKEN_BYTES * piece.count)
        if not code_tokens(channel.mode, channel.coder, self._tally, self._matcher, piece):
            raise CorruptError("one of its deflate matches is impossible")

    def _code_tables(self, piece: Piece, contents: Buffer) -> None:
        if piece.kind == DYNAMIC and piece.opens:
            self.channel.reserve(MAX_TABLE_BYTES)
            code_tables(self.channel.mode, self.channel.coder, self._tables, piece, contents)


def _checked(field: Field, value: int, most: int) -> int:
    if value > most:
        name = field.name.lower().replace("_", " ")
        raise CorruptError(f"in its record of deflate streams, {name} is {value}, over {most}")
    return value


def could_be_cut(piece: Piece, contents: Buffer) -> bool:
    """Whether the stream may end after it, though not as a stream should."""
    return piece.stop == len(contents) and not (piece.closes and piece.is_final)
