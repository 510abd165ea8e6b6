"""How far two stretches of bytes agree."""

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import load, mask_bits
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import trailing_zeros


@inline
def common_length(first: U8s, second: U8s, most: int, group: int) -> int:
    """Up to `most` bytes, and it reads no further. It compares a constant `group` at a time."""
    length = 0
    while length + group <= most:
        unequal = mask_bits(load(first, length, group) != load(second, length, group))
        if unequal:
            return length + trailing_zeros(unequal)
        length += group
    while length < most and first[length] == second[length]:
        length += 1
    return length
