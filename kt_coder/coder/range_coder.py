"""The integer arithmetic coder that everything else drives.

One function serves both directions. `code_bit(mode, coder, p_one, bit)` writes `bit` when
encoding; when decoding it ignores `bit` and returns the one that it reads. So a model is one
loop, and `mode`, a compile-time constant, strips the unused half.

The interval is [low, low + range) in a 63-bit window that moves by whole bytes. Bit 63 of `low`
holds a carry until the next move. The decoder keeps `low` as the code's distance above the
interval's start. Widths come from the full 128-bit product, so rounding moves a probability by
at most 2**-47 and costs KT under 0.001 bits in 10**9.
"""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import (
    divide,
    leading_zeros,
    load_big_endian,
    multiply_high,
    select,
    shift_right,
    store_big_endian,
    unlikely,
)

MODES = ENCODE, DECODE, MEASURE = range(3)  # MEASURE encodes, and also keeps the log loss
DIRECTIONS = ENCODE, DECODE

WINDOW_BITS = 63
FULL_RANGE = (1 << WINDOW_BITS) - 1
MIN_RANGE = 1 << 47  # between symbols; two bytes of slack make moves rare for likely bits
PROBABILITY_ONE = float(1 << WINDOW_BITS)  # `code_bit` takes probabilities as fractions of this
LEAD_BYTES = 1  # before the code, for a carry of 0 to land on
TAIL_BYTES = 16  # after `end`, for whole-word reads and writes

_SMALL_LIKELIHOOD = 2.0**-500
_RESCALE_BITS = 400  # so that even a probability of 2**-1074 cannot make the likelihood overflow
_RESCALE = 2.0**_RESCALE_BITS


@struct
class RangeCoder(Struct):
    low: int
    range: int
    code: U8s
    position: int  # of the window in `code`; never passes `end`
    end: int
    # Under MEASURE, the symbols so far had probability likelihood * 2**-scaled_bits.
    likelihood: float
    scaled_bits: int
    symbol_hash: int  # of the symbols so far; only `Encoder` and `Decoder` keep it


@inline
def code_bit(mode: int, coder: RangeCoder, p_one: int, bit: int) -> int:
    """Code a bit whose P(1) is `p_one / 2**63`, at least 2**-47 away from 0 and from 1."""
    bit = split(mode, coder, p_one, bit)
    if coder.range < MIN_RANGE:
        move_window(mode, coder)
    return bit


@inline
def split(mode: int, coder: RangeCoder, p_one: int, bit: int) -> int:
    """`code_bit`, for a caller that moves the window itself before either part can be empty."""
    width = multiply_high(coder.range << 1, p_one)
    if mode == DECODE:
        bit = select(coder.low < width, 1, 0)
        coder.low = select(bit, coder.low, coder.low - width)
    else:
        coder.low += select(bit, 0, width)
    coder.range = select(bit, width, coder.range - width)
    account(mode, coder, select(bit, p_one, FULL_RANGE - p_one + 1) / PROBABILITY_ONE)
    return bit


@inline
def narrow(mode: int, coder: RangeCoder, start: int, width: int) -> None:
    """Keep `width` of the range from `start` on. A decoder's `low` must lie in that part."""
    coder.low += -start if mode == DECODE else start
    coder.range = width
    move_window(mode, coder)


@inline
def count_unit(coder: RangeCoder, total: int) -> int:
    """The width of one count out of `total`. The remainder, under `total`, goes unused."""
    return divide(coder.range, total)


@inline
def decoded_count(coder: RangeCoder, unit: int, total: int) -> int:
    """Which of `total` counts the code points at. In range even if the code is damaged."""
    return min(divide(coder.low, unit), total - 1)


@inline
def code_counts(
    mode: int, coder: RangeCoder, unit: int, below: int, count: int, total: int
) -> None:
    """Code the symbol that owns `count` of `total` counts, after `below` others."""
    narrow(mode, coder, below * unit, count * unit)
    if mode == DECODE:
        coder.low = min(coder.low & FULL_RANGE, coder.range - 1)  # only a damaged code is outside
    account(mode, coder, count / total)


@inline
def code_uniform(mode: int, coder: RangeCoder, value: int, choices: int) -> int:
    """Code one of up to 2**32 equally likely values."""
    unit = count_unit(coder, choices)
    if mode == DECODE:
        value = decoded_count(coder, unit, choices)
    code_counts(mode, coder, unit, value, 1, choices)
    return value


@inline
def account(mode: int, coder: RangeCoder, probability: float) -> None:
    """Add a symbol to the log loss. A product needs no logarithm and loses 2**-53 a step."""
    if mode == MEASURE:
        while unlikely(coder.likelihood * probability < _SMALL_LIKELIHOOD):
            coder.likelihood *= _RESCALE
            coder.scaled_bits += _RESCALE_BITS
        coder.likelihood *= probability


@inline
def move_window(mode: int, coder: RangeCoder) -> None:
    """Move past every whole byte that the range allows, which leaves it at least 2**55."""
    bits = (leading_zeros(coder.range) - 1) & 56
    if mode == DECODE:
        # The window ends one bit short of its eighth byte.
        unread = load_big_endian(coder.code, coder.position + 7) << 7
        coder.low = coder.low << bits | shift_right(shift_right(unread, 1), 63 - bits)
    else:
        write_window(coder)
        coder.low = coder.low << bits & FULL_RANGE
    coder.range <<= bits
    coder.position = min(coder.position + (bits >> 3), coder.end)


@inline
def write_window(coder: RangeCoder) -> None:
    """Pass the carry into the bytes before the window, and write the window after them."""
    index = coder.position - 1
    carried = coder.code[index] + shift_right(coder.low, WINDOW_BITS)
    coder.code[index] = carried
    while unlikely(carried > 0xFF) and index > 0:
        index -= 1
        carried = coder.code[index] + 1
        coder.code[index] = carried
    store_big_endian(coder.code, coder.position, coder.low << 1)
