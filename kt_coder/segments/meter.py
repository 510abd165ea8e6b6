"""Follow a strand's coder, to tell progress and costs by places in the block."""

import itertools
import threading

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.models.base import Curve
from kt_coder.segments.plan import Strand


class Tally:
    """Tells `watch` how much of a block its strands have done, from one thread at a time."""

    def __init__(self, watch: Watcher) -> None:
        self._watch, self._done = watch, 0
        self._lock = threading.Lock()

    def add(self, channel: Channel, amount: int, is_start: bool) -> None:
        with self._lock:
            self._done += amount
            self._watch(channel, 0 if is_start else self._done)


class Meter:
    """A watcher that passes progress on to `tally`.

    With `by_segment`, it also stops the coder at each segment's end and notes the code's length.
    """

    def __init__(
        self, strand: Strand, tally: Tally | None = None, by_segment: bool = False
    ) -> None:
        self.strand, self._tally, self._by_segment = strand, tally, by_segment
        self.size = sum(segment.size for _, segment in strand)
        self._ends = list(itertools.accumulate(segment.size_in_strand for _, segment in strand))
        # For each segment: how much of it is done at each stop, and its bits since the last.
        self.stops: list[list[tuple[int, int]]] = [[] for _ in strand]
        self._done = self._current = self._bits = self._slice = 0

    def __call__(self, channel: Channel, done: int) -> None:
        if self._tally:
            before, self._done = self._done, done and done * self.size // self._ends[-1]
            self._tally.add(channel, self._done - before, is_start=not done)
        if not self._by_segment:
            return
        if done == 0:
            self._slice = channel.slice_symbols
        else:
            self._note(done, channel.coded_bits)
        while self._current < len(self._ends) and self._ends[self._current] <= done:
            self._current += 1
        if self._current < len(self._ends):
            channel.slice_symbols = min(self._slice, self._ends[self._current] - done)

    def spread(self, bits: int) -> None:
        """Share a code evenly among the bytes, where it cannot be followed through them."""
        ends = [0, *self._ends]
        sums = itertools.pairwise(bits * end // max(ends[-1], 1) for end in ends)
        self.stops = [
            [(segment.size, after - before)]
            for (_, segment), (before, after) in zip(self.strand, sums, strict=True)
        ]

    def _note(self, done: int, bits: int) -> None:
        segment = self.strand[self._current][1]
        left = (self._ends[self._current] - done) * segment.size // segment.size_in_strand
        self.stops[self._current].append((segment.size - left, bits - self._bits))
        self._bits = bits


def curve_of(meters: list[Meter], size: int) -> Curve:
    """The strands' bits, in the order of the block. Copies cost nothing here."""
    points, total = [(0, 0)], 0
    pairs = (pair for meter in meters for pair in zip(meter.strand, meter.stops, strict=True))
    for (offset, _), stops in sorted(pairs):
        points.append((offset, total))
        for done, bits in stops:
            points.append((offset + done, total := total + bits))
    return (*points, (size, total))
