"""The `mix` model: plan a block, carry out the plan, and keep that code unless a simpler wins."""

import copy
from collections.abc import Sequence
from functools import partial

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import DIRECTIONS, ENCODE
from kt_coder.models import registry
from kt_coder.models.base import BYTES, Coded, Guarantee, Model, Option, Predictor
from kt_coder.models.mix.chunks import code_chunks
from kt_coder.models.mix.described import Described, hashed_bytes
from kt_coder.models.mix.fallback import TREE_LEAD_BITS, TREE_LEVEL, shortest
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.stored import Stored
from kt_coder.models.weighting.tree_depth import most_auto_bytes
from kt_coder.native.arrays import Array
from kt_coder.native.buffers import as_bytes
from kt_coder.native.forking import no_fork
from kt_coder.native.kernel import Kernel
from kt_coder.native.memory import Buffer
from kt_coder.segments.payload import read_head, read_payload, write_payload
from kt_coder.segments.plan import Plan
lazy from kt_coder.models import markov, used_bytes
lazy from kt_coder.models.weighting import tree
lazy from kt_coder.native.catalogue import kernels_in
lazy from kt_coder.planning import planner
lazy from kt_coder.segments import contents, format_1

CHOICE_BITS = 8  # the byte of the block's header that says which code won

_OVER_TREE_BITS = CHOICE_BITS + TREE_LEAD_BITS + 8  # the last byte covers the coder's rounding
_OTHER_TABLES = 16 << 20


class Mix(Model):
    """Many KT contexts and match models, mixed. Higher levels are smaller and slower."""

    name = "mix"
    options = (Option("level", range(1, 10), 5),)
    alphabet = BYTES
    is_measured_in_blocks = True
    _arrays: Sequence[Array] = ()

    def __init__(self, level: int = 5) -> None:
        super().__init__(level)
        self.block_size = (16 if self.level < 3 else 32) << 20

    @property
    def level(self) -> int:
        return self.values[0]

    def memory(self, size: int) -> int:
        """No plan may need more, so this is part of the format. `size` more holds a strand."""
        return hashed_bytes(preset(Kind.TEXT, self.level), size) + _OTHER_TABLES + size

    def memory_to_write(self, size: int) -> int:
        return max(self.memory(size), (most_auto_bytes(size) + size) * (self.level >= TREE_LEVEL))

    def predictor(self) -> Predictor:
        """Streams of `Encoder.encode_with` depend on this description."""
        return Described(preset(Kind.TEXT, self.level)).predictor()

    def kernels(self) -> list[Kernel]:
        shapes = sorted({preset(kind, self.level).shape() for kind in Kind})
        loops = [code_chunks[mode, *shape] for mode in DIRECTIONS for shape in shapes]
        simpler = [markov.code_bytes] + [tree.code_symbols] * (self.level >= TREE_LEVEL)
        loops += [loop[mode] for mode in DIRECTIONS for loop in simpler]
        return [
            *loops,
            used_bytes.code_flags,
            *kernels_in("transforms", "planning", "theory.tree_search"),
        ]

    def told_of(self, arrays: Sequence[Array]) -> Model:
        told = copy.copy(self)
        told._arrays = arrays
        return told

    def in_format(self, version: int) -> Model:
        return _Format1(self.level) if version == 1 else self

    def segments(self, payload: Buffer, size: int) -> list[contents.Entry]:
        return contents.list_segments(*self._read_head(payload, size))

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        with no_fork:
            plan_block = planner.plan_block  # its first use imports it
        # A new channel tells the watcher that nothing is done yet, and so lets it cancel.
        pause = partial(Channel, ENCODE, watch=watch)
        plan = plan_block(data, self.level, pause, self._arrays)
        best = write_payload(self, data, plan, self.level, measure, watch)
        if len(best.payload) >= count:
            best = Stored().encode(data, count, measure=measure)

        def code(name: str) -> Coded:
            return registry.parse(name).encode(data, count, measure=measure, watch=watch)

        best = shortest(best, data, self.level, code, pause)
        log_loss = None if best.log_loss_bits is None else best.log_loss_bits + CHOICE_BITS
        return best._replace(coded_bits=best.coded_bits + CHOICE_BITS, log_loss_bits=log_loss)

    def _guarantee(self, data: Buffer, count: int) -> Guarantee | None:
        has_fallback = self.level >= TREE_LEVEL and registry.is_built_in(self)
        if not has_fallback or not (of_tree := tree.Tree().guarantee(data, count)):
            return None
        return of_tree._replace(
            bound_bits=of_tree.bound_bits + _OVER_TREE_BITS,
            bound=f"that of tree on the bytes that occur, plus {_OVER_TREE_BITS} bits",
        )

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        return read_payload(*self._read_head(payload, count), count, watch)

    def _read_head(self, payload: Buffer, size: int) -> tuple[Plan, list[Buffer]]:
        return read_head(as_bytes(payload), size, self.level, self.memory(size))


class _Format1(Mix):
    """Only reads."""

    def segments(self, payload: Buffer, size: int) -> list[contents.Entry]:
        return [contents.entry_for(format_1.recipe_in(payload, self.level), 0, size, len(payload))]

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        with no_fork:
            read = format_1.read_payload  # its first use imports it
        return read(as_bytes(payload), count, self.level, watch)
