"""`predict` and `update` for the mixer, on the same engine, with no filter and no shortcuts."""

from typing import Annotated, Any

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE, RangeCoder
from kt_coder.models.base import BYTES
from kt_coder.models.mix.byte_code import BRANCHES, child_of
from kt_coder.models.mix.chunks import Chunks, code_chunks, new_chunks
from kt_coder.models.mix.counters import request_lines
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.engine import open_gate, predict_step, set_contexts
from kt_coder.models.mix.gate import CERTAIN
from kt_coder.models.mix.nibbles import nibble_probability
from kt_coder.models.stepwise import Learner
from kt_coder.native.calls import address_of, call
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import F64s, Pointer, Struct, U8s, struct, zeros


@struct
class _Online(Struct):
    chunks: Annotated[Any, Pointer(Chunks)]
    encode: int  # the address of the chunks' loop
    coder: Annotated[Any, Pointer(RangeCoder)]
    reach: F64s  # scratch, for the probability of arriving at each branch


def forbid_shortcuts(chunks: Chunks) -> None:
    """So that the mixer learns every byte. `fit_chunks` allows them again."""
    chunks.size = 0  # no chunk fits


def online_mixer(description: Description, size: int) -> Learner:
    chunks = new_chunks(description, size)
    forbid_shortcuts(chunks)
    encode = address_of(code_chunks[ENCODE, *description.shape()])
    coder = Channel(ENCODE).coder
    online = _Online(chunks=chunks, encode=encode, coder=coder, reach=zeros(8 * BRANCHES))
    return Learner(online, _predict_byte, _learn, BYTES)


@kernel
def _learn(online: _Online, data: U8s, start: int, stop: int) -> None:
    """Learning is coding, with the code thrown away: a coder stays at the end of a full buffer."""
    call(online.encode, online.coder, online.chunks, data, start, stop)


@kernel
def _predict_byte(online: _Online, data: U8s, position: int, row: F64s) -> None:
    engine, reach = online.chunks[0].engine, online.reach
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
