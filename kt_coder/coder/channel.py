"""The Python side of the range coder: its buffer, its start and end, and the loop over slices."""

import math
from collections.abc import Callable

from kt_coder.coder.range_coder import (
    DECODE,
    FULL_RANGE,
    LEAD_BYTES,
    TAIL_BYTES,
    WINDOW_BITS,
    RangeCoder,
    code_counts,
    count_unit,
    decoded_count,
)
from kt_coder.native.kernel import Kernel, kernel
from kt_coder.native.memory import Buffer, Struct

# Called with the channel and the number of symbols done. It may raise to stop the work.
Watcher = Callable[["Channel", int], None]

SLICE_SYMBOLS = 1 << 16  # a tenth of a second for the slowest model
MAX_STEP_BYTES = 7  # one coding step moves the window by at most this


class Channel:
    """One run of the coder. Under `DECODE` it reads `code`; otherwise it writes its own."""

    def __init__(self, mode: int, code: Buffer = b"", watch: Watcher | None = None) -> None:
        self.mode = mode
        self.watch = watch
        self.slice_symbols = SLICE_SYMBOLS
        self._buffer = bytearray().join((bytes(LEAD_BYTES), code, bytes(TAIL_BYTES)))
        first_word = int.from_bytes(self._buffer[LEAD_BYTES : LEAD_BYTES + 8])
        self.coder = RangeCoder(
            low=min(first_word >> 1, FULL_RANGE - 1),
            range=FULL_RANGE,
            code=self._buffer,
            position=LEAD_BYTES,
            end=len(self._buffer) - TAIL_BYTES,
            likelihood=1.0,
        )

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

    def reserve(self, size: int) -> None:
        """Make room to write `size` more bytes."""
        missing = self.coder.position + size + 1 - self.coder.end
        if missing > 0 and not self.decoding:
            self._buffer += bytes(missing)
            self.coder.code = self._buffer
            self.coder.end += missing

    def run(
        self, loop: Kernel, model: Struct, data: Buffer, count: int, *shape: int, steps: int = 1
    ) -> None:
        """Code `count` symbols with `loop(mode, *shape, coder, model, data, start, stop)`.

        `steps` is the most coding steps that one symbol can take.
        """
        variant = loop[self.mode, *shape]
        for start in range(0, count, self.slice_symbols):
            stop = min(start + self.slice_symbols, count)
            self.reserve((stop - start) * steps * MAX_STEP_BYTES)
            variant(self.coder, model, data, start, stop)
            if self.watch:
                self.watch(self, stop)

    def code_uniform(self, value: int, choices: int) -> int:
        """Code one of up to 2**32 equally likely values, and return it."""
        self.reserve(MAX_STEP_BYTES)
        return _code_uniform(self.mode, self.coder, value, choices)

    def finish(self) -> bytes:
        """The shortest prefix that, followed by zeros, lies in the interval."""
        coder = self.coder
        assert coder.position < coder.end or coder.range == FULL_RANGE, "wrote past the reserve"
        free_bits = self._free_bits()
        window = -(-(coder.low % (1 << 64)) >> free_bits) << free_bits
        code = self._buffer[LEAD_BYTES : coder.position]
        if window >> WINDOW_BITS:
            kept = len(code.rstrip(b"\xff")) - 1
            code[kept:] = bytes([code[kept] + 1]).ljust(len(code) - kept, b"\0")
        code += ((window & FULL_RANGE) << 1).to_bytes(8)
        del code[(self.coded_bits + 7) // 8 :]
        return bytes(code)

    def _free_bits(self) -> int:
        """How many of the window's last bits can be zero wherever the interval lies."""
        untouched = self.coder.range == FULL_RANGE
        return WINDOW_BITS if untouched else self.coder.range.bit_length() - 1


@kernel
def _code_uniform(mode: int, coder: RangeCoder, value: int, choices: int) -> int:
    unit = count_unit(coder, choices)
    if mode == DECODE:
        value = decoded_count(coder, unit, choices)
    code_counts(mode, coder, unit, value, 1, choices)
    return value
