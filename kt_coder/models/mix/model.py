"""The `mix` model: plan a block, run the engine, and keep the smallest of four codes."""

from functools import partial

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import DIRECTIONS, ENCODE
from kt_coder.models import registry
from kt_coder.models.base import BYTES, Coded, Model, Option, Predictor
from kt_coder.models.mix import presets
from kt_coder.models.mix.byte_code import fitted_depths, new_byte_code
from kt_coder.models.mix.chunks import MAX_STEPS, code_chunks, new_chunks
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.engine import Engine, new_engine
from kt_coder.models.mix.fallback import kt_lengths
from kt_coder.models.mix.layout import Layout
from kt_coder.models.mix.matches import match_table_bits
from kt_coder.models.mix.plan import Kind, Plan, code_plan
from kt_coder.models.stored import Stored
from kt_coder.native.kernel import Kernel
from kt_coder.native.memory import Buffer
from kt_coder.planning.periods import compare_distances
from kt_coder.planning.survey import byte_counts, choose_plan
from kt_coder.transforms.samples import rewrite_slice
from kt_coder.transforms.x86 import rewrite_addresses
lazy from kt_coder.models import markov
lazy from kt_coder.models.mix.online import OnlineMixer
lazy from kt_coder.models.stepwise import Stepwise

_MIN_SIZE_TO_FIT = 1 << 17  # a fitted byte code takes 51 bytes to state
_ROUNDING_BITS = 2  # by which `kt_lengths` can exceed the length of a real code
_OTHER_TABLES = 16 << 20  # an upper bound on the weights, the gate and the features


class Mix(Model):
    """Many KT contexts and match models, mixed. Higher levels are smaller and slower."""

    name = "mix"
    options = (Option("level", range(1, 10), 5),)
    alphabet = BYTES

    def __init__(self, level: int = 5) -> None:
        super().__init__(level)
        self.block_size = presets.block_size(self.level)

    @property
    def level(self) -> int:
        return self.values[0]

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        """Never larger than the data, or than its order-0 or order-1 KT code."""
        best = super()._encode(data, count, measure, watch)
        if len(best.payload) >= count:
            best = Stored().encode(data, count, measure=measure)
        limit = best.coded_bits + _ROUNDING_BITS
        for order, length in enumerate(kt_lengths(data, limit)):
            if length <= limit:
                chain = registry.parse(f"markov:order={order}")
                rival = chain.encode(data, count, measure=measure, watch=watch)
                best = min(best, rival, key=lambda coded: len(coded.payload))
        return best

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        if channel.decoding:
            plan = code_plan(channel, Plan(Kind.TEXT))
            self._run(channel, data, plan)
            plan.run_filter(data, undo=True)
        else:
            plan = choose_plan(data, self._trial_size)
            data = _filtered(data, plan)
            if count >= _MIN_SIZE_TO_FIT and presets.describe(plan.kind, self.level).fits_byte_code:
                plan = plan._replace(depths=fitted_depths(byte_counts(data)))
            self._run(channel, data, code_plan(channel, plan))

    def memory(self, size: int) -> int:
        descriptions = (presets.describe(kind, self.level) for kind in Kind)
        hashed = max(
            (1 << counter_table_bits(each, size)) + (1 << match_table_bits(each, size))
            for each in descriptions
        )
        return hashed + _OTHER_TABLES + size  # a filter works on a copy

    def predictor(self) -> Predictor:
        return Stepwise(partial(_online_mixer, self.level), BYTES)

    def kernels(self) -> list[Kernel]:
        shapes = sorted({presets.describe(kind, self.level).shape() for kind in Kind})
        loops = [code_chunks[mode, *shape] for mode in DIRECTIONS for shape in shapes]
        fallbacks = [markov.code_bytes[mode] for mode in DIRECTIONS]
        return [*loops, *fallbacks, rewrite_addresses, rewrite_slice, compare_distances]

    def _run(self, channel: Channel, data: Buffer, plan: Plan) -> None:
        chunks = new_chunks(_engine(self.level, plan, len(data)), len(data))
        shape = presets.describe(plan.kind, self.level).shape()
        channel.run(code_chunks, chunks, data, len(data), *shape, steps=MAX_STEPS)

    def _trial_size(self, excerpt: Buffer, plan: Plan) -> int:
        channel = Channel(ENCODE)
        self._run(channel, _filtered(excerpt, plan), plan)
        return channel.coded_bits


def _engine(level: int, plan: Plan, size: int) -> Engine:
    layout = Layout(element=plan.element, row=plan.row, origin=plan.origin)
    return new_engine(presets.describe(plan.kind, level), new_byte_code(plan.depths), layout, size)


def _online_mixer(level: int, size: int) -> OnlineMixer:
    shape = presets.describe(Kind.TEXT, level).shape()
    return OnlineMixer(_engine(level, Plan(Kind.TEXT), size), shape)


def _filtered(data: Buffer, plan: Plan) -> Buffer:
    if not plan.has_filter:
        return data
    copy = bytearray(data)
    plan.run_filter(copy, undo=False)
    return copy
