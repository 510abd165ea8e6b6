"""Rebuild streams from their contents and their record."""

from kt_coder.coder.range_coder import DECODE
from kt_coder.errors import CorruptError
from kt_coder.native.memory import Buffer, zeros
from kt_coder.unpacking.deflate.pieces import STORED, most_pieces, new_piece
from kt_coder.unpacking.deflate.writing import Writer, write_piece
from kt_coder.unpacking.record.coding import Field, Pause, Record, could_be_cut
from kt_coder.unpacking.record.matcher import restart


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
            if could_be_cut(piece, contents) and not self.flag(Field.GOES_ON, False):
                break
        padding = self.number(Field.PADDING, 0, 127)
        if writer.waiting_count:
            self._stream[writer.size] = (writer.waiting | padding << writer.waiting_count) & 0xFF
        return self._stream[: writer.size + (writer.waiting_count > 0)]
