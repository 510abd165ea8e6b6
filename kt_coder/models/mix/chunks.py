"""The loop over a block, with two shortcuts for chunks that the mixer has nothing to add to.

Inside a long match, one flag says that a whole chunk is a copy. Elsewhere, one flag says that a
chunk is plain bytes. The encoder raises that one once it is *tired*: mixing has stopped paying.
"""

from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder, code_uniform
from kt_coder.models.kt import Counts, code_flag
from kt_coder.models.mix.description import SHAPES, Description
from kt_coder.models.mix.engine import Engine, absorb, code_byte, new_engine
from kt_coder.models.mix.features import IN_PRESETS
from kt_coder.models.mix.matches import MAX_LENGTH, skip_matches
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import Pointer, Struct, U8s, struct, zeros
from kt_coder.native.scalars import local_copy, select, write_back

CHUNK = 256
MAX_STEPS = 5  # 7-byte steps that hold a byte's code: 12 decisions of 15 bits, and two flags

_PATIENCE = 32  # chunks without gain before the encoder tires
_PROBE_EVERY = 128  # one chunk in this many is mixed all the same, in case the data has changed
_VARIED = 140  # distinct values; a random chunk has 162, give or take 5
_CHANCE_GAIN = 2  # bytes that a random chunk can seem to save, as the coder writes in bursts
_BURST = 16
_SHORT_MATCH = 4
_LONG_MATCH = 16
_LOOK_AHEAD = CHUNK + 64
_MIXED, _COPIED, _PLAIN, _METHODS = range(4)


@struct
class Chunks(Struct):
    engine: Engine
    size: int
    offer_from: int  # the position from which every chunk may be plain, tired or not
    method: int  # of the current chunk
    code_start: int  # the coder's position when that chunk began
    fruitless: int  # chunks since the last that came out smaller
    burst: int  # plain bytes still to join the history
    flags: Annotated[Any, Pointer(Counts)]  # by the method on offer and the last chunk's
    marks: U8s  # scratch, for counting distinct values


def new_chunks(description: Description, size: int) -> Chunks:
    chunks = Chunks(
        engine=new_engine(description, size),
        flags=(Counts * (_METHODS * _METHODS))(),
        marks=zeros(256),
    )
    fit_chunks(chunks, description, size)
    return chunks


def fit_chunks(chunks: Chunks, description: Description, size: int) -> None:
    """Set all that depends on the exact size. See `spares.py`."""
    chunks.size = size
    chunks.offer_from = size if description.is_format_1 else _PATIENCE * CHUNK


@kernel_for((mode, *shape) for mode in MODES for shape in SHAPES)
def code_chunks(
    mode: int,
    contexts: int,
    matches: int,
    banks: int,
    shared: RangeCoder,
    state: Chunks,
    data: U8s,
    start: int,
    stop: int,
) -> None:
    """`contexts`, `matches` and `banks` are `Description.shape`."""
    coder, chunks = local_copy(shared), local_copy(state)
    engine = chunks.engine
    if contexts:  # the same counts, but now the compiler knows them
        engine.counters.count, engine.matches.count = contexts, matches
        engine.mixer.rows, engine.mixer.bank_count = contexts + matches, banks
        engine.mixer.is_fine, engine.features.used = 0, engine.features.used & IN_PRESETS
    while start < stop:
        if start & CHUNK - 1 == 0:
            _start_chunk(mode, coder, chunks, data, start)
        end = min((start | CHUNK - 1) + 1, stop)
        if chunks.method == _MIXED:
            _code_mixed(mode, coder, engine, data, start, end)
        elif chunks.method == _PLAIN:
            _code_plain(mode, coder, chunks, data, start, end)
        start = end
    write_back(shared, coder)
    write_back(state, chunks)


@inline
def _code_mixed(
    mode: int, coder: RangeCoder, engine: Engine, data: U8s, start: int, stop: int
) -> None:
    for position in range(start, stop):
        byte = code_byte(mode, coder, engine, data, position, _note_nothing, engine)
        if mode == DECODE:
            data[position] = byte
        absorb(engine, data, position, byte)


@inline
def _note_nothing(engine: Engine) -> None:
    """A block's tables are never put back as they were."""


@inline
def _code_plain(
    mode: int, coder: RangeCoder, chunks: Chunks, data: U8s, start: int, stop: int
) -> None:
    for position in range(start, stop):
        byte = code_uniform(mode, coder, data[position], 256)
        if mode == DECODE:
            data[position] = byte
        if _is_in_burst(chunks, data, position):
            absorb(chunks.engine, data, position, byte)


@inline
def _start_chunk(mode: int, coder: RangeCoder, chunks: Chunks, data: U8s, start: int) -> None:
    # Only format 1's decoder depends on this. It moves alike in both directions.
    gained = coder.position - chunks.code_start < CHUNK - _CHANCE_GAIN
    chunks.fruitless = select(gained, 0, chunks.fruitless + 1)
    chunks.code_start = coder.position
    is_tired = chunks.fruitless >= _PATIENCE and chunks.fruitless & _PROBE_EVERY - 1 != 0
    flags = chunks.flags + chunks.method * _METHODS
    chunks.method = _MIXED
    matches = chunks.engine.matches
    if start + CHUNK >= chunks.size:
        return
    if matches.length == MAX_LENGTH:
        is_copy = mode != DECODE and _repeats(data, matches.source, start, chunks.size)
        if code_flag(mode, coder, flags[_COPIED], is_copy):
            chunks.method = _COPIED
            if mode == DECODE:
                for offset in range(CHUNK):
                    data[start + offset] = data[matches.source + offset]
            skip_matches(matches, data, CHUNK)
    elif is_tired or start >= chunks.offer_from:
        is_plain = (
            mode != DECODE
            and is_tired
            and matches.length < _LONG_MATCH
            and _is_varied(chunks.marks, data + start)
        )
        if code_flag(mode, coder, flags[_PLAIN], is_plain):
            chunks.method = _PLAIN


@inline
def _is_in_burst(chunks: Chunks, data: U8s, position: int) -> bool:
    """Plain bytes join the history only in bursts. A doubled byte starts one, so a repeat has its
    bursts in the same places, and a match that is found there keeps it going.
    """
    is_matching = chunks.engine.matches.length >= _SHORT_MATCH
    is_doubled = data[position] == data[position - 1]
    chunks.burst = select(is_matching | is_doubled, _BURST, chunks.burst - 1)
    return chunks.burst > 0


@inline
def _repeats(data: U8s, source: int, start: int, size: int) -> bool:
    """Whether the match holds through this chunk. The features go stale in a copy, and the mixer
    is better at the end of a match than a flag is, so only long copies are worth it.
    """
    difference = 0
    for offset in range(min(_LOOK_AHEAD, size - start)):
        difference |= data[source + offset] ^ data[start + offset]
    return difference == 0


@inline
def _is_varied(marks: U8s, chunk: U8s) -> bool:
    for offset in range(CHUNK):
        marks[chunk[offset]] = 1
    distinct = 0
    for value in range(256):
        distinct += marks[value]
        marks[value] = 0
    return distinct >= _VARIED
