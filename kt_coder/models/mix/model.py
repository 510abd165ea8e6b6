"""The `mix` model: plan a block, carry out the plan, and keep that code unless a simpler wins."""

from collections.abc import Callable, Sequence
from typing import ClassVar, cast

from kt_coder.coder.channel import Watcher, uniform_step
from kt_coder.coder.range_coder import DIRECTIONS, MEASURE
from kt_coder.models import registry
from kt_coder.models.base import BYTES, Coded, Guarantee, Model, Option, Predictor
from kt_coder.models.mix import fallback
from kt_coder.models.mix.chunks import code_chunks
from kt_coder.models.mix.deflate_marks import MARKS
from kt_coder.models.mix.described import Described, most_table_bytes
from kt_coder.models.mix.fallback import TREE_LEAD_BITS, TREE_LEVEL, shortest
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.planned import Planned, pause_for
from kt_coder.models.sorting.model import LAST_SORTING_LEVEL, Sorted, Sorting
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
lazy from kt_coder.unpacking import marks

CHOICE_BITS = 8  # the byte of the block's header that says which code won
UNPACKING_LEVEL = 4  # and above
MOST_UNPACKED = 192 << 20  # which keeps every level within the default memory limit

_SORTED = Sorted(Sorting())
_SHORT_SEARCH = 1 << 16  # bytes, below which loading a kernel would take longer than the search
_OVER_TREE_BITS = CHOICE_BITS + TREE_LEAD_BITS + 8  # the last byte covers the coder's rounding


class Mix(Planned):
    """Many KT contexts and match models, mixed. Higher levels are smaller and slower."""

    name = "mix"
    options: ClassVar[tuple[Option, ...]] = (Option("level", range(1, 10), 5),)
    alphabet = BYTES
    is_measured_in_blocks = True

    def __init__(self, level: int = 5) -> None:
        super().__init__(level)
        self.block_size = (16 if self.level < 3 else 32) << 20

    @property
    def level(self) -> int:
        return self.values[0]

    def memory(self, size: int) -> int:
        """No plan may need more, so this is part of the format. `size` more holds a strand."""
        return max(most_table_bytes(self.level, size), _SORTED.memory(size)) + size

    def memory_to_write(self, size: int) -> int:
        to_sort = _SORTED.memory_to_write(size) * (self.level <= LAST_SORTING_LEVEL)
        for_tree = most_auto_bytes(size) * (self.level >= TREE_LEVEL)
        return max(self.memory(size), max(to_sort, for_tree) + size)

    def predictor(self) -> Predictor:
        """Streams of `Encoder.encode_with` depend on this description."""
        return Described(preset(Kind.TEXT, self.level)).predictor()

    def kernels(self) -> list[Kernel]:
        shapes = sorted({preset(kind, self.level).shape() for kind in Kind})
        loops = [code_chunks[mode, *shape] for mode in DIRECTIONS for shape in shapes]
        simpler = [markov.code_bytes] + [tree.code_symbols] * (self.level >= TREE_LEVEL)
        loops += [loop[mode] for mode in DIRECTIONS for loop in simpler]
        loops += kernels_in("unpacking") if self.level >= UNPACKING_LEVEL else []
        others = kernels_in(
            "models.numbers", *["models.sorting"] * (self.level <= LAST_SORTING_LEVEL)
        )
        loops += [each for each in others if each.constants[:1] != (MEASURE,)]
        return [
            *loops,
            uniform_step,
            *fallback.KERNELS,
            used_bytes.code_flags,
            *kernels_in("transforms", "planning", "theory.tree_search"),
        ]

    def memory_to_unpack(self, data: Buffer) -> int:
        return self._unpacker().memory_to_unpack(data) if self._may_unpack(data) else 0

    def in_format(self, version: int) -> Model:
        return _Format1(self.level) if version == 1 else self

    def segments(self, payload: Buffer, size: int) -> list[contents.Entry]:
        return contents.list_segments(*self._read_head(payload, size))

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        best = self._mixed(data, measure, watch)
        if len(best.payload) >= count:
            best = Stored().encode(data, count, measure=measure)

        def code(name: str) -> Coded:
            return registry.shared(name).encode(data, count, measure=measure, watch=watch)

        best = shortest(best, data, self.level, code, pause_for(watch))
        log_loss = None if best.log_loss_bits is None else best.log_loss_bits + CHOICE_BITS
        return Coded(best.model, best.payload, best.coded_bits + CHOICE_BITS, log_loss, best.curve)

    def _mixed(self, data: Buffer, measure: bool, watch: Watcher | None) -> Coded:
        if self._may_unpack(data):
            return self._unpacker()._mixed(data, measure, watch)
        return self._write(data, self._arrays, measure, watch)

    def _may_unpack(self, data: Buffer) -> bool:
        if self.level < UNPACKING_LEVEL or len(data) >= MOST_UNPACKED:
            return False
        if len(data) < _SHORT_SEARCH:
            return any(map(bytes(data).__contains__, MARKS))
        with no_fork:
            next_mark = marks.next_mark  # its first use imports it
        return next_mark(data) >= 0

    def _unpacker(self) -> Mix:
        """Told what this has been told."""
        return self._unpacked()._with(_arrays=self._arrays, _memlimit=self._memlimit)

    def _unpacked(self) -> Mix:
        """The `Unpacked` of this level. It builds on this class, so the registry has to load it."""
        return cast(Mix, registry.shared(f"unpacked:level={self.level}"))

    def _write(
        self, data: Buffer, arrays: Sequence[Array], measure: bool, watch: Watcher | None
    ) -> Coded:
        plan = self._plan(data, arrays, pause_for(watch))
        return write_payload(self, data, plan, self.level, measure, watch)

    def _plan(self, data: Buffer, arrays: Sequence[Array], pause: Callable[[], object]) -> Plan:
        with no_fork:
            plan_block = planner.plan_block  # its first use imports it
        return plan_block(data, self.level, pause, arrays)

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

    def memory(self, size: int) -> int:
        return most_table_bytes(self.level, size) + size

    def segments(self, payload: Buffer, size: int) -> list[contents.Entry]:
        return [contents.entry_for(format_1.recipe_in(payload, self.level), 0, size, len(payload))]

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        with no_fork:
            read = format_1.read_payload  # its first use imports it
        return read(as_bytes(payload), count, self.level, watch)
