"""Carry out a plan. A payload is the head, and then each strand's code."""

import contextlib
import functools
import io
import itertools
from collections.abc import Callable
from typing import NamedTuple

from kt_coder.coder.channel import Watcher
from kt_coder.errors import CorruptError
from kt_coder.models.base import Coded, Model, Output
from kt_coder.models.stored import Stored
from kt_coder.native.memory import Buffer
from kt_coder.native.sharing import side_by_side
from kt_coder.segments.fields import FieldReader, FieldWriter
from kt_coder.segments.head import BLANK_HEAD, Head, code_head
from kt_coder.segments.meter import Meter, Tally, curve_of
from kt_coder.segments.plan import Plan, Recipe, Segment, Strand, size_of

_WORTH_A_THREAD = 64 << 10  # bytes of a strand
_SHORT_BLOCK = 4096  # its head takes as long to work out as its code, and so is remembered
_SHORT_HEAD = 3  # bytes; the usual ones have no more
_STORED = Stored()


class _Written(NamedTuple):
    recipe: Recipe  # as it was carried out
    strand: Strand  # with its stages
    coded: Coded
    meter: Meter | None


def write_payload(
    writer: Model, data: Buffer, plan: Plan, level: int, measure: bool, watch: Watcher | None
) -> Coded:
    """The head and the padding between codes count as log loss, since they are paid for."""
    *strands, copies = plan.strands()
    size, tally = len(data), Tally(watch) if watch else None
    most = writer.memory(size)

    def write(index: int) -> _Written:
        return _write_strand(data, plan.recipes[index], strands[index], most, measure, tally)

    if size < _SHORT_BLOCK and len(plan.segments) == 1:
        written = [only := write(0)]
        head = _short_head(only.recipe, only.strand[0][1], level)
    else:
        written = _largest_first(write, list(map(size_of, strands)), most)
        placed = sorted(itertools.chain(copies, *(each.strand for each in written)))
        plan = Plan([each.recipe for each in written], [segment for _, segment in placed])
        head = _head(plan, [len(each.coded.payload) for each in written[:-1]], size, level)
    codes = [each.coded for each in written]
    payload = b"".join([head, *[each.payload for each in codes]])
    coded_bits = 8 * (len(payload) - len(codes[-1].payload)) + codes[-1].coded_bits
    if not measure:
        return Coded(writer, payload, coded_bits, None)
    rounding = sum(each.coded_bits - (each.log_loss_bits or 0) for each in codes)
    curve = curve_of([each.meter for each in written if each.meter], size)
    return Coded(writer, payload, coded_bits, coded_bits - rounding, curve)


def _write_strand(
    data: Buffer, recipe: Recipe, strand: Strand, most: int, measure: bool, tally: Tally | None
) -> _Written:
    joined, staged = transformed(data, recipe, strand)
    if _memory_for(recipe, staged) > most:  # readers refuse it
        joined, staged = transformed(data, recipe := recipe._replace(steps=()), strand)
        assert _memory_for(recipe, staged) <= most, "the tables are too large"
    meter = Meter(staged, tally, by_segment=measure) if tally or measure else None
    coded = recipe.model.encode(joined, len(joined), measure=measure, watch=meter)
    if len(coded.payload) >= len(joined):
        recipe = Recipe(None, recipe.steps, _STORED)
        coded = _STORED.encode(joined, len(joined), measure=measure)
    if meter and not recipe.model.can_be_followed:
        meter.spread(coded.coded_bits)
    return _Written(recipe, staged, coded, meter)


def _largest_first[T](code: Callable[[int], T], sizes: list[int], memory: int) -> list[T]:
    """`code` of each strand's index. Strands share no state, so threads may take some."""
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    helpers = sum(size >= _WORTH_A_THREAD for size in sizes) - 1
    results = side_by_side([functools.partial(code, index) for index in order], helpers, memory)
    return [results[order.index(index)] for index in range(len(sizes))]


def _head(plan: Plan, code_sizes: list[int], size: int, level: int) -> bytes:
    code_head(fields := FieldWriter(), Head(plan, code_sizes), size, level)
    return fields.finish()


@functools.lru_cache(_SHORT_BLOCK)
def _short_head(recipe: Recipe, segment: Segment, level: int) -> bytes:
    return _head(Plan([recipe], [segment]), [], segment.size, level)


