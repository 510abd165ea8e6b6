"""The uniform model: every byte costs 8 bits, so the code is the data."""

from typing import Any

lazy import numpy as np

from kt_coder.coder.channel import Watcher
from kt_coder.errors import CorruptError
from kt_coder.models.base import BYTES, Coded, Model, Predictor
from kt_coder.native.memory import Buffer


class _Uniform:
    def predict(self) -> Any:
        return np.full(BYTES, 1 / BYTES)

    def update(self, symbol: int) -> None:
        """It learns nothing."""


class Stored(Model):
    """No compression. `mix` falls back on it for data that nothing predicts."""

    name = "stored"
    alphabet = BYTES

    def encode(
        self, data: Buffer, count: int, *, measure: bool = False, watch: Watcher | None = None
    ) -> Coded:
        return Coded(self, bytes(data[:count]), 8 * count, 8.0 * count if measure else None)

    def decode(self, payload: Buffer, count: int, *, watch: Watcher | None = None) -> bytearray:
        if len(payload) != count:
            raise CorruptError(f"a stored block of {count} bytes holds {len(payload)}")
        return bytearray(payload)

    def memory(self, size: int) -> int:
        return 0

    def predictor(self) -> Predictor:
        return _Uniform()
