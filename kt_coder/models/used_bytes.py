"""The byte values that a block uses: finding them, sending them and numbering them from 0."""

import math

from kt_coder.coder.channel import MAX_STEP_BYTES, Channel
from kt_coder.coder.range_coder import PROBABILITY_ONE, RangeCoder, code_bit
from kt_coder.errors import CorruptError
from kt_coder.models.base import BYTES
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, U8s, U32s

_FIRST_SLICE, _SLICE = 1 << 8, 1 << 16


def used_bytes(data: Buffer) -> bytes:
    """In rising order."""
    view, used, start = memoryview(data), b"", 0
    while start < len(view) and len(used) < BYTES:
        stop = start + min(max(start, _FIRST_SLICE), _SLICE)
        used += bytes(set(bytes(view[start:stop]).translate(None, used)))
        start = stop
    return bytes(sorted(used))


def as_ranks(data: Buffer, used: bytes) -> Buffer:
    if used == bytes(range(len(used))):
        return data
    ranks = memoryview(bytearray(len(data)))
    _translate(data, ranks, bytes.maketrans(used, bytes(range(len(used)))))
    return ranks


def restore_bytes(ranks: Buffer, used: bytes) -> None:
    """The inverse of `as_ranks`, in place."""
    _translate(ranks, ranks, used.ljust(BYTES))


def _translate(source: Buffer, target: Buffer, table: bytes) -> None:
    for start in range(0, len(source), _SLICE):
        target[start : start + _SLICE] = bytes(source[start : start + _SLICE]).translate(table)


def code_used(channel: Channel, used: bytes) -> bytes:
    """Code a flag for each value, by KT after the flag before, since used values come in runs."""
    flags = _flags(used)
    channel.reserve(BYTES * MAX_STEP_BYTES)
    code_flags(channel.mode, channel.coder, flags, bytearray(16))
    if not any(flags):
        raise CorruptError("its alphabet is empty")
    return bytes(byte for byte, flag in enumerate(flags) if flag)


def odds_against(used: bytes) -> int:
    """One over the probability that `code_used` gives, rounded down."""
    flags = _flags(used)
    runs, ends = (b"\0" + flags).count(b"\0\1"), flags.count(b"\1\0")
    stays = len(used) - runs
    numerator = denominator = 1
    for same, other in (BYTES - runs - ends - stays, runs), (stays, ends):
        numerator *= math.perm(2 * same, same) * math.perm(2 * other, other)
        denominator *= math.factorial(same + other) << 2 * (same + other)
    return denominator // numerator


def used_bits(used: bytes) -> float:
    """No less than the log loss of `code_used`."""
    return math.log2(odds_against(used) + 1) if used else 0.0


def _flags(used: bytes) -> bytearray:
    flags = bytearray(BYTES)
    for byte in used:
        flags[byte] = 1
    return flags


@kernel
def code_flags(mode: int, coder: RangeCoder, flags: U8s, counts: U32s) -> None:
    flag = 0
    for byte in range(BYTES):
        seen = counts + 2 * flag
        p_one = (seen[1] + 0.5) / (seen[0] + seen[1] + 1)
        flags[byte] = flag = code_bit(mode, coder, int(p_one * PROBABILITY_ONE), flags[byte])
        seen[flag] += 1
