"""A text's valleys: the suffixes that are smaller than both their neighbours.

They are the LMS suffixes of Nong, Zhang and Chan. At most half of all suffixes are valleys, and
their order gives that of the rest.
"""

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import load, mask_bits
from kt_coder.native.memory import I64s, Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import count_ones, shift_right

WORD = 64  # positions in a word of bits


@struct
class Valleys(Struct):
    bits: I64s
    before: U32s  # for each word, how many valleys those before it hold


def new_valleys(size: int) -> Valleys:
    words = size // WORD + 1
    return Valleys(bits=zeros(8 * words), before=zeros(4 * words))


@inline
def find_valleys(valleys: Valleys, text: U8s, size: int) -> int:
    """`text` has a zero before it, and zeros after. Returns their number."""
    rising = 0  # a bit for each suffix that is smaller than the next
    for word in range(size >> 6, -1, -1):
        here, after = load(text, word * WORD, WORD), load(text, word * WORD + 1, WORD)
        level = mask_bits(here == after)
        rising = _spread_down(mask_bits(here < after) | level & rising << 63, level)
        valleys.bits[word] = rising & mask_bits(load(text, word * WORD - 1, WORD) > here)
    count = 0
    for word in range((size >> 6) + 1):
        valleys.before[word] = count
        count += count_ones(valleys.bits[word])
    return count


@inline
def valleys_before(valleys: Valleys, position: int) -> int:
    earlier = valleys.bits[position >> 6] & (1 << (position & WORD - 1)) - 1
    return valleys.before[position >> 6] + count_ones(earlier)


@inline
def _spread_down(bits: int, through: int) -> int:
    """Each bit of `through` takes the value of the bit above it."""
    for doublings in range(6):
        bits |= through & shift_right(bits, 1 << doublings)
        through &= shift_right(through, 1 << doublings)
    return bits
