"""Steps for sorting items, each a key above a position, with few branches that a CPU can miss."""

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import load, mask_bits, store
from kt_coder.native.memory import I64s, U8s
from kt_coder.native.scalars import count_ones, prefetch

POSITION_BITS = 24
POSITION = (1 << POSITION_BITS) - 1
FEW = 16


@inline
def partition(items: I64s, start: int, stop: int, most: int) -> int:
    """Move the items up to `most` to the front, and return where the rest start."""
    edge = start
    for index in range(start, stop):
        item = items[index]
        items[index] = items[edge]
        items[edge] = item
        edge += item <= most
    return edge


@inline
def middle_key(items: I64s, start: int, stop: int, chance: int) -> int:
    """The median of three, as an item at position 0. Random places leave no input slow."""
    size = stop - start
    first = items[start + ((chance >> 16 & 0xFFFF) * size >> 16)]
    second = items[start + ((chance >> 32 & 0xFFFF) * size >> 16)]
    third = items[start + ((chance >> 48 & 0xFFFF) * size >> 16)]
    return max(min(first, second), min(max(first, second), third)) & ~POSITION


@inline
def sort_few(items: I64s, count: int, scratch: I64s, text: U8s) -> int:
    """Each goes after as many as are smaller. Returns a bit for each that has the next one's key.

    Meanwhile `text` is fetched at their positions, for those that tie.
    """
    few, present = load(items, 0, FEW), (1 << count) - 1
    store(scratch, 0, few)
    for index in range(count):
        prefetch(text, scratch[index] & POSITION)
        items[count_ones(mask_bits(few < scratch[index]) & present)] = scratch[index]
    differences = load(items, 0, FEW) ^ load(items, 1, FEW)
    return mask_bits(differences & ~POSITION == 0) & present >> 1
