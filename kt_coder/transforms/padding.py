"""Move the bytes that pad each row to the end, so that pixels stay in step from row to row."""

from collections.abc import Iterator
from typing import ClassVar

from kt_coder.native.memory import Buffer
from kt_coder.transforms.base import Transform

ROWS = range(64, 1 << 18)  # in bytes, without the padding


class Padding(Transform):
    """The first row starts the segment. Bytes after the last whole one stay where they are."""

    options: ClassVar = {"row": ROWS, "padding": range(1, 3)}
    keeps_length = True
    needs_whole = True

    def __init__(self, row: int, padding: int) -> None:
        self._row, self._stride = row, row + padding

    def forward(self, data: Buffer, offset: int) -> Buffer:
        return memoryview(b"".join(data[piece] for piece in self._pieces(len(data))))

    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        for piece in self._pieces(len(data)):
            size = piece.stop - piece.start
            data[piece], rewritten = rewritten[:size], rewritten[size:]

    def _pieces(self, size: int) -> Iterator[slice]:
        end = size - size % self._stride
        for first, last in (0, self._row), (self._row, self._stride):
            yield from (slice(at + first, at + last) for at in range(0, end, self._stride))
        yield slice(end, size)
