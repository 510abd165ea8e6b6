"""Decode what an `Encoder` wrote, given the same probabilities."""

import math
import operator
from collections.abc import Buffer
from typing import Any

import numpy as np

from kt_coder.coder import frame
from kt_coder.coder.channel import Channel
from kt_coder.coder.model_walk import Walk
from kt_coder.coder.predictor import Description, Predictor
from kt_coder.coder.range_coder import DECODE
from kt_coder.coder.single_steps import SCALAR_FLOATS, BitDecoder
from kt_coder.coder.stream import MISMATCH, Stream, locate
from kt_coder.distributions.arrays import Array, as_array
from kt_coder.distributions.bits import Bernoulli
from kt_coder.distributions.categorical import Categorical
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.gaussian import Gaussian
from kt_coder.distributions.intervals import REFUSED
from kt_coder.errors import CorruptError, TruncatedError
from kt_coder.native.buffers import as_bytes
from kt_coder.theory.machines import is_binary


class Decoder(Stream):
    """An arithmetic decoder. Give it the encoder's probabilities, in the same order.

    Calls may group the symbols differently from the encoder's. Probabilities with a row for each
    symbol give an array of that shape. One table or scalar gives an array of `count` symbols, or
    a single int if `count` is None. Bits come as uint8 and other symbols as int64.

    A cut or damaged stream raises `CorruptError` at once. So do other probabilities than the
    encoder's, by the last symbol at the latest. With `raw=True` on both sides there is no frame,
    and either fault may give wrong symbols instead.
    """

    def __init__(self, blob: Buffer, *, raw: bool = False) -> None:
        code = as_bytes(blob)
        self._frame: frame.Frame | None = None
        if not raw:
            self._frame, code = frame.unwrap(code)
        super().__init__(Channel(DECODE, code))
        # The last symbol never takes a quick path, as those do not look at the frame.
        self._last = self._frame.symbols - 1 if self._frame else 1 << 63

    def _attach(self, channel: Channel) -> None:
        super()._attach(channel)
        self._single_bits: BitDecoder | None = None

    @property
    def remaining(self) -> int | None:
        """How many symbols are left; None if raw. Those before are confirmed once this is 0."""
        return self._frame.symbols - self._symbols if self._frame else None

    def decode_bits(self, p_one: Any, count: int | None = None) -> Any:
        """The inverse of `Encoder.encode_bits`."""
        with self._lock:
            if count is None and type(p_one) in SCALAR_FLOATS and self._symbols < self._last:
                single = self._single_bits
                if single is None:
                    single = self._single_bits = BitDecoder(self._channel.coder)
                single.request.p_one = p_one
                bit = single.decode()
                if bit != REFUSED:
                    self._symbols += 1
                    return bit
            return self._decode(Bernoulli(p_one), count)

    def decode(self, probabilities: Any, count: int | None = None) -> Any:
        """The inverse of `Encoder.encode`."""
        weights = as_array(probabilities, "probabilities")
        with self._lock:
            is_single = count is None and weights.ndim == 1 and self._symbols < self._last
            if is_single and (symbol := self._code_row(weights)) != REFUSED:
                return symbol
            return self._decode(Categorical(weights), count)

    def decode_gaussian(self, mean: Any, std: Any, count: int | None = None) -> Any:
        """The inverse of `Encoder.encode_gaussian`."""
        with self._lock:
            return self._decode(Gaussian(mean, std), count)

    def decode_with(self, model: Predictor | Description, count: int | None = None) -> Array:
        """The inverse of `Encoder.encode_with`: `count` symbols, or all that remain in a frame.

        They come as uint8 if the model's alphabet fits, so that `bytes` can take them.
        """
        with self._lock:
            count = self.remaining if count is None else count
            if count is None:
                raise ValueError("a raw stream does not say how long it is; give count")
            self._expect(count)
            walk = Walk(self, model, np.empty(count, np.uint8))
            for row, prediction in walk.steps(self._last - self._symbols):
                try:
                    if is_binary(prediction):
                        symbol = self.decode_bits(prediction)
                    else:
                        symbol = self.decode(prediction)
                        walk.make_room_for(len(prediction))
                except ValueError as error:
                    raise ValueError(locate(str(error), row, (count,))) from None
                walk.symbols[row] = symbol
                walk.model.update(symbol)
            return walk.symbols

    def _decode(self, distribution: Distribution, count: int | None) -> Any:
        shape = distribution.shape or (() if count is None else (operator.index(count),))
        size = math.prod(shape)
        if count not in (None, size):
            raise ValueError(f"count is {count}, but there are probabilities for {size} symbols")
        self._expect(size)
        symbols = np.empty(shape, distribution.dtype)
        self._code(distribution, symbols)
        is_last = self._symbols > self._last
        if is_last and self._frame and self._frame.check != frame.check_of(self._channel.coder):
            raise CorruptError(MISMATCH)
        return symbols if shape else int(symbols)

    def _expect(self, count: int) -> None:
        if count < 0:
            raise ValueError(f"count is {count}, not 0 or more")
        if (remaining := self.remaining) is not None and count > remaining:
            raise TruncatedError(f"asked for {count} symbols, but the stream has {remaining} left")
