"""Code one block with one model, and hold the result against the model's bound."""

from collections.abc import Iterator
from functools import partial

from kt_coder.analysis.redundancy.result import Measurement
from kt_coder.analysis.redundancy.splitting import block_jobs
from kt_coder.analysis.redundancy.tracing import Tracer, with_growth
from kt_coder.analysis.symbols.sequences import Input, Symbols
from kt_coder.errors import CorruptError
from kt_coder.jobs.job import Job, Tick
from kt_coder.jobs.limits import limited_to
from kt_coder.models.base import Coded, Model
from kt_coder.native.arrays import ENDLESS, within
from kt_coder.planning.headers import arrays_in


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
    jobs = block_jobs(measure, sequence, memory, memlimit, name, block_size)
    if not model.is_measured_in_blocks or sequence.kind != "bytes":
        return jobs
    told = _told_of_arrays(model, sequence, [job.arguments[0] for job in jobs])
    return [
        job._replace(function=partial(_measure_block, name, each, verify, trace))
        for job, each in zip(jobs, told, strict=True)
    ]


def _told_of_arrays(model: Model, whole: Symbols, blocks: list[Symbols]) -> Iterator[Model]:
    """As in a file, each block hears of its share of what a header in the first describes."""
    arrays, start = arrays_in(whole.data[: len(blocks[0].data)], 0, ENDLESS), 0
    for block in blocks:
        yield model.told_of(within(arrays, start, stop := start + len(block.data), start))
        start = stop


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


def _restores(coded: Coded, given: Input, watch: Tracer) -> bool:
    try:
        return coded.model.decode(coded.payload, given.length, watch=watch) == bytes(given.data)
    except CorruptError:
        return False
