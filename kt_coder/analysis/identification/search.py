"""Running Stubborn over a whole sequence, and noting what it does on the way."""

import dataclasses
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from kt_coder.analysis.identification.result import Identification, Switch
from kt_coder.analysis.identification.row_length import MAX_STRIDE, row_length
from kt_coder.analysis.symbols.sequences import Symbols, as_symbols
from kt_coder.models.base import BITS
from kt_coder.models.stubborn.binary_machines import BinaryRace
from kt_coder.models.stubborn.kt_machines import KT_CLASS, KTRace
from kt_coder.models.stubborn.race import KTMachine, Periodic, Race
from kt_coder.theory.stubborn_bounds import Certificate
from kt_coder.theory.stubborn_rule import MARGIN

MAX_BYTES = 16 << 20
MAX_LISTED_SWITCHES = 10_000
RUNNERS_UP = 5
_TRACE_POINTS = 200

# Where rows are independent, every multiple of the row length predicts equally well but for
# hundreds of bits of chance. Charging 400 bits for each doubling settles that for the shortest.
STRIDE_CLASS = KT_CLASS | {
    KTMachine(1, stride): round(100 * math.log2(stride / 4)) for stride in range(5, MAX_STRIDE + 1)
}

# Called with each further share of the work that is done. It may raise to stop the work.
type Progress = Callable[[float], None]


def identify(
    data: Any, symbols: str | None = None, *, progress: Progress = lambda share: None
) -> Identification:
    """Find the source that explains bytes, typed digits or an array of symbols.

    Bits are held against coins, Markov chains and noisy periodic patterns, and bytes against KT
    machines of several orders and strides. Unless `symbols` is "bits", "bytes" or "digits", a
    bytes object is read both ways, and the shorter explanation is returned.

    Only the first 16 MiB, or 2**27 bits, are examined; the result says if there was more.
    """
    if symbols is not None or not isinstance(data, bytes | bytearray | memoryview):
        sequence = as_symbols(data, symbols)
        return (_as_bits if sequence.alphabet == BITS else _as_bytes)(sequence, progress)
    as_bytes = _as_bytes(as_symbols(data, "bytes"), _part(progress, 0.75))
    to_beat = as_bytes.certificate.best_phi_bits
    as_bits = _as_bits(as_symbols(data, "bits"), _part(progress, 0.25), to_beat)
    if as_bits.certificate.best_phi_bits > to_beat:
        return as_bytes
    if isinstance(as_bits.hypothesis.machine, Periodic):
        return as_bits  # its bytes repeat too, but are not rows
    return dataclasses.replace(as_bits, row_length=as_bytes.row_length)


def _part(progress: Progress, whole: float) -> Progress:
    return lambda share: progress(whole * share)


def _as_bits(bits: Symbols, progress: Progress, to_beat: float = math.inf) -> Identification:
    return _run(BinaryRace(), bits, min(bits.count, 8 * MAX_BYTES), progress, to_beat)


def _as_bytes(sequence: Symbols, progress: Progress) -> Identification:
    count = min(sequence.count, MAX_BYTES)
    race, losses = KTRace(count, STRIDE_CLASS), {}
    for stride in range(1, MAX_STRIDE + 1):
        losses[stride] = race.scout(KTMachine(1, stride), sequence.data, count).log_loss_bits
        progress(0.8 / MAX_STRIDE)
    result = _run(race, sequence, count, _part(progress, 0.2), math.inf)
    return dataclasses.replace(result, row_length=row_length(losses, sequence.data))


def _run(
    race: Race, sequence: Symbols, count: int, progress: Progress, to_beat: float
) -> Identification:
    """Follow `count` symbols, or fewer if every machine comes to score more than `to_beat`."""
    first_machine = race.held.machine
    switches: deque[Switch] = deque(maxlen=MAX_LISTED_SWITCHES)
    stops = sorted({count * point // _TRACE_POINTS for point in range(_TRACE_POINTS + 1)})
    trace = [(0, 0.0)]
    for start, stop in itertools.pairwise(stops):
        switches.extend(_follow(race, sequence.data, start, stop))
        trace.append((stop, race.log_loss_bits))
        progress((stop - start) / count)
        if race.held.phi_bits > to_beat + MARGIN:
            break
    hypothesis, seen = race.held, trace[-1][0]
    leaders = list(itertools.islice(race.standings(sequence.data, seen), RUNNERS_UP + 1))
    return Identification(
        unit="bits" if sequence.alphabet == BITS else "bytes",
        symbols=seen,
        complete=seen == sequence.count,
        hypothesis=hypothesis,
        runners_up=[other for other in leaders if other.machine != hypothesis.machine][:RUNNERS_UP],
        row_length=None,
        first_machine=first_machine,
        switches=list(switches),
        switch_count=race.switches,
        mistakes=race.mistakes,
        log_loss_bits=race.log_loss_bits,
        certificate=Certificate.of(leaders[0].phi_bits, race.switches, race.gaps_bits),
        trace=trace,
    )


def _follow(race: Race, data: bytes, start: int, stop: int) -> Iterator[Switch]:
    while start < stop:
        switches, gaps_bits = race.switches, race.gaps_bits
        start = race.follow(data, start, stop)
        if race.switches > switches:
            yield Switch(start, race.held.machine, race.gaps_bits - gaps_bits)
