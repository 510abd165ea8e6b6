"""Multiplicative hashing. A product's upper bits depend on all of the key's."""

from kt_coder.native.kernel import inline
from kt_coder.native.memory import U8s
from kt_coder.native.scalars import load_big_endian, shift_right

SCRAMBLE = 0x1E3779B97F4A7C15  # 2**64 over the golden ratio, less 2**63
SCRAMBLE_32 = 0x9E3779B1
ROLL = 0x2F0B4C47  # odd, so that folding in a byte at a time loses nothing
STRING = 12


@inline
def hash_pair(first: int, second: int) -> int:
    """32 bits that depend on all 128."""
    mixed = first * SCRAMBLE
    return shift_right(((mixed ^ shift_right(mixed, 32)) + second) * SCRAMBLE, 32)


@inline
def hash_string(data: U8s, place: int) -> int:
    """Of the `STRING` bytes from there on."""
    key = load_big_endian(data, place) * SCRAMBLE + load_big_endian(data, place + STRING - 8)
    return key * SCRAMBLE


def table_bits(size: int, most: int) -> int:
    """The lg of a table of over `size` bytes, so that small blocks pay for small ones."""
    return min(max(size.bit_length(), 8), most)
