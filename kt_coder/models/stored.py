"""The uniform model: every byte costs 8 bits, so the code is the data."""

from typing import Any

lazy import numpy as np

from kt_coder.coder.channel import Watcher
from kt_coder.errors import CorruptError
from kt_coder.models.base import BYTES, Coded, Model, Predictor
from kt_coder.native.buffers import as_bytes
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
    can_be_followed = False

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        bits = 8 * count
        return Coded(self, bytes(data), bits, float(bits) if measure else None, ((count, bits),))

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        data = payload if type(payload) is bytes else bytes(as_bytes(payload))
        if len(data) != count:
            raise CorruptError(f"a stored block of {count} bytes holds {len(data)}")
        return data

    def memory(self, size: int) -> int:
        return 0

    def predictor(self) -> Predictor:
        return _Uniform()
