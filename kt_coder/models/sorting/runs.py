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
from kt_coder.models.sorting.blending import Blender, code_averaged, code_mixed, new_blender
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.lanes import load, mask_bits, repeat, store
from kt_coder.native.memory import I16s, I64s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import divide, leading_zeros, local_copy, trailing_zeros, write_back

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
_BY_LEVELS, _LATELY, _BY_BYTE, _BY_OWN_TOKEN, _BY_TOKENS, _TOKEN_COUNTERS = itertools.accumulate(
    (_LEVELS * _LEVELS * _GAPS, 2, 256 * _GAPS, 16 * _GAPS, 256 * _GAPS), initial=0
)
# In that order, if they are averaged and if they are mixed.
_BYTE_RATES = (9000, 6750), (16_000, 5000, 30_000, 900, 6750)
_TOKEN_RATES = (5000,), (600, 3000, 2200, 500, 300)
_BYTE_LEARNING, _TOKEN_LEARNING = 400, 100


@struct
class Runs(Struct):
    code: ByteCode
    for_bytes: Blender
    for_tokens: Blender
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
    sets = BRANCHES * (NO_NIBBLE + 1) if mixes else 1
    return Runs(
        code=new_byte_code(depths),
        for_bytes=new_blender(_BYTE_COUNTERS, _BYTE_RATES[mixes], sets, _BYTE_LEARNING),
        for_tokens=new_blender(_TOKEN_COUNTERS, _TOKEN_RATES[mixes], 1, _TOKEN_LEARNING),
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
    blender, last, branch = runs.for_bytes, runs.last_bytes & 255, 0
    chosen = blender.chosen
    while branch >= 0:
        nibble = nibble_towards(runs.code, branch, byte)
        chosen[0], chosen[1] = _BY_LAST + branch * 256 + last, _BRISK + branch
        if mixes:
            pair = (runs.last_bytes * BRANCHES + branch) * SCRAMBLE_32 & 0xFFFFFFFF
            chosen[2], chosen[3] = _FAST + branch, _SLOW + branch
            chosen[4] = _BY_PAIR + (pair >> 32 - _PAIR_BITS)
            # The last byte cannot come again, and weights that know its way learn as much.
            ruled_out = nibble_towards(runs.code, branch, last)
            weight_set = branch * (NO_NIBBLE + 1) + ruled_out
            nibble = code_mixed(mode, coder, blender, False, weight_set, ruled_out, nibble)
        else:
            nibble = code_averaged(mode, coder, blender, 2, nibble)
        branch = child_of(runs.code, branch, nibble)
    runs.last_bytes = last << 8 | ~branch
    return ~branch


@inline
def _code_length(
    mode: int, mixes: int, coder: RangeCoder, runs: Runs, byte: int, length: int
) -> int:
    blender, token = runs.for_tokens, runs.tokens[min(length, _LAST_TOKEN_FROM) - 1]
    chosen, gap = blender.chosen, runs.gap_grades[min(runs.count - runs.last_seen[byte], _LONG_GAP)]
    levels = _grade(runs.level) * _LEVELS + _grade(runs.own_levels[byte])
    chosen[0] = _BY_LEVELS + levels * _GAPS + gap
    if mixes:
        own = runs.own_tokens[byte]
        chosen[1], chosen[2] = _LATELY + (gap > 0), _BY_BYTE + byte * _GAPS + gap
        chosen[3] = _BY_OWN_TOKEN + own * _GAPS + gap
        chosen[4] = _BY_TOKENS + runs.last_tokens * _GAPS + gap
        token = code_mixed(mode, coder, blender, True, 0, own, token)
        runs.own_tokens[byte], runs.last_tokens = token, (runs.last_tokens << 4 | token) & 255
    else:
        token = code_averaged(mode, coder, blender, 1, token)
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
