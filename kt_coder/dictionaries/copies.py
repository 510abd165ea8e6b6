"""A block as copies from the dictionary, and the new bytes between them.

A copy is a row of three numbers: the new bytes before it, its size, and how far its source has
moved from where it would be if those new bytes had replaced as many old ones.
"""

import io
import itertools
from collections.abc import Iterator

from kt_coder.coder.channel import Channel
from kt_coder.coder.folding import unfolded
from kt_coder.coder.range_coder import DECODE, ENCODE
from kt_coder.dictionaries.spans import Rows, blank_rows, code_rows
from kt_coder.errors import CorruptError
from kt_coder.native.memory import Buffer
from kt_coder.segments.fields import FieldReader, FieldWriter

COLUMNS = 3
BYTES_PER_COPY = 24  # of its block, at the least, so that its rows take no more memory than it


class Copies:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows) // COLUMNS

    @property
    def size(self) -> int:
        return sum(memoryview(self.rows)[1::COLUMNS])

    def each(self) -> Iterator[tuple[int, int, int]]:
        """The new bytes before it, its size and its source."""
        source = 0
        for gap, size, move in itertools.batched(self.rows, COLUMNS, strict=True):
            source += gap + unfolded(move)
            yield gap, size, source
            source += size

    def left_out(self, block: Buffer) -> Buffer:
        """The new bytes, joined."""
        if not self.rows:
            return block
        new, view, start = io.BytesIO(), memoryview(block), 0
        for gap, size, _ in self.each():
            new.write(view[start : start + gap])
            start += gap + size
        new.write(view[start:])
        return new.getvalue()

    def put_back(self, new: bytes, sample: bytes) -> bytes:
        """The inverse of `left_out`."""
        if not self.rows:
            return new
        block, rest, old = io.BytesIO(), memoryview(new), memoryview(sample)
        for gap, size, source in self.each():
            if not 0 <= source <= len(old) - size:
                raise CorruptError("a copy lies outside the dictionary")
            block.write(rest[:gap])
            block.write(old[source : source + size])
            rest = rest[gap:]
        block.write(rest)
        return block.getvalue()


NO_COPIES = Copies(blank_rows(0))


def write_copies(copies: Copies) -> bytes:
    fields, code = FieldWriter(), b""
    if fields.number(len(copies)):
        code_rows(channel := Channel(ENCODE), copies.rows, COLUMNS)
        fields.number(len(code := channel.finish()))
    return fields.finish() + code


def read_copies(payload: Buffer, size: int) -> tuple[Copies, Buffer]:
    """Those of a block of `size` bytes, and the rest of its payload."""
    fields = FieldReader(memoryview(payload))
    count = fields.number(0)
    code_size, rest = count and fields.number(0), fields.finish()
    if count > size // BYTES_PER_COPY or code_size > len(rest):
        raise CorruptError(f"it has no room for {count} copies")
    if rows := blank_rows(COLUMNS * count):
        code_rows(Channel(DECODE, rest[:code_size]), rows, COLUMNS)
    copies = Copies(rows)
    if sum(memoryview(rows)[::COLUMNS]) + copies.size > size:
        raise CorruptError("its copies pass the end of the block")
    return copies, rest[code_size:]
