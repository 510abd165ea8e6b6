"""The `mix` model: plan a block, carry out the plan, and keep that code unless a simpler wins."""

import bisect
import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from kt_coder.coder.channel import Channel, Watcher, uniform_step
from kt_coder.coder.range_coder import DIRECTIONS, ENCODE, MEASURE
from kt_coder.errors import CorruptError
from kt_coder.models import registry
from kt_coder.models.base import BYTES, Coded, Guarantee, Model, Option, Predictor
from kt_coder.models.mix import fallback
from kt_coder.models.mix.chunks import code_chunks
from kt_coder.models.mix.described import OTHER_TABLES, Described, most_table_bytes
from kt_coder.models.mix.fallback import TREE_LEAD_BITS, TREE_LEVEL, shortest
from kt_coder.models.mix.presets import Kind, preset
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
lazy from kt_coder.unpacking import layers, marks, unpack

CHOICE_BITS = 8  # the byte of the block's header that says which code won
UNPACKING_LEVEL = 4  # and above
MOST_GROWTH = 128
MOST_UNPACKED = 192 << 20  # which keeps every level within the default memory limit

# Those of `unpacking.marks`, which a short block without them need not import.
MARKS = b"PK\3\4", b"\x1f\x8b\x08", b"IHDR", b"eam\n", b"eam\r"

_SORTED = Sorted(Sorting())
_SHORT_SEARCH = 1 << 16
_GROWTH_BITS = 8  # one more byte of the header
_OVER_TREE_BITS = CHOICE_BITS + TREE_LEAD_BITS + 8  # the last byte covers the coder's rounding


