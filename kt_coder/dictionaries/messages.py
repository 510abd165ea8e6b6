"""The mixer, primed once, for any number of short messages. It forgets each one afterwards."""

from typing import Annotated, Any

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.coder.range_coder import DECODE, DIRECTIONS, ENCODE, RangeCoder, code_uniform
from kt_coder.dictionaries.journal import (
    Journal,
    Log,
    keep,
    keep_all,
    new_journal,
    new_log,
    record,
    undo,
    unwind,
)
from kt_coder.errors import CorruptError
from kt_coder.models.mix import features as f
from kt_coder.models.mix.chunks import MAX_STEPS
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.engine import (
    Engine,
    absorb,
    code_byte,
    learn_last_step,
    new_engine,
    open_gate,
)
from kt_coder.models.mix.matches import Match
from kt_coder.models.mix.mixer import ROW
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Buffer, Pointer, Struct, U8s, struct, struct_array
from kt_coder.native.scalars import leading_zeros, local_copy, write_back

_SIZE_BITS = 16
LONGEST = (1 << _SIZE_BITS) - 1  # bytes; the slowest level takes a tenth of a second on as many
UNKNOWN = -1  # in place of a size, which is then part of the code

# The others have tables that no journal keeps, or are of no use in a message.
_FEATURES = (1 << f.INSTRUCTION) - 1 & ~(1 << f.FOLLOWERS | 1 << f.ACTIVITY)
_SMALL_TABLE = 256  # bytes


@struct
class _State(Struct):
    engine: Engine
    history: U8s  # what has been learnt, and then room for a message
    learnt: int
    is_primed: int  # from then on, nothing is learnt for good
    first_matches: Annotated[Any, Pointer(Match)]  # as they were before the message
    buckets: Journal
    own_weights: Journal
    bank_weights: Journal
    gate: Log
    candidates: Log
    features: Journal
    fields: Journal


class MessageCoder:
    """For one thread at a time. Each message is one call of a kernel, so none is left half done."""

    def __init__(self, description: Description, sample: Buffer) -> None:
        assert all(_FEATURES >> feature & 1 for feature in description.features())
        history = bytearray().join((sample, bytes(LONGEST + 1)))
        engine = new_engine(description, len(history))
        parts = vars(engine)  # which, unlike its copies of them, know their buffers
        self._room = memoryview(history)[len(sample) :]
        self._state = state = _State(
            engine=engine,
            history=history,
            first_matches=struct_array(Match, engine.matches.count),
            buckets=new_journal(parts["counters"].table),
            own_weights=new_journal(parts["mixer"].state_weights),
            bank_weights=new_journal(parts["mixer"].bank_weights),
            gate=new_log(parts["gate"].table, LONGEST),
            candidates=new_log(parts["matches"].table, LONGEST * engine.matches.count),
            features=new_journal(parts["features"].values),
            fields=new_journal(vars(parts["features"])["strings"].starts),
        )
        self._write = code_message[ENCODE]
        for start in range(0, len(sample), LONGEST):
            self._encoded(min(LONGEST, len(sample) - start), is_size_coded=False)
        state.is_primed = True

    def encode(self, message: Buffer, is_size_coded: bool) -> bytes:
        self._room[: len(message)] = message
        return self._encoded(len(message), is_size_coded).finish()

    def decode(self, code: Buffer, size: int) -> bytes:
        """`size` is at most `LONGEST`, or `UNKNOWN`."""
        channel = Channel(DECODE, code)
        size = code_message[DECODE](channel.coder, self._state, size, size == UNKNOWN)
        if channel.coded_bits + 7 >> 3 != len(code):
            raise CorruptError("its code does not end where its message does")
        return bytes(self._room[:size])

    def _encoded(self, size: int, is_size_coded: bool) -> Channel:
        channel = Channel(ENCODE)
        channel.reserve(size * MAX_STEPS * MAX_STEP_BYTES)
        self._write(channel.coder, self._state, size, is_size_coded)
        return channel


@kernel_for(DIRECTIONS)
def code_message(
    mode: int, shared: RangeCoder, primed: _State, size: int, is_size_coded: int
) -> int:
    """Code the bytes that follow what has been learnt, and return how many they are."""
    coder, state = local_copy(shared), local_copy(primed)
    engine, data = state.engine, state.history
    engine.mixer.is_fine, engine.features.used = 0, engine.features.used & _FEATURES  # less code
    if is_size_coded:
        size = _code_size(mode, coder, size)
    _keep_at_start(state)
    for position in range(state.learnt, state.learnt + size):
        _keep_gate(state)
        byte = code_byte(mode, coder, engine, data, position, _keep_for_step, state)
        data[position] = byte
        _keep_candidates(state)  # as late as can be, since they are on their way from memory
        absorb(engine, data, position, byte)
    if mode == DECODE or state.is_primed:
        _forget(state)
    else:
        learn_last_step(engine)
        write_back(primed.engine, engine)
        primed.learnt += size
    write_back(shared, coder)
    return size


@inline
def _code_size(mode: int, coder: RangeCoder, size: int) -> int:
    """Its length in bits, then those below the highest."""
    highest = 1 << code_uniform(mode, coder, 64 - leading_zeros(size), _SIZE_BITS + 1) >> 1
    return highest + code_uniform(mode, coder, size - highest, max(highest, 1))


@inline
def _keep_at_start(state: _State) -> None:
    if state.is_primed:
        keep_all(state.features, 0, _SMALL_TABLE)
        keep_all(state.fields, 0, _SMALL_TABLE)
        for index in range(state.engine.matches.count):
            write_back(state.first_matches[index], state.engine.matches.each[index])


@inline
def _keep_gate(state: _State) -> None:
    if state.is_primed:
        open_gate(state.engine)
        record(state.gate, state.engine.gate.slot)


@inline
def _keep_candidates(state: _State) -> None:
    if state.is_primed:
        for index in range(state.engine.matches.count):
            record(state.candidates, state.engine.matches.each[index].slot)


@inline
def _keep_for_step(state: _State) -> None:
    counters, mixer = state.engine.counters, state.engine.mixer
    if state.is_primed:
        for index in range(counters.count):
            keep(state.buckets, 2 * counters.targets[index])
        for row in range(mixer.rows):
            keep(state.own_weights, 2 * mixer.places[row])
        for index in range(mixer.bank_count):
            keep_all(state.bank_weights, 2 * mixer.banks[index].chosen, 2 * ROW * (mixer.rows + 1))


@inline
def _forget(state: _State) -> None:
    """The engine's own fields were only changed in a copy."""
    undo(state.buckets)
    undo(state.own_weights)
    undo(state.bank_weights)
    unwind(state.gate)
    unwind(state.candidates)
    undo(state.features)
    undo(state.fields)
    for index in range(state.engine.matches.count):
        write_back(state.engine.matches.each[index], state.first_matches[index])
