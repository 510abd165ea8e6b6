"""Read the `mix` payload of format 1: one segment, whose recipe a kind and a level name."""

from typing import NamedTuple

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import DECODE
from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models.base import Output
from kt_coder.models.mix.byte_code import MAX_DEPTH, PLAIN_DEPTHS, check_depths
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import MIN_ROW_ELEMENTS, Grid
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.native.memory import Buffer
from kt_coder.segments.plan import Recipe
from kt_coder.transforms.samples import MAX_CHANNELS, MIN_ROW_SAMPLES, rewrite_samples
from kt_coder.transforms.x86 import X86


class Head(NamedTuple):
    kind: Kind
    grid: Grid
    depths: tuple[int, ...]

    def model(self, level: int) -> Described:
        usual = preset(self.kind, level)
        return Described(usual._replace(grid=self.grid, depths=self.depths, is_format_1=True))

    def filter(self, data: Buffer, undo: bool) -> None:
        """In place."""
        element, row, origin = self.grid
        if self.kind is Kind.SAMPLES:
            rewrite_samples(data[origin:], element // 2, row // 2, undo)
        elif self.kind in (Kind.X86, Kind.X86_64):
            X86(self.kind is Kind.X86_64).rewrite(data, 0, undo)


def _read_head(channel: Channel) -> Head:
    def read(choices: int) -> int:
        return channel.code_uniform(0, choices)

    if (number := read(64)) > Kind.WIDE_TEXT:
        raise UnsupportedError(f"unsupported mixer description {number}")
    kind, grid, depths = Kind(number), Grid(), PLAIN_DEPTHS
    if kind in (Kind.RECORDS, Kind.SAMPLES):
        grid = Grid(read(16) + 1, read(1 << 14), read(2) if kind == Kind.SAMPLES else 0)
    if kind == Kind.SAMPLES and not _suits_samples(grid):
        raise CorruptError(f"samples cannot lie in {grid}")
    if read(2):
        check_depths(depths := tuple(read(MAX_DEPTH) + 1 for _ in range(256)))
    return Head(kind, grid, depths)


def _suits_samples(grid: Grid) -> bool:
    """Whether it holds 16-bit samples, with room in a row for their neighbours."""
    element, row, _ = grid
    least = max(MIN_ROW_ELEMENTS * element, 2 * MIN_ROW_SAMPLES)
    has_rows = row % element == 0 and row >= least
    return element % 2 == 0 and element <= 2 * MAX_CHANNELS and (has_rows or row == 0)


def recipe_in(payload: Buffer, level: int) -> Recipe:
    head = _read_head(Channel(DECODE, payload))
    return Recipe(head.kind, (), head.model(level))


def read_payload(payload: Buffer, size: int, level: int, watch: Watcher | None) -> bytes:
    head = _read_head(channel := Channel(DECODE, payload, watch))
    output = Output(head.model(level).decode_from(channel, size))
    with output.getbuffer() as block:
        head.filter(block, undo=True)
    return output.getvalue()
