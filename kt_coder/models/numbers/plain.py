"""Bits that nothing predicts."""

from kt_coder.coder.range_coder import RangeCoder, code_uniform
from kt_coder.models.numbers.lattices import Lattice
from kt_coder.models.numbers.values import Format
from kt_coder.native.kernel import inline
from kt_coder.native.scalars import leading_zeros, shift_right


@inline
def code_plain_bits(mode: int, coder: RangeCoder, value: int, count: int) -> int:
    """The last `count` bits of `value`, up to 32 at a time from the highest."""
    coded = 0
    while count > 0:
        width = min(count, 32)
        count -= width
        piece = code_uniform(mode, coder, value >> count & (1 << width) - 1, 1 << width)
        coded = coded << width | piece
    return coded


@inline
def code_outlier(mode: int, coder: RangeCoder, lattice: Lattice, index: int) -> int:
    count = 64 - leading_zeros(lattice.highest - lattice.lowest)
    return lattice.lowest + code_plain_bits(mode, coder, index - lattice.lowest, count)


@inline
def code_whole(mode: int, coder: RangeCoder, form: Format, ordinal: int) -> int:
    spare = 64 - 8 * form.size
    bits = code_plain_bits(mode, coder, ordinal, 8 * form.size) << spare
    return bits >> spare if form.top_sign else shift_right(bits, spare)
