"""What every transform offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

from kt_coder.native.memory import Buffer


def longest_rewriting(size: int) -> int:
    """So that the work that a payload can ask for follows the size of its block."""
    return 2 * size + 16


class Transform(ABC):
    """One instance sees a recipe's segments in order, in one direction, so it may keep state.

    The constructor takes a value for each of `options`. `offset` is a segment's in its block.
    """

    options: ClassVar[dict[str, range]] = {}
    keeps_length: ClassVar[bool] = False  # if not, the payload states each length
    memory: ClassVar[int] = 0  # the most bytes of tables
    needs_whole: ClassVar[bool] = False  # if so, the encoder does not cut what it is meant for

    @staticmethod
    def suggest(kind: str, excerpt: Buffer) -> tuple[int, ...] | None:
        """The values with which to use it on such data. None leaves it to the planner's rules.

        `kind` is what the encoder takes the data for, as `ktc info -v` shows it.
        """
        return None

    @abstractmethod
    def forward(self, data: Buffer, offset: int) -> Buffer:
        """`data`, rewritten. It must take any bytes, and leave them unchanged."""

    @abstractmethod
    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        """Fill `data`. On any bytes it must stay within both, or raise `CorruptError`."""


class InPlace(Transform):
    """A transform that keeps the length, and has one function for both directions."""

    keeps_length = True

    @abstractmethod
    def rewrite(self, data: Buffer, offset: int, undo: bool) -> None: ...

    def forward(self, data: Buffer, offset: int) -> Buffer:
        self.rewrite(copy := memoryview(bytearray(data)), offset, undo=False)
        return copy

    def inverse(self, rewritten: Buffer, data: Buffer, offset: int) -> None:
        data[:] = rewritten
        self.rewrite(data, offset, undo=True)
