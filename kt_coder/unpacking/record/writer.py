"""Record streams, each under the habits that explain it best."""

from collections.abc import Iterable
from typing import NamedTuple

from kt_coder.coder.channel import Mark
from kt_coder.coder.range_coder import ENCODE
from kt_coder.native.memory import Buffer
from kt_coder.unpacking.deflate.pieces import STORED, Piece
from kt_coder.unpacking.record.coding import Field, Pause, Record, could_be_cut
from kt_coder.unpacking.record.encoders import CHANGE_BYTES, Detective
from kt_coder.unpacking.record.matcher import Habits, restart


class State(NamedTuple):
    mark: Mark
    counts: bytes
    streak: int
    habits: Habits
    last: dict[Field, int]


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
            may_end = could_be_cut(piece, contents)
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
