"""Plain bit fields, high bit first. They need no kernel, so a forged one is refused at no cost.

As with the range coder, one function serves both directions: each method writes the value that it
is given, or ignores it and reads one, and returns the value either way.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from kt_coder.errors import CorruptError
from kt_coder.native.memory import Buffer

_WIDTH_BITS = 5


class Fields(ABC):
    position = 0  # in bits

    @abstractmethod
    def bits(self, value: int, width: int) -> int:
        """A value below 2**`width`."""

    def flag(self, value: object) -> bool:
        return bool(self.bits(bool(value), 1))

    def within(self, value: int, allowed: range, name: str) -> int:
        """In as many bits as the largest value needs."""
        width = (len(allowed) - 1).bit_length()
        value = allowed.start + self.bits(value - allowed.start, width)
        if value not in allowed:
            raise CorruptError(f"{name} is {value}, not from {allowed.start} to {allowed.stop - 1}")
        return value

    def number(self, value: int) -> int:
        """Below 2**31: its length in bits, then those below the highest."""
        width = self.bits(value.bit_length(), _WIDTH_BITS)
        highest = 1 << width >> 1
        return highest + self.bits(value - highest, max(width - 1, 0))

    def each[T](
        self, items: Sequence[T], counts: range, name: str, code: Callable[[Fields, T], T], blank: T
    ) -> tuple[T, ...]:
        count = self.within(len(items), counts, f"the number of {name}")
        return tuple(code(self, item) for item in padded(items, count, blank))


class FieldWriter(Fields):
    def __init__(self) -> None:
        self._written = bytearray()
        self._waiting = 0  # the bits past the last whole byte

    def bits(self, value: int, width: int) -> int:
        assert 0 <= value < 1 << width, f"{value} does not fit {width} bits"
        whole, left = divmod(self.position % 8 + width, 8)
        done, self._waiting = divmod(self._waiting << width | value, 1 << left)
        self._written += done.to_bytes(whole)
        self.position += width
        return int(value)

    def finish(self) -> bytes:
        self.bits(0, -self.position % 8)
        return bytes(self._written)


class FieldReader(Fields):
    def __init__(self, source: Buffer) -> None:
        self._source = source

    def bits(self, value: int, width: int) -> int:
        first, self.position = self.position >> 3, self.position + width
        stop = self.position + 7 >> 3
        if stop > len(self._source):
            raise CorruptError("its payload ends inside its plan")
        return int.from_bytes(self._source[first:stop]) >> -self.position % 8 & (1 << width) - 1

    def finish(self) -> Buffer:
        """What follows the fields."""
        if self.bits(0, -self.position % 8):
            raise CorruptError("its plan is not padded with zeros")
        return self._source[self.position >> 3 :]


def padded[T](items: Sequence[T], count: int, blank: T) -> Iterator[T]:
    """`count` values to pass to fields: the writer's `items`, or blanks for a reader."""
    return itertools.islice(itertools.chain(items, itertools.repeat(blank)), count)
