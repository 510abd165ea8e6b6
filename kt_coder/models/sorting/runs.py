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
from kt_coder.models.mix.nibbles import LANES
from kt_coder.models.sorting.blending import MIXED, Blender, code_averaged, code_mixed, new_blender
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

_GAPS, _LEVELS, _PAIR_BITS = 8, 12, 14
_GAP_GRADES = bytes(min(gap - 2 if gap < 5 else (gap - 1).bit_length(), 7) for gap in range(2, 65))

# Where each table of counters starts.
(
    _BY_BYTE,
    _BRISK,
    _FAST,
    _SLOW,
    _BY_PAIR,
    _BY_BYTE_BEFORE,
    _BY_LEVELS,
    _LATELY,
    _BY_LAST_TOKEN,
    _BY_OWN_BYTE,
    _BY_TOKENS,
    _BY_OWN_PAIR,
    _COUNTERS,
) = itertools.accumulate(
    (
        *(256 * BRANCHES, BRANCHES, BRANCHES, BRANCHES, 1 << _PAIR_BITS, 256 * BRANCHES),
        *(_LEVELS * _LEVELS * _GAPS, 2, 16 * _GAPS, 256 * _GAPS, 256 * _GAPS, 1 << _PAIR_BITS),
    ),
    initial=0,
)
_TOKEN_WEIGHTS = BRANCHES * 17 * MIXED
# For a byte's counters and then a token's, if they are averaged and if they are mixed.
_RATES = (
    ((9000, 6750), (5000,)),
    ((12_000, 5000, 30_000, 900, 6750, 3750), (1500, 3000, 3000, 500, 300, 3000)),
)
_BYTE_LEARNING, _TOKEN_LEARNING = 600, 100
_FIRST_BOOST, _FADING = 1500 << 16, 14


@struct
class Runs(Struct):
    code: ByteCode
    blender: Blender
    byte_rates: I16s
    token_rates: I16s
    extra_bits: U8s
    least: I64s
    tokens: U8s
    gap_grades: U8s
    size: int
    whole: int  # before it was shortened
    position: int
    count: int
    last_bytes: int  # of the last two runs
    recent_tokens: int
    level: int  # a moving average of tokens, times 256
    boost: int  # to learning, early on
    # For each byte, of its runs:
    last_seen: I64s
    last_tokens: U8s
    levels: I16s


def new_runs(size: int, whole: int, depths: tuple[int, ...], mixes: bool) -> Runs:
    byte_rates, token_rates = (
        array("h", [rate for rate in rates for _ in range(LANES)]) for rates in _RATES[mixes]
    )
    return Runs(
        code=new_byte_code(depths),
        blender=new_blender(_COUNTERS, _TOKEN_WEIGHTS + MIXED),
        byte_rates=byte_rates,
        token_rates=token_rates,
        extra_bits=_EXTRA_BITS,
        least=_LEAST,
        tokens=_TOKENS,
        gap_grades=_GAP_GRADES,
        size=size,
        whole=whole,
        boost=_FIRST_BOOST,
        last_seen=zeros(8 * 256),
        last_tokens=zeros(256),
        levels=zeros(2 * 256),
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
        runs.last_bytes = (runs.last_bytes << 8 | byte) & 0xFFFF
        runs.boost -= runs.boost >> _FADING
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
    chosen, last, branch = runs.blender.chosen, runs.last_bytes & 255, 0
    while branch >= 0:
        nibble = nibble_towards(runs.code, branch, byte)
        chosen[0], chosen[1] = _BY_BYTE + branch * 256 + last, _BRISK + branch
        if mixes:
            chosen[2], chosen[3] = _FAST + branch, _SLOW + branch
            chosen[4] = _BY_PAIR + _hashed(runs.last_bytes * BRANCHES + branch)
            chosen[5] = _BY_BYTE_BEFORE + branch * 256 + (runs.last_bytes >> 8)
            # The last byte cannot come again, and weights that know its way learn as much.
            weights = (branch * 17 + nibble_towards(runs.code, branch, last)) * MIXED
            pace = _BYTE_LEARNING + (runs.boost >> 16)
            nibble = code_mixed(
                mode, coder, runs.blender, False, runs.byte_rates, weights, pace, nibble
            )
        else:
            nibble = code_averaged(mode, coder, runs.blender, 2, runs.byte_rates, nibble)
        branch = child_of(runs.code, branch, nibble)
    return ~branch


@inline
def _code_length(
    mode: int, mixes: int, coder: RangeCoder, runs: Runs, byte: int, length: int
) -> int:
    token = runs.tokens[min(length, _LAST_TOKEN_FROM) - 1]
    gap = runs.gap_grades[min(max(runs.count - runs.last_seen[byte], 2), 64) - 2]
    levels = _grade(runs.level) * _LEVELS + _grade(runs.levels[byte])
    chosen = runs.blender.chosen
    chosen[0] = _BY_LEVELS + levels * _GAPS + gap
    if mixes:
        chosen[1], chosen[2] = _LATELY + (gap > 0), _BY_OWN_BYTE + byte * _GAPS + gap
        chosen[3] = _BY_LAST_TOKEN + runs.last_tokens[byte] * _GAPS + gap
        chosen[4] = _BY_TOKENS + runs.recent_tokens * _GAPS + gap
        chosen[5] = _BY_OWN_PAIR + _hashed(byte << 8 | runs.last_bytes & 255)
        pace = _TOKEN_LEARNING + (runs.boost >> 16)
        token = code_mixed(
            mode, coder, runs.blender, True, runs.token_rates, _TOKEN_WEIGHTS, pace, token
        )
        runs.last_tokens[byte], runs.recent_tokens = token, (runs.recent_tokens << 4 | token) & 255
    else:
        token = code_averaged(mode, coder, runs.blender, 1, runs.token_rates, token)
    runs.level += (token << 8) - runs.level >> 3
    runs.levels[byte] += (token << 8) - runs.levels[byte] >> 2
    runs.last_seen[byte] = runs.count
    runs.count += 1
    least, bits = runs.least[token], runs.extra_bits[token]
    return least + (code_uniform(mode, coder, length - least, 1 << bits) if bits else 0)


@inline
def _grade(level: int) -> int:
    """About twice its logarithm."""
    return min(63 - leading_zeros((level * level >> 11) + 1), _LEVELS - 1)


@inline
def _hashed(key: int) -> int:
    return (key * SCRAMBLE_32 & 0xFFFFFFFF) >> 32 - _PAIR_BITS
