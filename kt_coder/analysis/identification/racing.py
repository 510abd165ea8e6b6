"""Running Stubborn over a whole sequence, and noting what it does on the way."""

import dataclasses
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kt_coder.analysis.identification.row_length import MAX_STRIDE, row_length
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.models.stubborn.binary_machines import BinaryRace
from kt_coder.models.stubborn.kt_machines import KTRace, kt_class
from kt_coder.models.stubborn.race import KTMachine, Machine, Race, Standing
from kt_coder.native.memory import Buffer
from kt_coder.theory.rhythms import running_losses
from kt_coder.theory.stubborn_bounds import Certificate
from kt_coder.theory.stubborn_rule import machine_size

MAX_LISTED_SWITCHES = 10_000
RUNNERS_UP = 5
_TRACE_POINTS = 200
_MOST_STRETCHES, _SHORTEST_STRETCH = 1 << 13, 32  # after which a long stride's loss is noted

# Decisions depend on the alphabet's order. Up to here, one estimator for all does as well.
_FEW_SYMBOLS = 8

# Without it, a high order would win on noise, by contexts that never recur and so learn nothing.
_UNIFORM = KTMachine(0, 1, learns=False)

# Where rows are independent, every multiple of the row length predicts equally well but for
# hundreds of bits of chance. Charging 400 bits for each doubling settles that for the shortest.
_LONG_STRIDES = {
    KTMachine(1, stride): round(100 * math.log2(stride / 4)) for stride in range(5, MAX_STRIDE + 1)
}

# Called with each further share of the work that is done. It may raise to stop the work.
type Progress = Callable[[float], None]


class Switch(NamedTuple):
    position: int  # the number of symbols seen
    machine: Machine  # held from there on
    gap_bits: float  # how far the old one had fallen behind it


@dataclasses.dataclass(frozen=True)
class Run:
    symbols: int  # how many were examined
    hypothesis: Standing  # the machine held at the end
    runners_up: list[Standing]
    row_length: int | None  # if the bytes look like a table of fixed-width records
    first_machine: Machine
    switches: list[Switch] = dataclasses.field(repr=False)  # the latest 10,000
    switch_count: int
    mistakes: int  # symbols other than the guess of the machine held at the time
    log_loss_bits: float  # of coding each symbol with the machine held at the time
    certificate: Certificate
    trace: list[tuple[int, float]] = dataclasses.field(repr=False)  # the log loss up to positions


def part(progress: Progress, whole: float) -> Progress:
    return lambda share: progress(whole * share)


def least_score_on_bits(sequence: Symbols) -> float:
    """Of the machines that `run_stubborn` would race, from counts and so in far less time."""
    race = BinaryRace(skips_openings=True)
    return next(race.standings(sequence.packed(), sequence.count)).phi_bits


def run_stubborn(sequence: Symbols, progress: Progress) -> Run:
    """No machine imagines zeros before the start, which would make the first label special."""
    if sequence.is_binary:
        return _run(BinaryRace(skips_openings=True), sequence.packed(), sequence.count, progress)
    data, count, alphabet = sequence.data, sequence.count, sequence.alphabet
    shapes = kt_class(alphabet, by_decisions=True)
    listed = [_UNIFORM, *(each._replace(by_decisions=alphabet > _FEW_SYMBOLS) for each in shapes)]
    machines = {machine: machine_size(index) for index, machine in enumerate(listed)}
    has_rows = sequence.kind == "bytes"
    race = KTRace(len(data), machines | _LONG_STRIDES if has_rows else machines, alphabet)
    race.skip_openings(count)
    if not has_rows:
        return _run(race, data, count, progress)
    by_stride = {}
    stretch = max(count // _MOST_STRETCHES, _SHORTEST_STRETCH)
    for stride in range(1, MAX_STRIDE + 1):
        losses = running_losses(data, count, alphabet, False, stride, stretch=stretch)
        by_stride[stride] = float(losses[-1])
        if (machine := KTMachine(1, stride)) in _LONG_STRIDES:
            race.foretell(machine, losses, stretch)
        progress(0.5 / MAX_STRIDE)
    run = _run(race, data, count, part(progress, 0.5))
    return dataclasses.replace(run, row_length=row_length(by_stride, data))


def _run(race: Race, data: Buffer, count: int, progress: Progress) -> Run:
    first_machine = race.held.machine
    switches: deque[Switch] = deque(maxlen=MAX_LISTED_SWITCHES)
    stops = sorted({count * point // _TRACE_POINTS for point in range(_TRACE_POINTS + 1)})
    trace = [(0, 0.0)]
    for start, stop in itertools.pairwise(stops):
        switches.extend(_follow(race, data, start, stop))
        trace.append((stop, race.log_loss_bits))
        progress((stop - start) / count)
    hypothesis = race.held
    leaders = list(itertools.islice(race.standings(data, count), RUNNERS_UP + 1))
    return Run(
        symbols=count,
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


def _follow(race: Race, data: Buffer, start: int, stop: int) -> Iterator[Switch]:
    while start < stop:
        switches, gaps_bits = race.switches, race.gaps_bits
        start = race.follow(data, start, stop)
        if race.switches > switches:
            yield Switch(start, race.held.machine, race.gaps_bits - gaps_bits)
