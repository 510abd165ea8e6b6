"""Take a model through a sequence: in its compiled loop where it can, and else step by step."""

import ctypes
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from kt_coder.coder.channel import MAX_STEP_BYTES, Watcher
from kt_coder.coder.model_loop import MAX_BYTE_ALPHABET, Run
from kt_coder.coder.predictor import Description, Loop, Predictor, loop_of, started
from kt_coder.coder.stream import Stream
from kt_coder.distributions.arrays import Array, kernel_integers
from kt_coder.distributions.distribution import Distribution
from kt_coder.theory.machines import is_binary

_WORTH_A_LOOP = 8  # symbols
_FIRST_SLICE = 256
_SHORT_SECONDS = 0.02  # slices grow while they are quicker than this, so Ctrl-C is never late


class Walk:
    """Encodes from `symbols`, or decodes into them."""

    def __init__(self, stream: Stream, model: Predictor | Description, symbols: Array) -> None:
        self.model, self.symbols = started(model), symbols
        self._stream = stream

    def steps(self) -> Iterator[tuple[int, Any]]:
        """Each row that the caller must code and teach the model, with its prediction."""
        channel, count = self._stream._channel, len(self.symbols)
        loop = loop_of(self.model) if count >= _WORTH_A_LOOP else None
        row, length = 0, _FIRST_SLICE
        while row < count:
            most, began = channel.slice_symbols, time.monotonic()
            stop = min(row + length, row - row % most + most, count)  # a watcher sees each multiple
            while row < stop:
                if loop:
                    run = self._run(loop, row, stop)
                    row += run.done
                    if row == stop:
                        break
                    yield row, latest_prediction(run) if run.is_refused else self.model.predict()
                else:
                    yield row, self.model.predict()
                row += 1
            if time.monotonic() - began < _SHORT_SECONDS:
                length = min(4 * length, most)
            if channel.watch:
                channel.watch(self._stream._settled(), row)

    def make_room_for(self, alphabet: int) -> None:
        """Decoded symbols are bytes until they might not fit."""
        if alphabet > MAX_BYTE_ALPHABET:
            self.symbols = self.symbols.astype(np.int64, copy=False)

    def _run(self, loop: Loop, start: int, stop: int) -> Run:
        channel, part = self._stream._settled(), kernel_integers(self.symbols[start:stop])
        channel.reserve((len(part) + 1) * MAX_STEP_BYTES)
        run = Run(
            mode=channel.mode,
            coder=channel.coder,
            symbols=part,
            symbol_size=part.itemsize,
            stop=len(part),
        )
        try:
            loop(run)
        finally:  # Ctrl-C is raised as the kernel returns
            self._stream._symbols += run.done
        return run


def predicted_alphabet(prediction: Any) -> int | None:
    """How many symbols a row or a distribution has; None for P(1)."""
    if type(prediction) is float:  # the quick way, for single bits
        return None
    if isinstance(prediction, Distribution):
        return prediction._alphabet
    return None if is_binary(prediction) else len(prediction)


def watched[S: Stream](stream: S, watch: Watcher) -> S:
    """The stream, which now reports on its walks."""
    stream._channel.watch = watch
    watch(stream._channel, 0)
    return stream


def latest_prediction(run: Run) -> Any:
    """A copy of it. Asking the model again might change the model."""
    if not run.itemsize:
        return run.p_one
    start = ctypes.c_void_p.from_buffer(run, Run.offsets["row"])
    return np.frombuffer(ctypes.string_at(start, run.alphabet * run.itemsize), f"f{run.itemsize}")
