"""Flags and numbers under KT counters, for either direction of the range coder."""

from kt_coder.coder.folding import folded, unfolded
from kt_coder.coder.range_coder import RangeCoder, code_bit, code_uniform
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import U32s
from kt_coder.native.scalars import divide
from kt_coder.unpacking.deflate.pieces import bit_length

FLAG = 2  # counts in the context of a flag
NUMBER = 64 * FLAG  # and of a number
MAX_NUMBER_BITS = 31
MAX_NUMBER_STEPS = MAX_NUMBER_BITS + 2

_FORGET_AT = 128  # of the rarer value


@inline
def code_flag(mode: int, coder: RangeCoder, counts: U32s, flag: int) -> int:
    zeros, ones = counts[0], counts[1]
    p_one = max(divide(2 * ones + 1 << 30, zeros + ones + 1), 1) << 32
    flag = code_bit(mode, coder, p_one, flag)
    counts[flag] += 1
    if min(zeros, ones) >= _FORGET_AT:
        counts[0] >>= 1
        counts[1] >>= 1
    return flag


@inline
def code_number(mode: int, coder: RangeCoder, counts: U32s, value: int) -> int:
    """Its length in unary, its second bit, and the rest plain."""
    width = 0
    while width < MAX_NUMBER_BITS and code_flag(
        mode, coder, counts + FLAG * width, int(value >> width != 0)
    ):
        width += 1
    if width < 2:
        return width
    rest = width - 2
    second = code_flag(mode, coder, counts + FLAG * (32 + width), value >> rest & 1)
    return 2 + second << rest | code_uniform(mode, coder, value & (1 << rest) - 1, 1 << rest)


@inline
def code_near(mode: int, coder: RangeCoder, counts: U32s, value: int, guess: int) -> int:
    """As the number 0, 1, 2, 3 ... for `guess` plus 0, -1, 1, -2 ..."""
    change = value - guess
    return guess + unfolded(code_number(mode, coder, counts, folded(change)))


@inline
def size_class(value: int) -> int:
    """From 0 to 11: one for each value below 8, and then for each doubling."""
    return value if value < 8 else min(bit_length(value) + 4, 11)


@kernel
def code_field(mode: int, coder: RangeCoder, counts: U32s, context: int, value: int) -> int:
    return code_number(mode, coder, counts + NUMBER * context, value)
