"""Match models: each expects the byte that followed an earlier occurrence of the latest bytes.

A match outlives a few wrong guesses, since edited copies go on where they left off. To hide the
cache miss, a table entry is requested after one byte and read after the next.
"""

from typing import Annotated, Any

from kt_coder.models.mix.byte_code import NO_BYTE
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.hashing import ROLL, SCRAMBLE, table_bits
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Pointer, Struct, U8s, U32s, struct, struct_array, zeros
from kt_coder.native.scalars import (
    count_ones,
    load_big_endian,
    prefetch,
    select,
    shift_right,
    trailing_zeros,
)

MAX_LENGTH = 255
_MAX_MISSES = 9  # of the last 16
_MAX_VERIFIED = 64
_LENGTH_STEPS = (0, 1, 2, 3, 5, 7, 9, 12, 16, 22, 32, 48, 80, 150, MAX_LENGTH)
_LENGTH_GRADES = bytes(sum(n >= step for step in _LENGTH_STEPS) for n in range(MAX_LENGTH + 1))


@struct
class Match(Struct):
    order: int
    roll: int  # a multiplier that pushes old bytes out of the hash
    hash: int
    slot: int
    tag: int  # hash bits kept above the position, to turn most false candidates away unread
    source: int  # where the expected byte lies; 0 for no match
    length: int  # since the last miss
    misses: int  # a bit for each of the last 32 bytes
    expected: int
    grade: int  # below 64: 4 bits for the length and 2 for the misses; 0 for no match


@struct
class Matches(Struct):
    count: int
    each: Annotated[Any, Pointer(Match)]
    table: U32s  # shared: where each hashed context last ended
    slot_shift: int
    position_mask: int
    length_grades: U8s
    # Of the longest match:
    source: int
    length: int
    expected: int
    grade: int


def match_table_bits(description: Description, size: int) -> int:
    wanted = size * len(description.match_orders) * description.tables.bytes_per_match
    return table_bits(wanted, description.tables.match_bits)


def new_matches(description: Description, size: int) -> Matches:
    each = struct_array(Match, len(description.match_orders))
    for match, order in zip(each, description.match_orders, strict=True):
        # The hash spans 64 / shift bytes: up to all but the last, which comes too late for it.
        shift = -(-64 // (order - 1))
        match.order, match.roll, match.expected = order, ROLL << shift, NO_BYTE
    bits = match_table_bits(description, size)
    return Matches(
        count=len(each),
        each=each,
        table=zeros(1 << bits),
        slot_shift=64 - (bits - 2),
        position_mask=(1 << size.bit_length()) - 1,
        length_grades=_LENGTH_GRADES,
        expected=NO_BYTE,
    )


@inline
def follow_matches(matches: Matches, data: U8s, position: int, byte: int) -> None:
    """Take in `byte`, which ends at `position`."""
    matches.source, matches.length, matches.expected, matches.grade = 0, -1, NO_BYTE, 0
    for index in range(matches.count):
        match = matches.each[index]
        _advance(match, byte)
        _consider_candidate(matches, match, data, position)
        _request_candidate(matches, match, byte)
        is_live = match.source != 0
        unreliability = min(count_ones(match.misses) + 1 >> 1, 3)
        match.grade = select(is_live, matches.length_grades[match.length] | unreliability << 4, 0)
        match.expected = select(is_live, data[match.source], NO_BYTE)
        is_longest = is_live & (match.length > matches.length)
        matches.source = select(is_longest, match.source, matches.source)
        matches.length = select(is_longest, match.length, matches.length)
        matches.expected = select(is_longest, match.expected, matches.expected)
        matches.grade = select(is_longest, match.grade, matches.grade)


@inline
def skip_matches(matches: Matches, data: U8s, count: int) -> None:
    """Move on past `count` bytes that the longest match has just supplied."""
    for index in range(matches.count):
        match = matches.each[index]
        match.source = matches.source + count
        match.expected = data[match.source]
    matches.source += count
    matches.expected = data[matches.source]


@inline
def _advance(match: Match, byte: int) -> None:
    hit = byte == match.expected
    match.length = select(hit, min(match.length + 1, MAX_LENGTH), 0)
    match.misses = (match.misses << 1 | select(hit, 0, 1)) & 0xFFFFFFFF
    is_lost = (match.source == 0) | (count_ones(match.misses & 0xFFFF) > _MAX_MISSES)
    match.source = select(is_lost, 0, match.source + 1)


@inline
def _consider_candidate(matches: Matches, match: Match, data: U8s, position: int) -> None:
    candidate = matches.table[match.slot] ^ match.tag
    matches.table[match.slot] = match.tag | position
    if (match.length < match.order) & (candidate < position) & (candidate != match.source):
        length = _common_length(data, candidate, position)
        if length >= match.order:
            match.source, match.length, match.misses = candidate, length, 0


@inline
def _request_candidate(matches: Matches, match: Match, byte: int) -> None:
    match.hash = match.hash * match.roll + byte + 1
    scrambled = match.hash * SCRAMBLE
    match.slot = shift_right(scrambled, matches.slot_shift)
    match.tag = shift_right(scrambled * SCRAMBLE, 32) & ~matches.position_mask
    prefetch(matches.table, match.slot)


@inline
def _common_length(data: U8s, earlier: int, later: int) -> int:
    """How many bytes agree, going back from two positions."""
    for length in range(0, min(_MAX_VERIFIED, earlier - 7), 8):
        back = length + 8
        difference = load_big_endian(data, earlier - back) ^ load_big_endian(data, later - back)
        if difference:
            return length + (trailing_zeros(difference) >> 3)
    return min(_MAX_VERIFIED, earlier & ~7)
