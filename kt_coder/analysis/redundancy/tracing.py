"""What plots need beyond the totals: the code's length along a sequence, and regret on prefixes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kt_coder.analysis.redundancy.result import Growth, Measurement
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.coder.channel import Channel
from kt_coder.jobs.job import Tick
from kt_coder.models.base import Curve

_TRACE_POINTS = 128
_SHORTEST_SLICE = 16  # symbols; a multiple of 8, so that slices of bits end on bytes
_SHORTEST_PREFIX = 8


class Tracer:
    """Reports progress, and notes how long the code is after each slice."""

    def __init__(self, count: int, tracing: bool, tick: Tick | None) -> None:
        self._count, self._tracing, self._tick = count, tracing, tick
        self._step = (-(-count // (_TRACE_POINTS * _SHORTEST_SLICE)) or 1) * _SHORTEST_SLICE
        self._points: list[tuple[int, int]] = []

    def __call__(self, channel: Channel, done: int) -> None:
        if self._tick:
            self._tick(min(done / max(self._count, 1), 1))
        if not self._tracing:
            return
        if done == 0:
            self._points = []
            channel.slice_symbols = min(channel.slice_symbols, self._step)
        else:
            self._points.append((done, channel.coded_bits))

    def trace(self, coded_bits: int, curve: Curve = ()) -> Curve:
        if not self._tracing or not self._count:
            return ()
        done, bits = np.array([(0, 0), *(curve or self._points)]).T
        # The last point takes in the short last step, which alone would look like a spike.
        places = range(self._step, self._count - self._step, self._step)
        points = zip(places, np.interp(places, done, bits).astype(int).tolist(), strict=True)
        return (*points, (self._count, coded_bits))


def with_growth(
    found: Measurement,
    block: Symbols,
    measure: Callable[[Symbols, Tick | None], Measurement],
    tick: Tick | None,
) -> Measurement:
    """From the first half, quarter and so on, which together take as long as the whole."""
    if found.regret_bits is None or found.bound_bits is None or not found.symbols:
        return found
    growth = []
    for shift in range((block.count // _SHORTEST_PREFIX).bit_length() - 1, 0, -1):
        prefix = block.first(block.count >> shift)
        part = measure(prefix, tick)
        if part.regret_bits is not None and part.bound_bits is not None:
            growth.append(Growth(prefix.count, part.regret_bits, part.bound_bits))
    whole = Growth(block.count, found.regret_bits, found.bound_bits)
    return replace(found, growth=(*growth, whole))
