"""The `unpacked` model, to which `mix` hands a block that may hold deflate streams."""

import bisect

from kt_coder.coder.channel import Watcher
from kt_coder.models.base import Coded, Model, Option
from kt_coder.models.mix.described import OTHER_TABLES
from kt_coder.models.mix.model import MOST_UNPACKED, UNPACKING_LEVEL, Mix
from kt_coder.models.planned import pause_for, scaled
from kt_coder.native.buffers import as_bytes
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
lazy from kt_coder.segments import contents
lazy from kt_coder.unpacking import layers, unpack

MOST_GROWTH = 128

_GROWTH_BITS = 8  # one more byte of the header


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

    def memory_to_unpack(self, data: Buffer) -> int:
        growth = self._growth_for(data)
        return growth and self._up_to(growth).whole_need(len(data))

    def whole_need(self, size: int) -> int:
        """To write a block, with its copies and the layer before the last. Reading takes less."""
        return self.memory(size) + self.most_unpacked(size) + 3 * size

    def in_format(self, version: int) -> Model:
        return self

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

    def _up_to(self, growth: int) -> Unpacked:
        return self._with(values=(self.level, growth))

    def _growth_for(self, data: Buffer) -> int:
        """The most that the limit allows, or 0 if there is nothing to unpack."""
        if not self._may_unpack(data):
            return 0
        if self._memlimit is None:
            return self.growth
        return bisect.bisect_right(
            range(1, self.growth + 1),
            self._memlimit,
            key=lambda growth: self._up_to(growth).whole_need(len(data)),
        )

    def _mixed(self, data: Buffer, measure: bool, watch: Watcher | None) -> Coded:
        """The code of the block unpacked or as it is, or the shorter of both."""
        found = unpacked = None
        if growth := self._growth_for(data):
            with no_fork:
                unpack_block = unpack.unpack  # its first use imports it
            most = self._up_to(growth).most_unpacked(len(data))
            found = unpack_block(data, most, self._arrays, pause_for(watch))
        if found:
            growth = -(-max(layer.size for layer in found.layers) // len(data))
            unpacked = self._up_to(growth)._write_unpacked(found, len(data), measure, watch)
            if not found.needs_comparing(len(data), len(unpacked.payload)):
                return unpacked
        del found
        plain = self._plain()._write(data, self._arrays, measure, watch)
        return unpacked if unpacked and unpacked.coded_bits <= plain.coded_bits else plain

    def _write_unpacked(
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
