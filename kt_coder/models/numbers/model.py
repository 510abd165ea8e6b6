"""The model for numbers under one layout, as a model for a segment."""

from kt_coder.coder.channel import Channel
from kt_coder.models.base import BYTES, Model, Predictor
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
lazy from kt_coder.models.numbers import predicted, predictor, scattered

_STEPS = 2  # for each byte: no value's code has over 26 bytes, nor that of one byte over 10
_SMALL_TABLES = 7 << 20  # an upper bound on the lattices, the shapes and what channels learn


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
        with no_fork:  # their first use imports them
            if self.effort.method is not Method.SCATTERED:
                window = predictor.window_bytes(
                    self.layout, self.effort, size // self.layout.pixel_size
                )
                return window + _SMALL_TABLES
            return 8 * scattered.factor_count(self.layout) + _SMALL_TABLES

    def predictor(self) -> Predictor:
        raise NotImplementedError("numbers are not predicted a byte at a time")

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        layout, pixels = self.layout, count // self.layout.pixel_size
        for at in range(pixels * layout.pixel_size, count):
            byte = channel.code_uniform(data[at], BYTES)
            if channel.decoding:
                data[at] = byte
        with no_fork:
            new_predicted, new_scattered = predicted.new_predicted, scattered.new_scattered
        if self.effort.method is not Method.SCATTERED:
            is_counted = self.effort.method is Method.COUNTED
            state = new_predicted(channel, data, layout, self.effort, pixels)
            channel.run(predicted.code_predicted, state, data, count, is_counted, steps=_STEPS)
        else:
            tallies = new_scattered(channel, data, layout, pixels)
            channel.run(scattered.code_scattered, tallies, data, count, steps=_STEPS)
