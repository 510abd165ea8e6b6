"""Encode symbols with your own probabilities."""

import struct
from typing import Any

import numpy as np

from kt_coder.coder import frame
from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.coder.model_walk import Walk, predicted_alphabet
from kt_coder.coder.predictor import Description, Predictor
from kt_coder.coder.range_coder import ENCODE
from kt_coder.coder.single_steps import SCALAR_FLOATS, SCALAR_INTEGERS, code_few
from kt_coder.coder.stream import Stream, locate
from kt_coder.distributions.arrays import (
    KERNEL_INTEGERS,
    Array,
    as_array,
    as_integers,
    kernel_integers,
)
from kt_coder.distributions.bits import Bernoulli
from kt_coder.distributions.categorical import Categorical, is_worth_tables
from kt_coder.distributions.distribution import Distribution
from kt_coder.distributions.intervals import REFUSED
from kt_coder.distributions.parts import fits
from kt_coder.distributions.rounded import Gaussian

_MOST_WAITING = 8192  # entries, which is two a bit
_pack_symbol = struct.Struct("q").pack


class Encoder(Stream):
    """An arithmetic encoder. Calls of every kind may follow one another in one stream.

    Symbols and probabilities may be arrays of any real type and layout, CPU tensors, lists or
    scalars, and symbols may be bytes; equal values give equal bytes. A call with bad input raises
    `ValueError`, names the row, and leaves the encoder as it was. Long calls release the GIL.
    Calls from several threads take turns. A copy or pickle goes on from the same point by itself.

    A frame of 12 bytes lets `Decoder` notice a cut stream or changed probabilities. `raw=True`
    leaves it out: the output is then at most 9 bits longer than `log_loss_bits`, for up to 10**8
    symbols from alphabets of up to 2**23.
    """

    # Single bits wait here, checked, because a kernel call costs far more than a bit does.
    _waiting: list[Any] | None = None  # each bit, and then its P(1)

    def __init__(self, *, raw: bool = False) -> None:
        self._raw = raw
        self._attach(Channel(ENCODE))

    def encode_bits(self, bits: Any, p_one: Any) -> None:
        """Encode a bit or an array of bits. `p_one` is P(1), and broadcasts against them."""
        if (
            type(p_one) in SCALAR_FLOATS
            and type(bits) in SCALAR_INTEGERS
            and (0.0 < p_one <= 1.0 if bits == 1 else bits == 0 and 0.0 <= p_one < 1.0)
        ):
            with self._lock:
                if (waiting := self._waiting) is None:
                    waiting = self._waiting = []
                waiting += bits, p_one
                if len(waiting) >= _MOST_WAITING:
                    self._settled()
        else:
            self._encode(bits, Bernoulli(p_one))

    def encode(self, symbols: Any, probabilities: Any) -> None:
        """Encode a symbol or an array of symbols.

        `probabilities` is one of `kt_coder.distributions`, or rows of n weights for the symbols 0
        to n - 1. Rows lie along the last axis, and the other axes broadcast against the symbols.
        They need not sum to 1. A symbol of weight 0 cannot be encoded, and costs the others
        nothing; any positive weight can.
        """
        if type(probabilities) is not np.ndarray:
            if isinstance(probabilities, Distribution):
                return self._encode(symbols, probabilities)
            probabilities = as_array(probabilities, "probabilities")
        if type(symbols) is not np.ndarray and type(symbols) not in SCALAR_INTEGERS:
            symbols = as_array(symbols, "symbols")
        if probabilities.ndim != 1 or not self._encode_few(symbols, probabilities):
            self._encode(symbols, Categorical(probabilities))

    def encode_gaussian(self, symbols: Any, mean: Any, std: Any) -> None:
        """The same as `encode(symbols, Gaussian(mean, std))`."""
        self._encode(symbols, Gaussian(mean, std))

    def encode_with(self, symbols: Any, model: Predictor | Description) -> None:
        """Encode each symbol with `model.predict()`, then teach it with `model.update(symbol)`.

        `predict` returns P(1) for bits, or else a row of probabilities or a distribution.
        Decoding needs a model in the state that this one starts in. An error undoes the call, but
        not the updates. A description, which has only `start()`, starts afresh in each call.
        """
        sequence = _as_symbols(symbols).reshape(-1)
        walk = Walk(self, model, sequence)
        with self._lock:
            mark, symbols_before = self._settled().mark(), self._symbols
            try:
                for row, prediction in walk.steps():
                    symbol = int(sequence.item(row))
                    try:
                        if predicted_alphabet(prediction) is None:
                            self.encode_bits(symbol, prediction)
                        else:
                            self.encode(symbol, prediction)
                    except ValueError as error:
                        raise ValueError(locate(str(error), row, sequence.shape)) from None
                    walk.model.update(symbol)
            except BaseException:
                self._settled().rewind(mark)
                self._symbols = symbols_before
                raise

    def finish(self) -> bytes:
        """The stream for everything so far. More may be encoded, and `finish` called again."""
        with self._lock:
            return self._settled().finish(None if self._raw else self._frame_for)

    def _frame_for(self, code: memoryview) -> bytes:
        return frame.before(self._channel.coder, self._symbols, code)

    def _encode(self, values: Any, distribution: Distribution) -> None:
        symbols = _as_symbols(values)
        if not fits(distribution.shape, symbols.shape):
            raise ValueError(
                f"the symbols have shape {symbols.shape}, "
                f"but there are probabilities for shape {distribution.shape}"
            )
        with self._lock:
            self._settled()
            self._code(distribution, symbols)

    def _encode_few(self, symbols: Any, row: Array) -> bool:
        """The quick way, for symbols that share a row. Returns whether it took them."""
        if type(symbols) is not np.ndarray:
            if not 0 <= symbols < len(row):
                return False
            count, symbol_size, packed = 1, 8, _pack_symbol(int(symbols))
        else:
            if is_worth_tables(count := symbols.size, len(row)):
                return False
            if symbols.dtype not in KERNEL_INTEGERS:
                symbols = kernel_integers(_as_symbols(symbols))
            symbol_size, packed = symbols.itemsize, symbols.tobytes()
        with self._lock:
            channel = self._settled()
            channel.reserve((count + 1) * MAX_STEP_BYTES)
            if code_few(ENCODE, channel.coder, row, count, packed, symbol_size) == REFUSED:
                return False
            self._symbols += count
            return True

    def _settled(self) -> Channel:
        if self._waiting:
            p_ones = np.array(self._waiting[1::2], np.float64)
            self._code(Bernoulli(p_ones), np.array(self._waiting[::2], np.uint8))
            self._waiting = None
        return self._channel


def _as_symbols(values: Any) -> Array:
    return as_integers(values, "symbols", "symbol")
