"""The mixer's components, and how they code one byte.

Each step waits on memory for its buckets. So the lesson of a step is put off until the next step
has requested its own, and is learnt during that wait.
"""

from typing import Any

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_bit
from kt_coder.models.mix.byte_code import NO_BYTE, ByteCode, child_of, new_byte_code, nibble_towards
from kt_coder.models.mix.counters import (
    Counters,
    add_context_rows,
    count_nibble,
    find_buckets,
    hash_contexts,
    new_counters,
    request_lines,
)
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.features import (
    EXPECTED,
    MATCH,
    RECENT,
    Features,
    look_up_features,
    new_features,
    observe,
)
from kt_coder.models.mix.gate import (
    CERTAIN,
    CERTAIN_BITS,
    TO_CODER,
    Gate,
    consult_gate,
    new_gate,
    teach_gate,
)
from kt_coder.models.mix.hashing import SCRAMBLE
from kt_coder.models.mix.logistic import stretch
from kt_coder.models.mix.matches import Matches, follow_matches, new_matches
from kt_coder.models.mix.mixer import Mixer, add_row, finish_mixing, new_mixer, place_of, train
from kt_coder.models.mix.nibbles import NO_NIBBLE, PATHS, code_nibble, path_of
from kt_coder.models.mix.scout import scout_later_steps, scout_next_byte
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, multiply_q15
from kt_coder.native.memory import I16s, Struct, U8s, struct
from kt_coder.native.scalars import select, shift_right

_FEW_CONTEXTS = 2  # these keep to the CPU's cache, where scouting gains nothing
_VOTE = 3 << 12  # as a logit, 3
_REFUTED = 16  # in place of a match's grade, which is never this


@struct
class Engine(Struct):
    code: ByteCode
    features: Features
    counters: Counters
    matches: Matches
    gate: Gate
    mixer: Mixer
    paths: I16s
    unlearnt: int  # the last step's nibble, or NO_NIBBLE
    random: int


def new_engine(description: Description, size: int) -> Engine:
    return Engine(
        code=new_byte_code(description.depths),
        features=new_features(description),
        counters=new_counters(description, size),
        matches=new_matches(description, size),
        gate=new_gate(description, size),
        mixer=new_mixer(description),
        paths=PATHS,
        unlearnt=NO_NIBBLE,
    )


@inline
def code_byte(
    mode: int, coder: RangeCoder, engine: Engine, data: U8s, position: int, note: Any, notes: Any
) -> int:
    """Code the byte at `position`. The caller then passes it to `absorb`.

    `note(notes)` is called once each step has chosen the buckets and weights that it will change.
    """
    byte, expected = data[position], engine.matches.expected
    is_gated = open_gate(engine)
    if is_gated and code_bit(mode, coder, engine.gate.p_right << TO_CODER, int(byte == expected)):
        byte = expected
    else:
        set_contexts(engine, data, position, is_gated)
        request_lines(engine.counters, 0)
        guess = select(is_gated, NO_BYTE, expected) if mode == DECODE else byte
        if engine.counters.count > _FEW_CONTEXTS and guess != NO_BYTE:
            scout_later_steps(engine.counters, engine.code, guess)
            scout_next_byte(engine.counters, engine.features, data, position, guess)
        branch = 0
        while branch >= 0:
            predict_step(engine, branch, is_gated)
            note(notes)
            nibble = nibble_towards(engine.code, branch, byte)
            engine.unlearnt = code_nibble(mode, coder, engine.mixer.p_one, nibble)
            branch = child_of(engine.code, branch, engine.unlearnt)
            if branch >= 0:
                request_lines(engine.counters, branch)
        byte = ~branch
    teach_gate(engine.gate, byte == expected)
    return byte


@inline
def absorb(engine: Engine, data: U8s, position: int, byte: int) -> None:
    """Add `byte`, which is now in `data` at `position`, to the history."""
    observe(engine.features, position + 1, byte)
    follow_matches(engine.matches, data, position + 1, byte)


@inline
def open_gate(engine: Engine) -> bool:
    previous = engine.features.values[RECENT] & 255
    return consult_gate(engine.gate, engine.matches.expected, engine.matches.grade, previous)


@inline
def set_contexts(engine: Engine, data: U8s, position: int, is_refuted: bool) -> None:
    set_features(engine, data, position, is_refuted)
    hash_contexts(engine.counters, engine.features.values)


@inline
def set_features(engine: Engine, data: U8s, position: int, is_refuted: bool) -> None:
    """`is_refuted` says that the flag has already ruled out the expected byte."""
    look_up_features(engine.features, data, position)
    grade = select(is_refuted, _REFUTED, engine.matches.grade)
    engine.features.values[MATCH] = engine.matches.expected | grade << 16


@inline
def predict_step(engine: Engine, branch: int, is_refuted: bool) -> None:
    """Set `engine.mixer.p_one` for the nibble at `branch`, once its lines are requested."""
    learn_last_step(engine)
    features = engine.features.values
    expected = nibble_towards(engine.code, branch, engine.matches.expected)
    if engine.mixer.bank_count:  # only selectors read it
        features[EXPECTED] = expected | select(is_refuted, 0, _sureness(engine.gate.p_right)) << 5
    find_buckets(engine.counters, engine.mixer, features, expected, min(branch, 1))
    logit = add_context_rows(engine.counters, engine.mixer, engine.paths)
    logit = _add_match_rows(engine, logit, branch, expected, is_refuted)
    finish_mixing(engine.mixer, logit, features, branch)


@inline
def learn_last_step(engine: Engine) -> None:
    if engine.unlearnt != NO_NIBBLE:
        engine.random = engine.random * SCRAMBLE + 1
        path = path_of(engine.paths, engine.unlearnt)
        count_nibble(engine.counters, engine.unlearnt, path, shift_right(engine.random, 40))
        train(engine.mixer, path, shift_right(engine.random, 52))
        engine.unlearnt = NO_NIBBLE


@inline
def _sureness(p_right: int) -> int:
    return (
        1 + (p_right > CERTAIN // 2) + (p_right > CERTAIN * 4 // 5) + (p_right > CERTAIN * 19 // 20)
    )


@inline
def _add_match_rows(
    engine: Engine, logit: Lanes, branch: int, expected: int, is_refuted: bool
) -> Lanes:
    """Each match votes for its nibble, once as surely as the gate says and once plainly."""
    lean = (engine.gate.p_right >> CERTAIN_BITS - 16) - (1 << 15) | 1
    for index in range(engine.matches.count):
        match, row = engine.matches.each[index], engine.counters.count + index
        nibble = nibble_towards(engine.code, branch, match.expected)
        grade = select(is_refuted & (nibble == expected), _REFUTED, match.grade)
        state = select(nibble == NO_NIBBLE, 0, grade) | select(nibble == expected, 64, 0)
        engine.mixer.places[row] = place_of(row, state)
        path = path_of(engine.paths, nibble)
        logit = add_row(
            engine.mixer, row, logit, stretch(multiply_q15(path, lean)), multiply_q15(path, _VOTE)
        )
    return logit
