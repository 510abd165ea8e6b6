"""One range code for all the streams of a layer, so that what one teaches serves the next."""

import enum
from collections.abc import Callable, Iterable
from typing import NamedTuple

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel, Mark
from kt_coder.coder.range_coder import DECODE, ENCODE
from kt_coder.errors import CorruptError
from kt_coder.native.memory import Buffer, zeros
from kt_coder.unpacking.deflate.pieces import (
    DYNAMIC,
    MAX_TOKENS,
    STORED,
    Piece,
    most_pieces,
    new_piece,
)
from kt_coder.unpacking.deflate.writing import Writer, write_piece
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
lazy from kt_coder.unpacking.record.encoders import CHANGE_BYTES, Detective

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


class State(NamedTuple):
    mark: Mark
    counts: bytes
    streak: int
    habits: Habits
    last: dict[Field, int]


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
        if value > most:
            raise CorruptError(f"its {field.name.lower()} is {value}, not up to {most}")
        if channel.coder.position >= channel.coder.end:
            raise CorruptError("its record of deflate streams ends too soon")
        return value

    def flag(self, field: Field, value: object) -> bool:
        return bool(self.number(field, bool(value), 1))

    def usual(self, field: Field, value: int, most: int) -> int:
        """For a number that is often the same as the last of its field."""
        last = self._last.get(field, 0)
        coded = self.number(field, 0 if value == last else value + 1, most + 1)
        if (value := coded - 1 if coded else last) > most:
            raise CorruptError(f"its {field.name.lower()} is {value}, not up to {most}")
        self._last[field] = value
        return value

    def _code_shape(self, piece: Piece, size: int) -> None:
        """All of a piece but its tokens and tables. `size` is that of the contents."""
        to_end = self.flag(Field.TO_END, piece.stop == size)
        if piece.opens:
            piece.kind = self.number(Field.KIND, DYNAMIC - piece.kind, DYNAMIC)
            piece.kind = DYNAMIC - piece.kind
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


class RecordWriter(Record):
    def __init__(self) -> None:
        super().__init__(ENCODE)
        self._detective = Detective()

    def state(self) -> State:
        parts = bytes(self._counts), self._tally.streak, self._habits, dict(self._last)
        return State(self.channel.mark(), *parts)

    def go_back(self, state: State) -> None:
        self.channel.rewind(state.mark)
        self._counts[:] = state.counts
        self._tally.streak, self._habits, self._last = state.streak, state.habits, state.last

    def add_pieces(self, pieces: Iterable[Piece], contents: Buffer, pause: Pause) -> None:
        restart(self._matcher, self._habits, contents, 0)
        may_end = False
        for piece in pieces:
            if may_end:
                self.flag(Field.GOES_ON, True)
            self._code_shape(piece, len(contents))
            if piece.kind != STORED:
                self._add_tokens(piece, contents)
                self._code_tables(piece, contents)
            may_end = _may_end(piece, contents)
            pause()
        if may_end:
            self.flag(Field.GOES_ON, False)

    def add_padding(self, last_byte: int, bits: int) -> None:
        """What follows a stream of `bits` in its last byte."""
        self.number(Field.PADDING, last_byte >> (bits % 8 or 8), 127)

    def _add_tokens(self, piece: Piece, contents: Buffer) -> None:
        before, start, self._tally.misses = self.state(), self.channel.coder.position, 0
        self._code_tokens(piece, contents)
        misses, cost = self._tally.misses, self.channel.coder.position - start
        if better := self._detective.better_habits(self._habits, piece, contents, misses, cost):
            for habits in better, before.habits:  # a sample can mislead
                self.go_back(before)
                self._code_tokens(piece, contents, habits)
                if self.channel.coder.position - start <= cost + CHANGE_BYTES:
                    break


class RecordReader(Record):
    def __init__(self, code: Buffer, longest: int) -> None:
        """No stream is over `longest` bytes."""
        super().__init__(DECODE, code)
        self._piece = new_piece()
        self._stream = zeros(longest)

    def rebuild(self, contents: Buffer, room: int, pause: Pause) -> Buffer:
        """The next stream, of at most `room` bytes. It lasts until the next call."""
        piece, writer = self._piece, Writer(target=self._stream, room=min(room, len(self._stream)))
        piece.stop, piece.closes, count = 0, True, 0
        restart(self._matcher, self._habits, contents, 0)
        while True:
            piece.opens, piece.start, count = piece.closes, piece.stop, count + 1
            self._code_shape(piece, len(contents))
            if piece.kind != STORED:
                self._code_tokens(piece, contents)
                self._code_tables(piece, contents)
            if count > most_pieces(writer.size):
                raise CorruptError("one of its deflate streams has too many blocks")
            write_piece(writer, piece, contents)
            if writer.size + (writer.waiting_count > 0) > writer.room:
                raise CorruptError("one of its deflate streams is too long")
            pause()
            if piece.closes and piece.is_final:
                break
            if _may_end(piece, contents) and not self.flag(Field.GOES_ON, False):
                break
        padding = self.number(Field.PADDING, 0, 127)
        if writer.waiting_count:
            self._stream[writer.size] = (writer.waiting | padding << writer.waiting_count) & 0xFF
        return self._stream[: writer.size + (writer.waiting_count > 0)]


def _may_end(piece: Piece, contents: Buffer) -> bool:
    """Whether a cut stream could end after it."""
    return piece.stop == len(contents) and not (piece.closes and piece.is_final)
