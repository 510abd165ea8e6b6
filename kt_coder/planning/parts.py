"""A part of a block: the spans that may come to share a recipe."""

import bisect
import copy
import itertools
import re
from collections.abc import Iterable

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.native.memory import Buffer
from kt_coder.planning.traits import ACTIVE, TRAITS, WINDOW_BITS, window_count
from kt_coder.transforms.registry import Step

type Span = tuple[int, int]  # start and stop

_ZEROS = re.compile(b"\0+")


class Part:
    def __init__(self, block: Buffer, member: Span | None = None) -> None:
        self.block = memoryview(block)
        self.spans: list[Span] = []
        self.traits = [0] * TRAITS
        self.repeated = self.echoed = 0  # of its active bytes: in long repeats, and in short ones
        self.long_repeats = 0
        self.dull_windows: Buffer = b""  # the block's
        self.member = member  # of an archive: the one in which it starts
        self.numbers: list[int] = []  # of the first parts that it has been made from
        self.is_recognised = False
        self.kind, self.grid = Kind.BINARY, Grid()
        self.keys: Step | None = None  # the transform, if it is made of keys that recur

    @property
    def size(self) -> int:
        return sum(stop - start for start, stop in self.spans)

    @property
    def active(self) -> int:
        return self.traits[ACTIVE]

    @property
    def fresh(self) -> int:
        """Its bytes outside runs and long repeats, which its time and size follow."""
        return max(self.active - self.repeated, self.active // 16)

    @property
    def work(self) -> int:
        """The time to code it, in fresh bytes. The others are mostly gated."""
        return self.fresh + (self.active - self.fresh) // 8

    @property
    def has_many_repeats(self) -> bool:
        return 10 * self.repeated >= self.active

    def share(self, *traits: int) -> float:
        return sum(self.traits[trait] for trait in traits) / max(self.active, 1)

    def add(self, spans: Iterable[Span], traits: Iterable[int]) -> None:
        self.traits = [mine + more for mine, more in zip(self.traits, traits, strict=True)]
        self.spans += spans

    def absorb(self, other: Part) -> None:
        self.add(other.spans, other.traits)
        self.numbers += other.numbers
        self.repeated += other.repeated
        self.echoed += other.echoed
        self.long_repeats += other.long_repeats
        self.tidy()

    def tidy(self) -> None:
        """Put the spans in order, and join those that touch."""
        joined: list[Span] = []
        for start, stop in sorted(self.spans):
            if joined and joined[-1][1] == start:
                start = joined.pop()[0]
            joined.append((start, stop))
        self.spans = joined

    def telling(self) -> Part:
        """Without its dull windows, of padding or repeats, if there are many."""
        if 8 * (self.active - self.repeated) > 7 * self.size:
            return self
        rest = copy.copy(self)
        rest.spans = [
            (max(run.start() << WINDOW_BITS, start), min(run.end() << WINDOW_BITS, stop))
            for start, stop in self.spans
            for run in _ZEROS.finditer(self.dull_windows, start >> WINDOW_BITS, stop >> WINDOW_BITS)
        ]
        return rest if rest.spans else self

    def longest(self) -> Span:
        return max(self.spans, key=lambda span: span[1] - span[0])

    def excerpt(self, size: int, piece: int, alignment: int = 1) -> bytes:
        return b"".join(self.block[start:stop] for start, stop in self.cuts(size, piece, alignment))

    def cuts(self, size: int, piece: int, alignment: int) -> list[Span]:
        """About `size` bytes, in evenly spread pieces that keep their place within `alignment`."""
        piece += -piece % alignment
        ends = list(itertools.accumulate(stop - start for start, stop in self.spans))
        count, cuts = max(round(size / piece), 1), []
        if ends[-1] <= count * piece:
            count, piece = 1, ends[-1]
        for number in range(count):
            at = ends[-1] * (2 * number + 1) // (2 * count) - piece // 2  # in the spans, joined
            index, left = bisect.bisect_right(ends, at), piece
            while left > 0 and index < len(ends):
                start, stop = self.spans[index]
                start = max(start, stop - (ends[index] - at))
                start += -start % alignment
                if (stop := min(start + left, stop) // alignment * alignment) > start:
                    cuts.append((start, stop))
                    left -= stop - start
                index += 1
        return cuts


def window_map(parts: list[Part]) -> bytearray:
    """The index of each window's part."""
    numbers = bytearray(window_count(len(parts[0].block)))
    for number, part in enumerate(parts):
        for start, stop in part.spans:
            first, last = start >> WINDOW_BITS, stop - 1 >> WINDOW_BITS
            numbers[first : last + 1] = bytes([number]) * (last + 1 - first)
    return numbers
