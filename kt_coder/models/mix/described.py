"""The engine under one description, as a model for a segment."""

from functools import cached_property, lru_cache, partial

from kt_coder.coder.channel import Channel
from kt_coder.models.base import BYTES, Model, Predictor
from kt_coder.models.mix.chunks import MAX_STEPS, Chunks, code_chunks
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.description import MOST_BYTES_PER_MATCH, Description
from kt_coder.models.mix.matches import match_table_bits
from kt_coder.models.mix.mixer import weight_bytes
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.mix.spares import with_chunks
from kt_coder.native.memory import Buffer
lazy from kt_coder.models.mix.online import online_mixer
lazy from kt_coder.models.stepwise import Stepwise

OTHER_TABLES = 16 << 20
FINE_LEVEL = 6  # from which there is room for more matches and banks
_SMALL_TABLES = 2 << 20  # an upper bound on the gate, the features and the scratch space


class Described(Model):
    name = "mixer"
    alphabet = BYTES

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description = description

    def __str__(self) -> str:
        element, row, _ = self.description.grid
        grid = f",element={element},row={row}" if row or element > 1 else ""
        return f"mixer:contexts={len(self.description.contexts)}{grid}"

    @cached_property
    def _shape(self) -> tuple[int, int, int]:
        return self.description.shape()

    def memory(self, size: int) -> int:
        return _table_bytes(self.description, size)

    def predictor(self) -> Predictor:
        return Stepwise(partial(online_mixer, self.description))

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        with_chunks(self.description, count, lambda chunks: self._run(channel, chunks, data, count))

    def _run(
        self, channel: Channel, chunks: Chunks, data: Buffer, count: int, first: int = 0
    ) -> None:
        channel.run(code_chunks, chunks, data, count, *self._shape, steps=MAX_STEPS, first=first)


@lru_cache
def most_table_bytes(level: int, size: int) -> int:
    """That any strand of a block of `size` bytes may take, so this is part of the format."""
    text = preset(Kind.TEXT, level)
    if level < FINE_LEVEL:
        return hashed_bytes(text, size) + OTHER_TABLES
    roomy = text._replace(tables=text.tables._replace(bytes_per_match=MOST_BYTES_PER_MATCH))
    return hashed_bytes(roomy, size) + 3 * OTHER_TABLES


@lru_cache
def _table_bytes(description: Description, size: int) -> int:
    return hashed_bytes(description, size) + weight_bytes(description) + _SMALL_TABLES


def hashed_bytes(description: Description, size: int) -> int:
    return (1 << counter_table_bits(description, size)) + (1 << match_table_bits(description, size))
