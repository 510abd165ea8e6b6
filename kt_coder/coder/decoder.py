"""Decode what an `Encoder` wrote, given the same probabilities."""

import ctypes
import math
import operator
from collections.abc import Buffer, Sequence
from typing import Any

import numpy as np

from kt_coder.coder import frame
from kt_coder.coder.channel import Channel
from kt_coder.coder.model_walk import Walk, predicted_alphabet
from kt_coder.coder.predictor import Description, Predictor
from kt_coder.coder.range_coder import DECODE
from kt_coder.coder.single_steps import SCALAR_FLOATS, BitDecoder, code_few
from kt_coder.coder.stream import MISMATCH, Stream, locate
from kt_coder.distributions.arrays import Array, as_array
from kt_coder.distributions.bits import Bernoulli
from kt_coder.distributions.categorical import Categorical, is_worth_tables
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import REFUSED
from kt_coder.distributions.parts import Shape, fits
from kt_coder.distributions.rounded import Gaussian
from kt_coder.errors import CorruptError, TruncatedError
from kt_coder.native.buffers import as_bytes
from kt_coder.native.memory import address

type Count = int | Sequence[int] | None

_ENDLESS = 1 << 63  # the symbols in a raw stream


class Decoder(Stream):
    """An arithmetic decoder. Give it the encoder's probabilities, in the same order.

    Calls may group the symbols differently from the encoder's. `count` is the number of symbols or
    their shape, and the probabilities broadcast to it. Without it, there is a symbol for each row
    of probabilities, and a lone one comes as an int. Bits are uint8 and other symbols int64.

    A cut or damaged stream raises `CorruptError` at once. So do other probabilities than the
    encoder's, by the last symbol at the latest. With `raw=True` on both sides there is no frame,
    and either fault may give wrong symbols instead.
    """

    _single_bits: BitDecoder | None = None

    def __init__(self, blob: Buffer, *, raw: bool = False) -> None:
        code = as_bytes(blob)
        self._total, self._check = _ENDLESS, 0
        if not raw:
            self._total, self._check, code = frame.unwrap(code)
        self._attach(Channel(DECODE, code))
        self._last = self._total - 1  # single bits leave it to a path that looks at the frame

    @property
    def remaining(self) -> int | None:
        """How many symbols are left; None if raw. Those before are confirmed once this is 0."""
        return None if self._total == _ENDLESS else self._total - self._symbols

    def decode_bits(self, p_one: Any, count: Count = None) -> Any:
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

    def decode(self, probabilities: Any, count: Count = None) -> Any:
        """The inverse of `Encoder.encode`."""
        with self._lock:
            if type(probabilities) is not np.ndarray:
                if isinstance(probabilities, Distribution):
                    return self._decode(probabilities, count)
                probabilities = as_array(probabilities, "probabilities")
            few = self._decode_few(probabilities, count) if probabilities.ndim == 1 else None
            return self._decode(Categorical(probabilities), count) if few is None else few

    def decode_gaussian(self, mean: Any, std: Any, count: Count = None) -> Any:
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
            for row, prediction in walk.steps():
                try:
                    if (alphabet := predicted_alphabet(prediction)) is None:
                        symbol = self.decode_bits(prediction)
                    else:
                        symbol = self.decode(prediction)
                        walk.make_room_for(alphabet)
                except ValueError as error:
                    raise ValueError(locate(str(error), row, (count,))) from None
                walk.symbols[row] = symbol
                walk.model.update(symbol)
            if self._symbols == self._total:
                self._confirm()
            return walk.symbols

    def _decode(self, distribution: Distribution, count: Count) -> Any:
        shape = _shape_of(count, distribution.shape)
        self._expect(math.prod(shape))
        symbols = np.empty(shape, distribution._dtype)
        self._code(distribution, symbols)
        if self._symbols == self._total:
            self._confirm()
        return symbols if shape else int(symbols)

    def _decode_few(self, row: Array, count: Count) -> Any:
        """The quick way, for symbols that share a row. Returns None if it cannot take them."""
        coder, left = self._channel.coder, self._total - self._symbols
        symbols: Any
        if count is None and left:
            count = 1
            symbols = last = code_few(DECODE, coder, row, 1, None, 0)
        elif type(count) is int and 0 < count <= left and not is_worth_tables(count, len(row)):
            symbols = np.empty(count, np.int64)
            last = code_few(DECODE, coder, row, count, ctypes.c_void_p(address(symbols)), 8)
        else:
            return None
        if last == REFUSED:
            return None
        self._symbols += count
        if count == left:
            self._confirm()
        return symbols

    def _confirm(self) -> None:
        """For after the last symbol."""
        if self._check != frame.check_of(self._channel.coder):
            raise CorruptError(MISMATCH)

    def _expect(self, count: int) -> None:
        if count < 0:
            raise ValueError(f"count is {count}, not 0 or more")
        if (remaining := self.remaining) is not None and count > remaining:
            raise TruncatedError(f"asked for {count} symbols, but the stream has {remaining} left")


def _shape_of(count: Count, rows: Shape) -> Shape:
    """The shape of the symbols that a call asks for, with probabilities for shape `rows`."""
    if count is None:
        return rows
    if np.iterable(count):
        shape = tuple(map(operator.index, count))
    else:
        shape = (operator.index(count),)
        if rows and shape[0] == math.prod(rows):
            return rows
    if min(shape, default=0) < 0:
        raise ValueError(f"count is {count}, not 0 or more")
    if not fits(rows, shape):
        raise ValueError(f"count is {count}, but there are probabilities for shape {rows}")
    return shape
