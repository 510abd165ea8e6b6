"""`predict` and `update` for the mixer, on the same engine, with no filter and no shortcuts."""

from typing import Any

lazy import numpy as np

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models.mix.byte_code import BRANCHES, child_of
from kt_coder.models.mix.chunks import MAX_STEPS, code_chunks, new_chunks
from kt_coder.models.mix.counters import request_lines
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.engine import Engine, open_gate, predict_step, set_contexts
from kt_coder.models.mix.gate import CERTAIN
from kt_coder.models.mix.nibbles import nibble_probability
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, F64s, U8s

_BATCH = 1 << 12


class OnlineMixer:
    def __init__(self, description: Description, size: int) -> None:
        self._code = code_chunks[ENCODE, *description.shape()]
        self._chunks = new_chunks(description, size)
        self._chunks.size = 0  # no chunk fits, so none takes a shortcut
        self._channel = Channel(ENCODE)  # learning is coding, with the code thrown away
        self._channel.reserve(_BATCH * MAX_STEPS * MAX_STEP_BYTES)
        self._empty = self._channel.mark()

    def learn(self, data: Buffer, start: int, stop: int) -> None:
        for first in range(start, stop, _BATCH):
            last = min(first + _BATCH, stop)
            self._code(self._channel.coder, self._chunks, data, first, last)
            self._channel.rewind(self._empty)

    def predict(self, data: Buffer, index: int) -> Any:
        row = np.empty(256)
        _predict_byte(self._chunks.engine, data, index, np.empty(BRANCHES), row)
        return row


@kernel
def _predict_byte(engine: Engine, data: U8s, position: int, reach: F64s, row: F64s) -> None:
    """`reach` is scratch, for the probability of arriving at each branch."""
    is_gated = open_gate(engine)
    by_flag = engine.gate.p_right / CERTAIN if is_gated else 0.0
    set_contexts(engine, data, position, is_gated)
    reach[0] = 1 - by_flag
    for branch in range(BRANCHES):  # a branch is numbered after its parent
        request_lines(engine.counters, branch)
        predict_step(engine, branch, is_gated)
        for nibble in range(16):
            probability = reach[branch] * nibble_probability(engine.mixer.p_one, nibble)
            child = child_of(engine.code, branch, nibble)
            if child < 0:
                row[~child] = probability
            else:
                reach[child] = probability
    if is_gated:
        row[engine.matches.expected] += by_flag
