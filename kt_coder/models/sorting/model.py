"""The block sort and its code for runs, as a model for a segment."""

from functools import partial
from typing import NamedTuple

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.models.base import BYTES, Model, Predictor
from kt_coder.models.mix.byte_code import PLAIN_DEPTHS
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
lazy from kt_coder.models.sorting import coding

LAST_SORTING_LEVEL = 5
LEAST_REPEATS = 0, 20, 32, 40, 48, 64, 128, 256

_LONGEST_PIECE = 1 << 24  # a position and a byte share 32 bits
_SMALL_TABLES = 3 << 20


class Sorting(NamedTuple):
    mixes: bool = False  # five counters for each nibble; or else it averages two
    least_repeat: int = 0  # that is taken out first; 0 for none
    escape: int = 0  # the byte that stands for such a repeat
    depths: tuple[int, ...] = PLAIN_DEPTHS  # of each byte in the byte code


class Sorted(Model):
    name = "sorted"
    alphabet = BYTES
    can_be_followed = False

    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self.sorting = sorting

    def __str__(self) -> str:
        mixes, least, *_ = self.sorting
        return f"sorted:{'mixed' if mixes else 'averaged'}" + f",repeats={least}" * bool(least)

    def memory(self, size: int) -> int:
        return 5 * min(size, _LONGEST_PIECE) + _SMALL_TABLES

    def memory_to_write(self, size: int) -> int:
        return 11 * min(size, _LONGEST_PIECE) + _SMALL_TABLES  # real files take about half

    def predictor(self) -> Predictor:
        raise NotImplementedError("a sorted block is not predicted a byte at a time")

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        with no_fork:  # its first use imports it
            code = coding.read_sorted if channel.decoding else coding.write_sorted
        pieces, watch = -(-count // _LONGEST_PIECE), channel.watch
        for piece in range(pieces):
            start, stop = piece * count // pieces, (piece + 1) * count // pieces
            channel.watch = watch and partial(_watch_after, watch, start)
            code(channel, data[start:stop], self.sorting)


def _watch_after(watch: Watcher, start: int, channel: Channel, done: int) -> None:
    watch(channel, start + done)
