"""What the models on bits share."""

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import count_ones, load_big_endian


@kernel
def ones_in(data: U8s, count: int) -> int:
    """How many of the first `count` bits are ones."""
    ones = 0
    for word in range(count >> 6):
        ones += count_ones(load_big_endian(data, 8 * word))
    for index in range(count & ~63, count):
        ones += data[index >> 3] >> (~index & 7) & 1
    return ones


@inline
def bit_at(data: U8s, index: int) -> int:
    return data[index >> 3] >> (~index & 7) & 1