class Mix(Model):
    """Many KT contexts and match models, mixed. Higher levels are smaller and slower."""

    name = "mix"
    options: ClassVar[tuple[Option, ...]] = (Option("level", range(1, 10), 5),)
    alphabet = BYTES
    is_measured_in_blocks = True
    _arrays: Sequence[Array] = ()
    _memlimit: int | None = None

    def __init__(self, level: int = 5) -> None:
        super().__init__(level)
        self.block_size = (16 if self.level < 3 else 32) << 20

    @property
    def level(self) -> int:
        return self.values[0]

    @property
    def growth(self) -> int:
        """How many times its size a block may unpack to."""
        return MOST_GROWTH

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

    def told_of(self, arrays: Sequence[Array]) -> Model:
        told = copy.copy(self)
        told._arrays = arrays
        return told

    def limited_to(self, memlimit: int) -> Mix:
        limited = copy.copy(self)
        limited._memlimit = memlimit
        return limited

    def memory_to_unpack(self, data: Buffer) -> int:
        growth = self._growth_for(data)
        return growth and self._unpacked(growth).whole_need(len(data))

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
        """The code of the block unpacked or as it is, or the shorter of both."""
        found = unpacked = None
        if growth := self._growth_for(data):
            with no_fork:
                unpack_block = unpack.unpack  # its first use imports it
            most = self._unpacked(growth).most_unpacked(len(data))
            found = unpack_block(data, most, self._arrays, pause_for(watch))
        if found:
            growth = -(-max(layer.size for layer in found.layers) // len(data))
            unpacked = self._unpacked(growth).write(found, len(data), measure, watch)
            if not found.needs_comparing(len(data), len(unpacked.payload)):
                return unpacked
        del found
        plain = self._plain()._write(data, self._arrays, measure, watch)
        return unpacked if unpacked and unpacked.coded_bits <= plain.coded_bits else plain

    def _plain(self) -> Mix:
        return self

    def _unpacked(self, growth: int) -> Unpacked:
        return Unpacked(self.level, growth)

    def _write(
        self, data: Buffer, arrays: Sequence[Array], measure: bool, watch: Watcher | None
    ) -> Coded:
        plan = self._plan(data, arrays, pause_for(watch))
        return write_payload(self, data, plan, self.level, measure, watch)

    def _plan(self, data: Buffer, arrays: Sequence[Array], pause: Callable[[], object]) -> Plan:
        with no_fork:
            plan_block = planner.plan_block  # its first use imports it
        return plan_block(data, self.level, pause, arrays)

    def _growth_for(self, data: Buffer) -> int:
        """The most that the limit allows, or 0 if there is nothing to unpack."""
        if self.level < UNPACKING_LEVEL or len(data) >= MOST_UNPACKED or not _has_mark(data):
            return 0
        if self._memlimit is None:
            return self.growth
        return bisect.bisect_right(
            range(1, self.growth + 1),
            self._memlimit,
            key=lambda growth: self._unpacked(growth).whole_need(len(data)),
        )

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
        plan, codes = read_head(as_bytes(payload), size, self.level, self.memory(size))
        if any(isinstance(recipe.model, Mix) for recipe in plan.recipes):
            raise CorruptError("a segment cannot be unpacked by itself")
        return plan, codes


class Unpacked(Mix):
    """`mix` on a block whose deflate streams are unpacked, to at most `growth` times its size.

    Headers name it, so that readers know the need. Chosen as a model, it is `mix` with that bound.
    """

    name = "unpacked"
    options = (
        Option("level", range(UNPACKING_LEVEL, 10), 5),
        Option("growth", range(1, MOST_GROWTH + 1), MOST_GROWTH),
    )

    def __init__(self, level: int = 5, growth: int = MOST_GROWTH) -> None:
        Model.__init__(self, level, growth)
        self.block_size = self._plain().block_size

    @property
    def growth(self) -> int:
        return self.values[1]

    def most_unpacked(self, size: int) -> int:
        return min(self.growth * size, MOST_UNPACKED)

    def memory(self, size: int) -> int:
        """First the mixer's tables are in use, and then the copies that rebuilding takes."""
        most = self.most_unpacked(size)
        return most + max(self._plain().memory(most), 4 * most + OTHER_TABLES)

    def memory_to_write(self, size: int) -> int:
        """The least, since it unpacks less under a lower limit."""
        return self._plain().memory_to_write(size)

    def whole_need(self, size: int) -> int:
        """To write a block, with its copies and the layer before the last. Reading takes less."""
        return self.memory(size) + self.most_unpacked(size) + 3 * size

    def in_format(self, version: int) -> Model:
        return self

    def write(
        self, found: unpack.Unpacking, size: int, measure: bool, watch: Watcher | None
    ) -> Coded:
        """The records count as log loss, like any plan."""
        head, unpacked = layers.write_layers(found.layers), len(found.data)
        inner = self._plain()._write(
            found.data, found.arrays, measure, scaled(watch, size, unpacked)
        )
        extra = 8 * len(head) + _GROWTH_BITS
        log_loss = None if inner.log_loss_bits is None else inner.log_loss_bits + extra
        curve = tuple((done * size // unpacked, bits + extra) for done, bits in inner.curve)
        return Coded(self, head + inner.payload, inner.coded_bits + extra, log_loss, curve)

    def segments(self, payload: Buffer, size: int) -> list[contents.Entry]:
        """The block with its records, and then the segments of what it unpacks to."""
        found, rest = self._read_layers(payload, size)
        streams, unpacked = sum(layer.streams for layer in found), found[-1].size
        recipe = f"streams={streams}, depth={len(found)}, unpacked={unpacked}"
        return [
            contents.Entry(0, size, len(payload) - len(rest), "deflate", recipe),
            *(
                entry._replace(kind=f"unpacked {entry.kind}")
                for entry in self._plain().segments(rest, unpacked)
            ),
        ]

    def _plain(self) -> Mix:
        return Mix(self.level)

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        found, rest = self._read_layers(payload, count)
        sizes = [count, *(layer.size for layer in found)]
        data = self._plain().decode(rest, sizes[-1], watch=scaled(watch, count, sizes.pop()))
        for layer in reversed(found):
            data = layers.repack(data, layer, sizes.pop(), pause_for(watch))
        return data

    def _read_layers(self, payload: Buffer, size: int) -> tuple[list[layers.Layer], Buffer]:
        with no_fork:
            read = layers.read_layers  # its first use imports it
        return read(as_bytes(payload), size, self.most_unpacked(size))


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


def _has_mark(data: Buffer) -> bool:
    if len(data) < _SHORT_SEARCH:
        return any(map(bytes(data).__contains__, MARKS))
    with no_fork:
        next_mark = marks.next_mark  # its first use imports it
    return next_mark(data) >= 0


def pause_for(watch: Watcher | None) -> Callable[[], object]:
    """A new channel tells the watcher that nothing is done yet, and so lets it cancel."""
    return partial(Channel, ENCODE, watch=watch) if watch else lambda: None


def scaled(watch: Watcher | None, size: int, unpacked: int) -> Watcher | None:
    """Tells of progress through the unpacked bytes as progress through the block."""
    return watch and (lambda channel, done: watch(channel, -(-done * size // unpacked)))
