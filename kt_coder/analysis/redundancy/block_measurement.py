"""Code one block with one model, and hold the result against the model's bound."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from kt_coder.analysis.redundancy.splitting import block_jobs
from kt_coder.analysis.symbols.sequences import Input, Symbols
from kt_coder.coder.channel import Channel
from kt_coder.container.settings import limited_to
from kt_coder.errors import CorruptError
from kt_coder.jobs.queue import Job, Tick
from kt_coder.models.base import Coded, Curve, Guarantee, Model

# NML always meets its bound exactly, and KT does on constant input, so rounding must not decide.
TOLERANCE_BITS = 1e-6
_RELATIVE_TOLERANCE = 2.0**-50  # four roundings of a double; it matters from 10**9 bits on

_TRACE_POINTS = 128
_SHORTEST_SLICE = 16  # symbols; a multiple of 8, so that slices of bits end on bytes
_SHORTEST_PREFIX = 8


class Growth(NamedTuple):
    """A model's figures on the first `length` symbols, taken alone."""

    length: int
    regret_bits: float
    bound_bits: float


@dataclass(frozen=True)
class Measurement:
    """What a model spent on a sequence, in bits. Where no bound is proven, its fields are None."""

    model: str
    symbols: int
    coded_bits: int  # from running the coder; before padding to bytes, and with no frame
    log_loss_bits: float
    best_in_class_bits: float | None = None
    regret_bits: float | None = None  # log loss, less the best in class
    bound_bits: float | None = None
    slack_bits: float | None = None  # bound, less regret
    bound: str | None = None  # its name and source
    within_bound: bool | None = None  # in every block
    blocks: int = 1  # with more than one, each started afresh and the figures are sums
    verified: bool | None = None  # whether decoding restored the sequence, if that was tried
    rival: str | None = None  # whose log loss `best_in_class_bits` is
    is_bound: bool | None = None  # False for a consistency check
    model_reads: str = field(default="", compare=False)  # what `symbols` counts
    read: str = field(default="", compare=False)  # the input, in words
    trace: Curve = field(default=(), repr=False)
    growth: tuple[Growth, ...] = field(default=(), repr=False)  # within the first block

    def held_to(self, guarantee: Guarantee | None) -> Self:
        """The same code, judged by `guarantee`."""
        if guarantee is None:
            return self
        best, bound = float(guarantee.best_in_class_bits), float(guarantee.bound_bits)
        regret = self.log_loss_bits - best
        tolerance = TOLERANCE_BITS + _RELATIVE_TOLERANCE * self.log_loss_bits
        return replace(
            self,
            best_in_class_bits=best,
            regret_bits=regret,
            bound_bits=bound,
            slack_bits=bound - regret,
            bound=guarantee.bound,
            within_bound=regret <= bound + tolerance,
            rival=guarantee.rival,
            is_bound=guarantee.is_bound,
        )

    @classmethod
    def summed(cls, parts: Sequence[Measurement]) -> Self:
        """One model's total. Slack in one part does not make up for a broken bound in another."""

        def total(name: str) -> float | None:
            values = [getattr(part, name) for part in parts]
            return None if None in values else math.fsum(values)

        def joined(name: str) -> str | None:
            texts = {getattr(part, name) for part in parts}
            return None if None in texts else "; ".join(sorted(texts))

        trace: list[tuple[int, int]] = []
        symbols = coded_bits = 0
        for part in parts:
            trace += [(symbols + done, coded_bits + bits) for done, bits in part.trace]
            symbols += part.symbols
            coded_bits += part.coded_bits
        return cls(
            parts[0].model,
            symbols,
            coded_bits,
            math.fsum(part.log_loss_bits for part in parts),
            best_in_class_bits=total("best_in_class_bits"),
            regret_bits=total("regret_bits"),
            bound_bits=total("bound_bits"),
            slack_bits=total("slack_bits"),
            bound=joined("bound"),
            within_bound=_every(part.within_bound for part in parts),
            blocks=sum(part.blocks for part in parts),
            verified=_every(part.verified for part in parts),
            rival=joined("rival"),
            is_bound=_every(part.is_bound for part in parts),
            model_reads=joined("model_reads") or "",
            trace=tuple(trace),
            growth=parts[0].growth,
        )


def model_jobs(
    name: str, model: Model, sequence: Symbols, verify: bool, trace: bool, memlimit: int
) -> list[Job]:
    """One job for the sequence, or one for each block if memory requires. See `summed`."""
    model = limited_to(model, memlimit)
    form = sequence.model_for(model)
    widening = 8 if sequence.labels is None and sequence.kind == "bits" else 1
    widening = 1 if form.symbol_bits == 1 else widening

    def memory(size: int) -> int:
        # The block, its code, the coder's copy of that, and the restored block.
        return form.memory_to_write(widening * size) + 4 * widening * size

    measure = partial(_measure_block, name, model, verify, trace)
    block_size = model.block_size // widening if model.is_measured_in_blocks else None
    return block_jobs(measure, sequence, memory, memlimit, name, block_size)


def _measure_block(
    name: str, model: Model, verify: bool, trace: bool, block: Symbols, tick: Tick | None
) -> Measurement:
    given = form, data, count = block.input_for(model)
    watch = Tracer(count, trace, tick)
    coded, guarantee = form.measure(data, count, watch=watch)
    assert coded.log_loss_bits is not None
    is_own = form.is_declared or (form.symbol_bits == 1 and block.alphabet <= 2)
    found = Measurement(
        name,
        count,
        coded.coded_bits,
        coded.log_loss_bits,
        verified=_restores(coded, given, Tracer(count, False, tick)) if verify else None,
        model_reads=block.kind if is_own else "bits" if form.symbol_bits == 1 else "bytes",
        trace=watch.trace(coded.coded_bits, coded.curve),
    ).held_to(guarantee)
    measure_prefix = partial(_measure_block, name, model, False, False)
    return with_growth(found, block, measure_prefix, tick) if trace else found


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


def _restores(coded: Coded, given: Input, watch: Tracer) -> bool:
    try:
        return coded.model.decode(coded.payload, given.length, watch=watch) == bytes(given.data)
    except CorruptError:
        return False


def _every(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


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
