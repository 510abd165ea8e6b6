"""What every transform offers."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from kt_coder.native.memory import Buffer


class Finding(NamedTuple):
    """What the encoder takes some data for."""

    kind: str  # as `ktc info -v` shows it
    element: int  # these three as in `description.Grid`
    row: int
    origin: int
    excerpt: Buffer


class Transform(ABC):
    """One instance sees a recipe's segments in order, in one direction, so it may keep state.

    The constructor takes a value for each of `options`. `offset` is a segment's in its block.
    """

    options: ClassVar[dict[str, range]] = {}
    keeps_length: ClassVar[bool] = False  # if not, the payload states each length
    growth: ClassVar[int] = 2  # its result is at most this many times as long, plus 16 bytes
    memory: ClassVar[int] = 0  # the most bytes of tables
    needs_trial: ClassVar[bool] = True  # if not, the encoder takes every suggestion
    needs_whole: ClassVar[bool] = False  # if so, the encoder does not cut what it is meant for

    @staticmethod
    def suggest(finding: Finding) -> tuple[int, ...] | None:
        """The values with which it may help on such data. None leaves it to the planner's rules."""
        return None

    @staticmethod
    def check(*values: int) -> None:
        """Raise `CorruptError` if the values, though each is in its range, do not go together."""
        return None

    @classmethod
    def longest(cls, size: int) -> int:
        """So that the work that a payload can ask for follows the size of its block."""
        return cls.growth * size + 16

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
