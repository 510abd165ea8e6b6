"""A part of a block: the spans that may come to share a recipe."""

import bisect
import copy
import itertools
import re
from collections.abc import Iterable

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.native.memory import Buffer
from kt_coder.planning.traits import ACTIVE, TRAITS, WINDOW_BITS, count_traits, window_count
from kt_coder.transforms.registry import Step

type Span = tuple[int, int]  # start and stop

_RECOUNTED = 16 << 10
_ZEROS = re.compile(b"\0+")


class Part:
    def __init__(self, block: Buffer, member: Span | None = None) -> None:
        self.block = memoryview(block)
        self.spans: list[Span] = []
        self.traits = [0] * TRAITS
        self.repeated = self.echoed = 0  # of its active bytes: in long repeats, and in short ones
        self.dull_windows: Buffer = b""  # the block's
        self.member = member  # of an archive: the one in which it starts
        self.numbers: list[int] = []  # of the first parts that it has been made from
        self.is_recognised = False
        self.is_array = False  # then each span starts with a whole pixel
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
        self.tidy()

    def tidy(self) -> None:
        self.spans = joined(self.spans)

    def keep_only(self, spans: list[Span]) -> None:
        """If that is little of it, as a header is, its traits are counted again."""
        size, self.spans = self.size, spans
        if 0 < 2 * self.size < size:
            sample = self.excerpt(_RECOUNTED, 1024) or b"\0"
            counts = count_traits(sample)
            self.traits = [sum(counts[n::TRAITS]) * self.size // len(sample) for n in range(TRAITS)]
            self.repeated = self.echoed = 0
            self.is_recognised, self.grid = False, Grid()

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


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    found: list[Span] = []
    for start, stop in sorted(spans):
        if found and found[-1][1] == start:
            start = found.pop()[0]
        found.append((start, stop))
    return found


def without(spans: list[Span], holes: list[Span]) -> list[Span]:
    """Both are in order. An empty hole only cuts."""
    left = []
    for start, stop in spans:
        index = bisect.bisect(holes, start, key=lambda hole: hole[1])
        while index < len(holes) and holes[index][0] < stop:
            left.append((start, holes[index][0]))
            start, index = holes[index][1], index + 1
        left.append((start, stop))
    return [(start, stop) for start, stop in left if start < stop]


def window_map(parts: list[Part]) -> bytearray:
    """The index of each window's part."""
    numbers = bytearray(window_count(len(parts[0].block)))
    for number, part in enumerate(parts):
        for start, stop in part.spans:
            first, last = start >> WINDOW_BITS, stop - 1 >> WINDOW_BITS
            numbers[first : last + 1] = bytes([number]) * (last + 1 - first)
    return numbers
