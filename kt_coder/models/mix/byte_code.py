"""How a byte becomes nibbles: a 16-way prefix code that lets frequent bytes take one step.

The code is canonical. It follows from each byte's depth, and keeps bytes of one depth in order,
so that neighbouring values share their first decisions.
"""

import functools
from array import array
from collections.abc import Sequence

from kt_coder.errors import CorruptError
from kt_coder.models.mix.nibbles import NO_NIBBLE
from kt_coder.native.kernel import inline
from kt_coder.native.memory import I16s, Struct, U8s, struct

MAX_DEPTH = 3
PLAIN_DEPTHS: tuple[int, ...] = (2,) * 256  # high nibble, then low nibble
NO_BYTE = 256
BRANCHES = 17  # in every complete code: each one turns a leaf into 16
_ROW = 512  # holds every byte and NO_BYTE


@struct
class ByteCode(Struct):
    children: I16s  # by branch and nibble: the next branch, or ~byte at a leaf
    nibbles: U8s  # by branch and byte: the way towards it, or NO_NIBBLE if it lies elsewhere


@inline
def nibble_towards(code: ByteCode, branch: int, byte: int) -> int:
    return code.nibbles[branch * _ROW + byte]


@inline
def child_of(code: ByteCode, branch: int, nibble: int) -> int:
    return code.children[branch * 16 + nibble]


def check_depths(depths: Sequence[int]) -> None:
    if sum(16 ** (MAX_DEPTH - depth) for depth in depths) != 16**MAX_DEPTH:
        raise CorruptError("the byte code is not a complete prefix code")


@functools.lru_cache(maxsize=8)
def new_byte_code(depths: tuple[int, ...]) -> ByteCode:
    children = array("h", bytes(2 * 16 * BRANCHES))
    nibbles = bytearray([NO_NIBBLE]) * (_ROW * BRANCHES)
    branches = 1
    codeword = 0  # the next free one, padded to MAX_DEPTH nibbles
    for byte in sorted(range(256), key=depths.__getitem__):
        branch = 0
        for level in range(1, depths[byte] + 1):
            nibble = nibbles[branch * _ROW + byte] = codeword >> 4 * (MAX_DEPTH - level) & 15
            place = branch * 16 + nibble
            if level == depths[byte]:
                children[place] = ~byte
            elif not children[place]:
                children[place] = branches
                branches += 1
            branch = children[place]
        codeword += 16 ** (MAX_DEPTH - depths[byte])
    return ByteCode(children=children, nibbles=nibbles)