def transformed(data: Buffer, recipe: Recipe, strand: Strand) -> tuple[Buffer, Strand]:
    """What the recipe's model codes, and the segments with their stages filled in."""
    if len(strand) == 1 and not recipe.steps:
        offset, segment = strand[0]
        piece = memoryview(data)[offset : offset + segment.size]
        return piece, [(offset, Segment(segment.size, segment.recipe))]
    transforms = [step.start() for step in recipe.steps]
    joined, staged = io.BytesIO(), []
    for offset, segment in strand:
        piece, stages = memoryview(data)[offset : offset + segment.size], []
        for transform in transforms:
            piece = transform.forward(piece, offset)
            stages.append(len(piece))
        staged.append((offset, segment._replace(stages=tuple(stages))))
        joined.write(piece)
    return joined.getvalue(), staged


def read_head(payload: Buffer, size: int, level: int, memory: int) -> tuple[Plan, list[Buffer]]:
    """The plan and each strand's code. The plan may need `memory` bytes, beside the block."""
    for length in range(1, _SHORT_HEAD + 1) if size < _SHORT_BLOCK else ():
        if plan := _short_plan(bytes(payload[:length]), size, level, memory):
            return plan, [payload[length:]]
    fields = FieldReader(payload)
    plan, code_sizes = code_head(fields, BLANK_HEAD, size, level)
    if (need := _most_memory(plan)) > memory:  # on each thread
        raise CorruptError(f"its plan needs {need} bytes of memory; level {level} has {memory}")
    codes = fields.finish()
    if sum(code_sizes) > len(codes):
        raise CorruptError("its payload is shorter than its codes")
    edges = [*itertools.accumulate(code_sizes, initial=0), len(codes)]
    return plan, [codes[start:stop] for start, stop in itertools.pairwise(edges)]


@functools.lru_cache(_SHORT_BLOCK)
def _short_plan(head: bytes, size: int, level: int, memory: int) -> Plan | None:
    """None unless those bytes are a whole, sound head of one strand."""
    with contextlib.suppress(CorruptError):
        plan = code_head(fields := FieldReader(head), BLANK_HEAD, size, level).plan
        if not fields.finish() and len(plan.recipes) == 1 and _most_memory(plan) <= memory:
            return plan
    return None


def _most_memory(plan: Plan) -> int:
    return max(map(_memory_for, plan.recipes, plan.strands()[:-1], strict=True))


def _memory_for(recipe: Recipe, strand: Strand) -> int:
    size = size_of(strand)
    if not recipe.steps:
        return size + recipe.model.memory(size)
    between_steps = max((sum(each.stages[:-1]) for _, each in strand), default=0)
    for_steps = sum(step.transform.memory for step in recipe.steps) + between_steps
    return size + max(recipe.model.memory(size), for_steps)


def read_payload(plan: Plan, codes: list[Buffer], size: int, watch: Watcher | None) -> bytes:
    if len(plan.segments) == 1 and not plan.recipes[0].steps:  # the strand is the block
        return plan.recipes[0].model.decode(codes[0], size, watch=watch)
    *strands, copies = plan.strands()
    output, tally = Output(bytes(size)), Tally(watch) if watch else None

    def read(index: int) -> None:
        recipe, strand = plan.recipes[index], strands[index]
        meter = Meter(strand, tally) if tally else None
        joined = recipe.model.decode(codes[index], size_of(strand), watch=meter)
        restore(output.getbuffer(), recipe, strand, joined)

    if len(strands) == 1:
        read(0)
    else:
        memory = _most_memory(plan) + max(map(len, codes))  # the coder copies its code
        _largest_first(read, list(map(size_of, strands)), memory)
    with output.getbuffer() as block:
        for offset, copy in copies:
            _repeat(block, offset - copy.distance, offset, offset + copy.size)
    return output.getvalue()


def restore(block: Buffer, recipe: Recipe, strand: Strand, joined: Buffer) -> None:
    """The inverse of `transformed`: put each segment in its place in `block`."""
    transforms, rest = [step.start() for step in recipe.steps], memoryview(joined)
    for offset, segment in strand:
        piece, rest = rest[: segment.size_in_strand], rest[segment.size_in_strand :]
        place = block[offset : offset + segment.size]
        if not transforms:
            place[:] = piece
        for index in reversed(range(len(transforms))):
            before = memoryview(bytearray(segment.stages[index - 1])) if index else place
            transforms[index].inverse(piece, before, offset)
            piece = before


def _repeat(block: Buffer, source: int, start: int, stop: int) -> None:
    """A copy may overlap its source, and then repeats what it has just written."""
    while start < stop:
        count = min(start - source, stop - start)
        block[start : start + count] = block[source : source + count]
        start += count
