"""Code one block with one model, and hold the result against the model's bound."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from kt_coder.analysis.redundancy.splitting import block_jobs
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.coder.channel import Channel
from kt_coder.errors import CorruptError
from kt_coder.jobs.queue import Job, Tick
from kt_coder.models.base import BITS, Coded, Curve, Guarantee, Model

# NML always meets its bound exactly, and KT does on constant input, so rounding must not decide.
TOLERANCE_BITS = 1e-6
_RELATIVE_TOLERANCE = 2.0**-50  # four roundings of a double; it matters from 10**9 bits on

_TRACE_POINTS = 128
_SHORTEST_SLICE = 16  # symbols; a multiple of 8, so that slices of bits end on bytes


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
    trace: Curve = field(default=(), repr=False)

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
        )

    @classmethod
    def summed(cls, parts: Sequence[Measurement]) -> Self:
        """One model's total. Slack in one part does not make up for a broken bound in another."""

        def total(name: str) -> float | None:
            values = [getattr(part, name) for part in parts]
            return None if None in values else math.fsum(values)

        bounds = {part.bound for part in parts}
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
            bound=None if None in bounds else "; ".join(sorted(map(str, bounds))),
            within_bound=_every(part.within_bound for part in parts),
            blocks=sum(part.blocks for part in parts),
            verified=_every(part.verified for part in parts),
            trace=tuple(trace),
        )


def model_jobs(
    name: str, model: Model, sequence: Symbols, verify: bool, trace: bool, memlimit: int
) -> list[Job]:
    """One job for the sequence, or one for each block if memory requires. See `summed`."""

    widening = 8 if sequence.alphabet == BITS and model.alphabet != BITS else 1

    def memory(size: int) -> int:
        # The block, its code, the coder's copy of that, and the restored block.
        return model.memory(widening * size) + 4 * widening * size

    measure = partial(_measure_block, name, model, verify, trace)
    block_size = model.block_size // widening if model.is_measured_in_blocks else None
    return block_jobs(measure, sequence, memory, memlimit, name, block_size)


def _measure_block(
    name: str, model: Model, verify: bool, trace: bool, block: Symbols, tick: Tick | None
) -> Measurement:
    block = block.for_alphabet(model.alphabet)
    data, count = block.data, block.count
    watch = _Watcher(count, trace, tick)
    coded, guarantee = model.measure(data, count, watch=watch)
    assert coded.log_loss_bits is not None
    verified = _restores(coded, block, _Watcher(count, False, tick)) if verify else None
    points = watch.trace(coded)
    return Measurement(
        name, count, coded.coded_bits, coded.log_loss_bits, verified=verified, trace=points
    ).held_to(guarantee)


def _restores(coded: Coded, block: Symbols, watch: _Watcher) -> bool:
    try:
        return coded.model.decode(coded.payload, block.count, watch=watch) == block.data
    except CorruptError:
        return False


def _every(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


class _Watcher:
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

    def trace(self, coded: Coded) -> Curve:
        if not self._tracing or not self._count:
            return ()
        done, bits = np.array([(0, 0), *(coded.curve or self._points)]).T
        # The last point takes in the short last step, which alone would look like a spike.
        places = range(self._step, self._count - self._step, self._step)
        points = zip(places, np.interp(places, done, bits).astype(int).tolist(), strict=True)
        return (*points, (self._count, coded.coded_bits))
