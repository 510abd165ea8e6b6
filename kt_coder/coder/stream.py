"""What `Encoder` and `Decoder` share: a call codes all of its symbols, or none."""

import threading
from typing import Any

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.distributions.arrays import Array, kernel_integers
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.parts import Shape, at_row, index_within, parts
from kt_coder.errors import CorruptError

MISMATCH = "these are not the probabilities that the stream was encoded with, or it is damaged"

# What a copy makes afresh.
_ATTACHED = {"_lock", "_single_bits", "_waiting_bits", "_waiting_p_ones"}


class Stream:
    """Calls from several threads take turns, and a copy or pickle goes its own way."""

    def __init__(self, channel: Channel) -> None:
        self._symbols = 0
        self._attach(channel)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            snapshot = self._settled().snapshot()
            kept = {name: value for name, value in vars(self).items() if name not in _ATTACHED}
        return kept | {"_channel": snapshot}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach(Channel.restored(state["_channel"]))

    @property
    def log_loss_bits(self) -> float:
        """The ideal length of the symbols so far: the sum of -log2 of their probabilities."""
        with self._lock:
            return self._settled().log_loss_bits

    @property
    def coded_bits(self) -> int:
        """The actual length of the code for the symbols so far, without padding or frame."""
        with self._lock:
            return self._settled().coded_bits

    def _attach(self, channel: Channel) -> None:
        """Set up everything in `_ATTACHED`."""
        self._channel = channel
        self._lock = threading.RLock()

    def _settled(self) -> Channel:
        """The channel, once every symbol so far has passed through it."""
        return self._channel

    def _code(self, distribution: Distribution, symbols: Array) -> None:
        """Encode from `symbols`, or decode into them."""
        while (position := self._first_refusal(distribution, symbols)) is not None:
            row = index_within(distribution.shape, symbols.shape, position)
            if fault := distribution._row_fault(row):
                raise ValueError(at_row(row, fault))
            if distribution._rescale():
                continue
            if self._channel.decoding:
                raise CorruptError(locate(MISMATCH, position, symbols.shape))
            fault = distribution._symbol_fault(int(symbols.flat[position]))
            raise ValueError(locate(fault, position, symbols.shape))
        self._symbols += symbols.size

    def _first_refusal(self, distribution: Distribution, symbols: Array) -> int | None:
        """Code every symbol; or none, and return the position that stopped the kernel."""
        channel, position = self._channel, 0
        mark = channel.mark()
        try:
            for part in parts(symbols.shape, distribution._part_symbols(symbols.size)):
                some = kernel_integers(part.of(symbols))
                channel.reserve((some.size * distribution._steps + 1) * MAX_STEP_BYTES)
                done = distribution._code(channel.mode, channel.coder, some, part)
                position += done
                if done < some.size:
                    channel.rewind(mark)
                    return position
        except BaseException:
            channel.rewind(mark)
            raise
        return None


def locate(fault: str, position: int, shape: Shape) -> str:
    """The fault, after the index of a row-major position if there are rows."""
    return at_row(index_within(shape, shape, position), fault)
