"""The model for numbers under one layout, as a model for a segment."""

from kt_coder.coder.channel import Channel
from kt_coder.models.base import BYTES, Model, Predictor
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.neighbours import window_for
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
lazy from kt_coder.models.numbers import predicted, scattered

_SMALL_TABLES = 11 << 20  # an upper bound on the lattices, the shapes and what channels learn


class Numbers(Model):
    name = "numbers"
    alphabet = BYTES

    def __init__(self, layout: Layout, effort: Effort) -> None:
        super().__init__()
        self.layout, self.effort = layout, effort

    def __str__(self) -> str:
        dtype, *sizes = self.layout
        pairs = zip(("channels", "row", "plane"), sizes, (1, 0, 0), strict=True)
        grid = "".join(f",{name}={size}" for name, size, usual in pairs if size != usual)
        return f"{self.effort.method.name.lower()}:dtype={dtype}{grid}"

    def memory(self, size: int) -> int:
        layout, effort = self.layout, self.effort
        if effort.method is Method.SCATTERED:
            return 8 * layout.row_values + _SMALL_TABLES
        room = window_for(layout, effort, size // layout.pixel_size).room
        return (24 if effort.method is Method.NEURAL else 16) * room + _SMALL_TABLES

    def predictor(self) -> Predictor:
        raise NotImplementedError("numbers are not predicted a byte at a time")

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        for at in range(count - count % self.layout.pixel_size, count):
            byte = channel.code_uniform(data[at], BYTES)
            if channel.decoding:
                data[at] = byte
        with no_fork:  # its first use imports it
            loop = scattered if self.effort.method is Method.SCATTERED else predicted
        loop.code_pixels(channel, data, count, self.layout, self.effort)
