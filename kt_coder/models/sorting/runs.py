"""Code sorted bytes as runs: each a byte, and then a token for its length."""

import itertools
from array import array

from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder, code_uniform
from kt_coder.models.mix.byte_code import (
    BRANCHES,
    ByteCode,
    child_of,
    new_byte_code,
    nibble_towards,
)
from kt_coder.models.mix.hashing import SCRAMBLE_32
from kt_coder.models.mix.nibbles import NO_NIBBLE
from kt_coder.models.sorting.averaging import Averager, code_averaged, new_averager
from kt_coder.models.sorting.blending import Blender, code_mixed, new_blender
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import load, mask_bits, repeat, store
from kt_coder.native.memory import I16s, I64s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import (
    divide,
    leading_zeros,
    local_copy,
    select,
    trailing_zeros,
    write_back,
)

MARGIN = 32  # bytes past the end that may be read and written
MAX_STEPS = 6  # 7-byte steps that hold a run's code

# By token: the plain bits that follow it, and the least length that it stands for.
_EXTRA_BITS = bytes((0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 20))
_LEAST = array("q", itertools.accumulate((1 << bits for bits in _EXTRA_BITS), initial=1))
_LAST_TOKEN_FROM, _LONGEST = _LEAST[-2], _LEAST[-1] - 1
_TOKENS = b"".join(bytes([token]) * (1 << bits) for token, bits in enumerate(_EXTRA_BITS[:-1]))
_TOKENS += b"\x0f"

# A gap is the number of runs since the last one of the same byte.
_GAPS, _LONG_GAP = 8, 64
_GAP_GRADES = bytes(
    max(gap - 2, 0) if gap < 5 else (gap - 1).bit_length() for gap in range(_LONG_GAP + 1)
)
_LEVELS, _PAIR_BITS = 12, 14

# Where each table of counters starts: for bytes, and for tokens.
_BY_LAST, _BRISK, _FAST, _SLOW, _BY_PAIR, _BYTE_COUNTERS = itertools.accumulate(
    (256 * BRANCHES, BRANCHES, BRANCHES, BRANCHES, 1 << _PAIR_BITS), initial=0
)
_BY_LEVELS, _BY_BYTE, _LATELY, _BY_OWN_TOKEN, _BY_TOKENS, _TOKEN_COUNTERS = itertools.accumulate(
    (_LEVELS * _LEVELS * _GAPS, 256 * _GAPS, 2, 16 * _GAPS, 256 * _GAPS), initial=0
)
# In that order, if they are mixed. An average takes the first two for a byte, or for a token.
_BYTE_RATES, _TOKEN_RATES = (16_000, 7500, 30_000, 900, 6750), (1350, 2200, 2000, 500, 300)
_BYTE_LEARNING, _TOKEN_LEARNING = 600, 100
_AVERAGED_BYTE_RATES, _AVERAGED_TOKEN_RATES = (730, 1430), (510, 710)


@struct
class Runs(Struct):
    code: ByteCode
    # Only one pair of these is in use.
    byte_averager: Averager
    token_averager: Averager
    byte_blender: Blender
    token_blender: Blender
    extra_bits: U8s
    least: I64s
    tokens: U8s
    gap_grades: U8s
    size: int
    whole: int  # before it was shortened
    position: int
    count: int
    last_bytes: int  # of the last two runs
    last_tokens: int
    level: int  # a moving average of tokens, times 256
    # For each byte, of its own runs:
    last_seen: I64s
    own_tokens: U8s
    own_levels: I16s


def new_runs(size: int, whole: int, depths: tuple[int, ...], mixes: bool) -> Runs:
    runs = Runs(
        code=new_byte_code(depths),
        extra_bits=_EXTRA_BITS,
        least=_LEAST,
        tokens=_TOKENS,
        gap_grades=_GAP_GRADES,
        size=size,
        whole=whole,
        last_seen=zeros(8 * 256),
        own_tokens=zeros(256),
        own_levels=zeros(2 * 256),
    )
    if mixes:
        sets = BRANCHES * (NO_NIBBLE + 1)
        runs.byte_blender = new_blender(_BYTE_COUNTERS, _BYTE_RATES, sets, _BYTE_LEARNING)
        runs.token_blender = new_blender(_TOKEN_COUNTERS, _TOKEN_RATES, 1, _TOKEN_LEARNING)
    else:
        runs.byte_averager = new_averager(_FAST, *_AVERAGED_BYTE_RATES)
        runs.token_averager = new_averager(_LATELY, *_AVERAGED_TOKEN_RATES)
    return runs


