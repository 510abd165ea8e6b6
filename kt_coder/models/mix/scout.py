"""Ask early for the buckets that a byte leads to, so that several waits for memory overlap.

The encoder knows the byte, and the decoder guesses it from the match. This only prefetches, so a
wrong guess costs time and never changes the code.
"""

from kt_coder.models.mix.byte_code import ByteCode, child_of, nibble_towards
from kt_coder.models.mix.counters import Counters, hash_of, request_line
from kt_coder.models.mix.features import Features, imagine
from kt_coder.native.kernel import inline
from kt_coder.native.memory import U8s


@inline
def scout_later_steps(counters: Counters, code: ByteCode, byte: int) -> None:
    """The steps of `byte` after its first."""
    branch = child_of(code, 0, nibble_towards(code, 0, byte))
    while branch >= 0:
        for index in range(counters.count):
            request_line(counters, counters.hashes[index], branch)
        branch = child_of(code, branch, nibble_towards(code, branch, byte))


@inline
def scout_next_byte(
    counters: Counters, features: Features, data: U8s, position: int, byte: int
) -> None:
    """The first step after `byte`, which would be at `position`."""
    imagine(features, data, position + 1, byte)
    for index in range(counters.count):
        request_line(counters, hash_of(counters, index, features.imagined), 0)
