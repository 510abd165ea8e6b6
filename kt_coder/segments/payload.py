"""Carry out a plan. A payload is the head, and then each strand's code."""

import io
import itertools

from kt_coder.coder.channel import Watcher
from kt_coder.errors import CorruptError
from kt_coder.models.base import Coded, Model, Output
from kt_coder.models.stored import Stored
from kt_coder.native.memory import Buffer
from kt_coder.segments.fields import FieldReader, FieldWriter
from kt_coder.segments.head import BLANK_HEAD, Head, code_head
from kt_coder.segments.meter import Meter, curve_of
from kt_coder.segments.plan import Plan, Recipe, Strand, size_of


def write_payload(
    writer: Model, data: Buffer, plan: Plan, level: int, measure: bool, watch: Watcher | None
) -> Coded:
    """The head and the padding between codes count as log loss, since they are paid for."""
    *strands, copies = plan.strands()
    recipes, placed, codes, meters, done = [], dict(copies), [], [], 0
    for recipe, strand in zip(plan.recipes, strands, strict=True):
        joined, staged = transformed(data, recipe, strand)
        if _memory_for(recipe, staged) > (most := writer.memory(len(data))):  # readers refuse it
            joined, staged = transformed(data, recipe := recipe._replace(steps=()), strand)
            assert _memory_for(recipe, staged) <= most, "the tables are too large"
        meter = Meter(staged, watch, done, by_segment=measure)
        coded = recipe.model.encode(joined, len(joined), measure=measure, watch=meter.watcher)
        if len(coded.payload) >= len(joined):
            recipe = recipe._replace(kind=None, model=Stored())
            coded = recipe.model.encode(joined, len(joined), measure=measure)
            meter.mark_as_stored()
        del joined
        recipes.append(recipe)
        placed.update(staged)
        codes.append(coded)
        meters.append(meter)
        done += meter.size
    plan = Plan(recipes, [segment for _, segment in sorted(placed.items())])
    fields = FieldWriter()
    code_head(fields, Head(plan, [len(each.payload) for each in codes[:-1]]), len(data), level)
    payload = b"".join([fields.finish(), *(each.payload for each in codes)])
    coded_bits = 8 * (len(payload) - len(codes[-1].payload)) + codes[-1].coded_bits
    if not measure:
        return Coded(writer, payload, coded_bits, None)
    rounding = sum(each.coded_bits - (each.log_loss_bits or 0) for each in codes)
    return Coded(writer, payload, coded_bits, coded_bits - rounding, curve_of(meters, len(data)))


def transformed(data: Buffer, recipe: Recipe, strand: Strand) -> tuple[Buffer, Strand]:
    """What the recipe's model codes, and the segments with their stages filled in."""
    transforms = [step.start() for step in recipe.steps]
    joined, staged = io.BytesIO(), []
    for offset, segment in strand:
        piece, stages = memoryview(data)[offset : offset + segment.size], []
        for transform in transforms:
            piece = transform.forward(piece, offset)
            stages.append(len(piece))
        staged.append((offset, segment._replace(stages=tuple(stages))))
        if len(strand) == 1 and not transforms:
            return piece, staged
        joined.write(piece)
    return joined.getvalue(), staged


def read_head(payload: Buffer, size: int, level: int, memory: int) -> tuple[Plan, list[Buffer]]:
    """The plan and each strand's code. The plan may need `memory` bytes, beside the block."""
    fields = FieldReader(payload)
    plan, code_sizes = code_head(fields, BLANK_HEAD, size, level)
    # Strands are decoded one at a time.
    if (need := max(map(_memory_for, plan.recipes, plan.strands()[:-1], strict=True))) > memory:
        raise CorruptError(f"its plan needs {need} bytes of memory; level {level} has {memory}")
    codes = fields.finish()
    if sum(code_sizes) > len(codes):
        raise CorruptError("its payload is shorter than its codes")
    edges = [*itertools.accumulate(code_sizes, initial=0), len(codes)]
    return plan, [codes[start:stop] for start, stop in itertools.pairwise(edges)]


def _memory_for(recipe: Recipe, strand: Strand) -> int:
    size = size_of(strand)
    between_steps = max((sum(each.stages[:-1]) for _, each in strand), default=0)
    for_steps = sum(step.transform.memory for step in recipe.steps) + between_steps
    return size + max(recipe.model.memory(size), for_steps)


def read_payload(plan: Plan, codes: list[Buffer], size: int, watch: Watcher | None) -> bytes:
    *strands, copies = plan.strands()
    if len(plan.segments) == 1 and not plan.recipes[0].steps:  # the strand is the block
        return plan.recipes[0].model.decode(codes[0], size, watch=watch)
    output, done = Output(bytes(size)), 0
    for recipe, strand, code in zip(plan.recipes, strands, codes, strict=True):
        meter = Meter(strand, watch, done)
        joined = recipe.model.decode(code, size_of(strand), watch=meter.watcher)
        restore(output.getbuffer(), recipe, strand, joined)
        del joined
        done += meter.size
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
