"""The Python side of the range coder: its buffer, its start and end, and the loop over slices."""

import math
import struct
from collections.abc import Callable
from typing import Self

from kt_coder.coder.range_coder import (
    DECODE,
    FULL_RANGE,
    LEAD_BYTES,
    TAIL_BYTES,
    WINDOW_BITS,
    RangeCoder,
    code_uniform,
)
from kt_coder.errors import CorruptError
from kt_coder.native.kernel import Kernel, kernel
from kt_coder.native.memory import Buffer, Struct

# Called with the channel and the number of symbols done: first 0, and then after each slice.
# It may set `slice_symbols`, or raise to stop the work.
type Watcher = Callable[[Channel, int], None]
type Mark = tuple[bytes, int]
type Snapshot = tuple[int, bytes, Mark]

SLICE_SYMBOLS = 1 << 16  # a tenth of a second for the slowest model
MAX_STEP_BYTES = 7  # one coding step moves the window by at most this

_OVERHANG = 32  # bytes of code, for a value that only starts within a slice
_SPARE_BYTES = 4096  # so that short messages and single steps seldom grow the buffer
_LEAD, _TAIL, _SPARE_AND_TAIL = map(bytes, (LEAD_BYTES, TAIL_BYTES, _SPARE_BYTES + TAIL_BYTES))
_WORD = struct.Struct(">Q")
_START = bytes(RangeCoder(range=FULL_RANGE, position=LEAD_BYTES, likelihood=1.0))


class Channel:
    """One run of the coder. Under `DECODE` it reads `code`; otherwise it writes its own."""

    def __init__(self, mode: int, code: Buffer = b"", watch: Watcher | None = None) -> None:
        self.mode = mode
        self.watch = watch
        self.slice_symbols = SLICE_SYMBOLS
        self._buffer = bytearray().join((_LEAD, code, _TAIL if mode == DECODE else _SPARE_AND_TAIL))
        self.coder = coder = RangeCoder.from_buffer_copy(_START)
        coder.code = self._buffer
        coder.end = len(self._buffer) - TAIL_BYTES
        if mode == DECODE:
            (first_word,) = _WORD.unpack_from(self._buffer, LEAD_BYTES)
            coder.low = min(first_word >> 1, FULL_RANGE - 1)
        if watch:
            watch(self, 0)

    @property
    def decoding(self) -> bool:
        return self.mode == DECODE

    @property
    def log_loss_bits(self) -> float:
        """The ideal length of everything coded so far. Kept only under `MEASURE`."""
        return self.coder.scaled_bits - math.log2(self.coder.likelihood)

    @property
    def coded_bits(self) -> int:
        """The length of the code if it ended here, before padding to a whole byte."""
        return 8 * (self.coder.position - LEAD_BYTES) + WINDOW_BITS - self._free_bits()

    def pause(self, *_: object) -> None:
        """Tell the watcher that nothing is done yet, and so let it cancel. It is a watcher too."""
        if self.watch:
            self.watch(self, 0)

    def reserve(self, size: int) -> None:
        """Make room to write `size` more bytes."""
        missing = self.coder.position + size + _OVERHANG - self.coder.end
        if missing > 0 and not self.decoding:
            self._buffer += bytes(missing + _SPARE_BYTES)
            self.coder.code = self._buffer
            self.coder.end = len(self._buffer) - TAIL_BYTES

    def run(
        self,
        loop: Kernel,
        model: Struct,
        data: Buffer,
        count: int,
        *shape: int,
        steps: int = 1,
        first: int = 0,
    ) -> None:
        """Code `count` symbols with `loop(mode, *shape, coder, model, data, start, stop)`.

        `steps` is the most coding steps that one symbol can take, and `first` is where they start.
        """
        variant, stop = loop[self.mode, *shape], 0
        while stop < count:
            start, stop = stop, min(stop + self.slice_symbols, count)
            self.reserve((stop - start) * steps * MAX_STEP_BYTES)
            variant(self.coder, model, data, first + start, first + stop)
            if self._is_past_the_end():
                raise CorruptError("its payload is too short for the size that it claims")
            if self.watch:
                self.watch(self, stop)

    def code_uniform(self, value: int, choices: int) -> int:
        """Code one of up to 2**32 equally likely values, and return it."""
        self.reserve(MAX_STEP_BYTES)
        return uniform_step(self.mode, self.coder, value, choices)

    def mark(self) -> Mark:
        """The state now, for `rewind`."""
        return bytes(self.coder), self._buffer[self.coder.position - 1]

    def rewind(self, mark: Mark) -> None:
        """Forget everything coded since `mark`."""
        state, last_byte = mark
        marked = RangeCoder.from_buffer_copy(state)
        for name in RangeCoder.offsets.keys() - {"code", "end"}:
            setattr(self.coder, name, getattr(marked, name))
        # The interval is under two windows wide, so at most one carry has passed the mark.
        if self._buffer[marked.position - 1] != last_byte:
            self._carry(-1)

    def snapshot(self) -> Snapshot:
        """All of its state, sharing nothing with it."""
        stop = self.coder.end if self.decoding else self.coder.position
        return self.mode, bytes(memoryview(self._buffer)[LEAD_BYTES:stop]), self.mark()

    @classmethod
    def restored(cls, snapshot: Snapshot) -> Self:
        mode, code, mark = snapshot
        channel = cls(mode, code)
        channel.rewind(mark)
        return channel

    def finish(self, header: Callable[[memoryview], bytes] | None = None) -> bytes:
        """The shortest prefix that, followed by zeros, lies in the interval. Coding may go on.

        It comes after any `header` that is made from it, which saves copying it again.
        """
        coder = self.coder
        free_bits, position = self._free_bits(), coder.position
        assert position < coder.end, "wrote past the reserve"
        window = -(-coder.low >> free_bits) << free_bits
        # The next step writes the window afresh, so its place is free until then.
        _WORD.pack_into(self._buffer, position, (window & FULL_RANGE) << 1)
        stop = position + (WINDOW_BITS + 7 - free_bits) // 8
        if carry := window >> WINDOW_BITS & 1:
            self._carry(1)
        code = memoryview(self._buffer)[LEAD_BYTES:stop]
        try:
            return header(code) + code if header else code.tobytes()
        finally:
            code.release()
            if carry:
                self._carry(-1)

    def _is_past_the_end(self) -> bool:
        """Never so in a real code: once the range has narrowed, `finish` adds at least a byte."""
        return self.coder.position >= self.coder.end and self.coder.range != FULL_RANGE

    def _carry(self, amount: int) -> None:
        """Add to the number that the bytes before the window spell."""
        index = self.coder.position
        while amount:
            index -= 1
            amount, self._buffer[index] = divmod(self._buffer[index] + amount, 256)

    def _free_bits(self) -> int:
        """How many of the window's last bits can be zero wherever the interval lies."""
        width = self.coder.range
        return WINDOW_BITS if width == FULL_RANGE else width.bit_length() - 1


@kernel
def uniform_step(mode: int, coder: RangeCoder, value: int, choices: int) -> int:
    return code_uniform(mode, coder, value, choices)
