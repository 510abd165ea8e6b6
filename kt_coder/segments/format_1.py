"""Read the `mix` payload of format 1: one segment, whose recipe a kind and a level name."""

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import DECODE
from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models.base import Output
from kt_coder.models.mix.byte_code import MAX_DEPTH, PLAIN_DEPTHS, check_depths
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Grid, Plain
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.native.memory import Buffer
from kt_coder.segments.payload import restore
from kt_coder.segments.plan import Recipe, Segment
from kt_coder.transforms.registry import Step


def recipe_of(kind: Kind, level: int, grid: Grid, depths: tuple[int, ...]) -> Recipe:
    steps = {
        Kind.X86: (Step("x86", (0,)),),
        Kind.X86_64: (Step("x86", (1,)),),
        Kind.SAMPLES: (Step("samples", (grid.element // 2, grid.row // 2, grid.origin)),),
    }
    description = preset(kind, level)._replace(grid=grid, depths=depths, plain=Plain.WHEN_TIRED)
    return Recipe(kind, steps.get(kind, ()), Described(description))


def _read_recipe(channel: Channel, level: int) -> Recipe:
    def read(choices: int) -> int:
        return channel.code_uniform(0, choices)

    if (number := read(64)) > Kind.WIDE_TEXT:
        raise UnsupportedError(f"unsupported mixer description {number}")
    kind, grid, depths = Kind(number), Grid(), PLAIN_DEPTHS
    if kind in (Kind.RECORDS, Kind.SAMPLES):
        grid = Grid(read(16) + 1, read(1 << 14), read(2) if kind == Kind.SAMPLES else 0)
    if kind == Kind.SAMPLES and not grid.suits_samples():
        raise CorruptError(f"samples cannot lie in {grid}")
    if read(2):
        check_depths(depths := tuple(read(MAX_DEPTH) + 1 for _ in range(256)))
    return recipe_of(kind, level, grid, depths)


def recipe_in(payload: Buffer, level: int) -> Recipe:
    return _read_recipe(Channel(DECODE, payload), level)


def read_payload(payload: Buffer, size: int, level: int, watch: Watcher | None) -> bytes:
    channel = Channel(DECODE, payload, watch)
    recipe = _read_recipe(channel, level)
    coded = recipe.model.decode_from(channel, size)
    if not recipe.steps:
        return coded
    output = Output(bytes(size))
    restore(output.getbuffer(), recipe, [(0, Segment(size, 0, stages=(size,)))], coded)
    return output.getvalue()