@kernel_for((mode, mixes) for mode in MODES for mixes in (False, True))
def code_runs(
    mode: int, mixes: int, shared: RangeCoder, state: Runs, data: U8s, _start: int, stop: int
) -> None:
    """Every run that starts before `stop`, which counts towards `whole`."""
    coder, runs = local_copy(shared), local_copy(state)
    stop = divide(stop * runs.size, runs.whole)
    while runs.position < stop:
        here, room = data + runs.position, runs.size - runs.position
        byte = _code_byte(mode, mixes, coder, runs, here[0])
        length = 1 if mode == DECODE else _run_length(here, min(room, _LONGEST))
        length = min(_code_length(mode, mixes, coder, runs, byte, length), room)
        if mode == DECODE:
            for offset in range(0, length, MARGIN):
                store(here, offset, repeat(byte, load(here, 0, MARGIN)))
        runs.position += length
    write_back(shared, coder)
    write_back(state, runs)


@inline
def _run_length(data: U8s, most: int) -> int:
    length = others = 0
    while length < most and not others:
        others = mask_bits(load(data, length, MARGIN) != data[0])
        length += trailing_zeros(others | 1 << MARGIN)
    return min(length, most)


@inline
def _code_byte(mode: int, mixes: int, coder: RangeCoder, runs: Runs, byte: int) -> int:
    """The last run's byte comes again only after the longest of runs."""
    last, branch = runs.last_bytes & 255, 0
    while branch >= 0:
        nibble = nibble_towards(runs.code, branch, byte)
        to_last = nibble_towards(runs.code, branch, last)
        by_last, brisk = _BY_LAST + branch * 256 + last, _BRISK + branch
        if mixes:
            blender, chosen = runs.byte_blender, runs.byte_blender.chosen
            pair = (runs.last_bytes * BRANCHES + branch) * SCRAMBLE_32 & 0xFFFFFFFF
            chosen[0], chosen[1], chosen[2] = by_last, brisk, _FAST + branch
            chosen[3], chosen[4] = _SLOW + branch, _BY_PAIR + (pair >> 32 - _PAIR_BITS)
            weight_set = branch * (NO_NIBBLE + 1) + to_last
            nibble = code_mixed(mode, coder, blender, False, weight_set, to_last, nibble)
        else:
            ruled_out = select(child_of(runs.code, branch, to_last & 15) < 0, to_last, NO_NIBBLE)
            nibble = code_averaged(
                mode, coder, runs.byte_averager, by_last, brisk, ruled_out, nibble
            )
        branch = child_of(runs.code, branch, nibble)
    runs.last_bytes = last << 8 | ~branch
    return ~branch


@inline
def _code_length(
    mode: int, mixes: int, coder: RangeCoder, runs: Runs, byte: int, length: int
) -> int:
    token = runs.tokens[min(length, _LAST_TOKEN_FROM) - 1]
    gap = runs.gap_grades[min(runs.count - runs.last_seen[byte], _LONG_GAP)]
    levels = _grade(runs.level) * _LEVELS + _grade(runs.own_levels[byte])
    by_levels = _BY_LEVELS + levels * _GAPS + gap
    if mixes:
        blender, chosen, own = runs.token_blender, runs.token_blender.chosen, runs.own_tokens[byte]
        chosen[0], chosen[1] = by_levels, _BY_BYTE + byte * _GAPS + gap
        chosen[2], chosen[3] = _LATELY + (gap > 0), _BY_OWN_TOKEN + own * _GAPS + gap
        chosen[4] = _BY_TOKENS + runs.last_tokens * _GAPS + gap
        token = code_mixed(mode, coder, blender, True, 0, own, token)
        runs.own_tokens[byte], runs.last_tokens = token, (runs.last_tokens << 4 | token) & 255
    else:
        averager = runs.token_averager
        token = code_averaged(mode, coder, averager, by_levels, _BY_BYTE + byte, NO_NIBBLE, token)
    runs.level += (token << 8) - runs.level >> 3
    runs.own_levels[byte] += (token << 8) - runs.own_levels[byte] >> 2
    runs.last_seen[byte] = runs.count
    runs.count += 1
    least, bits = runs.least[token], runs.extra_bits[token]
    return least + (code_uniform(mode, coder, length - least, 1 << bits) if bits else 0)


@inline
def _grade(level: int) -> int:
    """About twice its logarithm."""
    return min(63 - leading_zeros((level * level >> 11) + 1), _LEVELS - 1)
