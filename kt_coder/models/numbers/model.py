"""The model for numbers under one layout, as a model for a segment."""

import itertools

from kt_coder.coder.channel import Channel
from kt_coder.models.base import BYTES, Model, Predictor
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
lazy from kt_coder.models.numbers import predicted, predictor, scattered

_STEPS = 6  # of 7 bytes, that hold the code of any one value
_SMALL_TABLES = 7 << 20  # an upper bound on the lattices, the shapes and what channels learn


class Numbers(Model):
    name = "numbers"
    alphabet = BYTES

    def __init__(self, layout: Layout, effort: Effort) -> None:
        super().__init__()
        self.layout, self.effort = layout, effort

    def __str__(self) -> str:
        dtype, _, *sizes = self.layout
        pairs = zip(("channels", "row", "plane"), sizes, (1, 0, 0), strict=True)
        grid = "".join(f",{name}={size}" for name, size, usual in pairs if size != usual)
        return f"{self.effort.method.name.lower()}:dtype={dtype}{grid}"

    def memory(self, size: int) -> int:
        with no_fork:  # their first use imports them
            if self.effort.method is Method.FITTED:
                window = predictor.window_bytes(self.layout, self.effort, self._pixels_in(size))
                return window + _SMALL_TABLES
            return 8 * scattered.factor_count(self.layout) + _SMALL_TABLES

    def predictor(self) -> Predictor:
        raise NotImplementedError("numbers are not predicted a byte at a time")

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        layout, pixels = self.layout, self._pixels_in(count)
        end = min(layout.lead + pixels * layout.pixel_size, count)
        for at in itertools.chain(range(min(layout.lead, count)), range(end, count)):
            byte = channel.code_uniform(data[at], BYTES)
            if channel.decoding:
                data[at] = byte
        with no_fork:
            new_predicted, new_scattered = predicted.new_predicted, scattered.new_scattered
        if self.effort.method is Method.FITTED:
            state = new_predicted(channel, data, layout, self.effort, pixels)
            channel.run(predicted.code_predicted, state, data, count, steps=_STEPS)
        else:
            tallies = new_scattered(channel, data, layout, pixels)
            channel.run(scattered.code_scattered, tallies, data, count, steps=_STEPS)

    def _pixels_in(self, size: int) -> int:
        return max(size - self.layout.lead, 0) // self.layout.pixel_size
