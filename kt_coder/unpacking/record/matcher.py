"""Guess the next token as a zlib-like encoder would choose it.

Such an encoder walks a chain of the earlier places whose first bytes hash alike. A second chain,
of six bytes, only skips places that cannot do better, so it changes the time and not the guess.
"""

from typing import NamedTuple

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import convert, lane_numbers, load, mask_bits, repeat, store
from kt_coder.native.memory import Buffer, I32s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import shift_right, trailing_zeros, view
from kt_coder.unpacking.deflate.pieces import LITERAL, MAX_MATCH, MIN_MATCH, WINDOW, bit_length

MAX_CHAIN = 4096
MAX_HASH_BITS = 17
# Why the guess is what it is. The first three guess a literal.
NOTHING, TOO_FAR, DEFERRED, TAKEN, CARRIED, REASONS = range(6)

_RING = 2 * WINDOW - 1  # a mask
_NO_LINK = 0xFFFF
_LONG, _LONG_BITS, _LONG_MULTIPLIER = 6, 15, 0x2545F4914F6CDD1D
_SHORT_CHAIN = 16  # that is quicker walked than skipped along
_MULTIPLIER_1, _MULTIPLIER_2 = 2654435761, 0x1E35A7BD
_RUN, _RUN_BYTES = 16, 32  # places that are filed at once, if so many bytes are alike
_LAST_ORIGIN = 1 << 30


class Habits(NamedTuple):
    """How an encoder looks for matches. The defaults are those of zlib at level 6."""

    chain: int = 128  # places that it tries
    nice: int = 128  # a length that ends the search
    lazy: int = 16  # after a shorter match, it also tries the next byte
    good: int = 8  # and from this length on, it tries there only
    good_chain: int = 32  # so many places
    longest_filed: int = MAX_MATCH  # the places inside a longer match join no chain
    hashing: int = 0  # 0 shifts three bytes; 1 and 2 multiply four
    hash_bits: int = 15
    shortest: int = MIN_MATCH
    reach: int = WINDOW - 263
    reach_of_three: int = 4096
    first_place: int = 1  # that it can match
    weighs_distance: int = 0


LEAST_HABITS = Habits(1, MIN_MATCH, 0, 0, 1, 0, 0, 8, MIN_MATCH, 0, 0, 0, 0)
MOST_HABITS = Habits(
    *(MAX_CHAIN, MAX_MATCH, MAX_MATCH, MAX_MATCH, MAX_CHAIN, MAX_MATCH),
    *(2, MAX_HASH_BITS, MAX_MATCH, WINDOW, WINDOW, 1, 1),
)


@struct
class Matcher(Struct):
    chain: int
    nice: int
    lazy: int
    good: int
    good_chain: int
    longest_filed: int
    hashing: int
    hash_bits: int
    shortest: int
    reach: int
    reach_of_three: int
    first_place: int
    weighs_distance: int

    contents: U8s
    size: int
    origin: int  # heads hold places plus this, so a restart need not clear them
    floor: int  # the first place filed
    filed: int
    long_filed: int
    heads: I32s
    long_heads: I32s
    links: U8s  # 16 bits for each place: the distance to the one before it in its chain
    long_links: U8s
    ranks: U8s  # 16 bits for each place: its number along its chain
    found: int  # the best match at the last place asked about, or 0
    next_found: int  # a better one a byte later, or 0
    next_place: int
    reason: int


def new_matcher() -> Matcher:
    rings = {name: zeros(2 * (_RING + 1)) for name in ("links", "long_links", "ranks")}
    return Matcher(origin=_LAST_ORIGIN, **rings)


def restart(matcher: Matcher, habits: Habits, contents: Buffer, start: int) -> None:
    """Forget all but the window before `start`."""
    floor = max(start - WINDOW, 0)
    used = matcher.origin + max(matcher.filed, matcher.long_filed)
    if used >= _LAST_ORIGIN:
        matcher.heads, matcher.long_heads, used = (
            zeros(4 << MAX_HASH_BITS),
            zeros(4 << _LONG_BITS),
            1,
        )
    for name, value in zip(habits._fields, habits, strict=True):
        setattr(matcher, name, value)
    matcher.contents, matcher.size, matcher.origin = contents, len(contents), used - floor
    matcher.floor = matcher.filed = matcher.long_filed = floor
    matcher.next_place = -1


@inline
def guess_token(matcher: Matcher, at: int) -> int:
    is_carried, match = matcher.next_place == at, matcher.next_found
    if not is_carried:
        match = _search(matcher, at, matcher.shortest - 1, matcher.chain)
    length = match >> 16
    matcher.found, matcher.next_found = match, 0
    if not match or (length == 3 and match & 0xFFFF > matcher.reach_of_three):
        matcher.reason = TOO_FAR if match else NOTHING
        return LITERAL
    if length < matcher.lazy:
        chain = matcher.good_chain if length >= matcher.good else matcher.chain
        later = _search(matcher, at + 1, length - matcher.weighs_distance, chain)
        nearer = bit_length(match & 0xFFFF) - bit_length(later & 0xFFFF)
        if later and (not matcher.weighs_distance or 4 * ((later >> 16) - length) + nearer > 2):
            matcher.next_found, matcher.next_place, matcher.reason = later, at + 1, DEFERRED
            return LITERAL
    matcher.reason = CARRIED if is_carried else TAKEN
    return match


@inline
def follow_token(matcher: Matcher, at: int, length: int) -> None:
    if length > max(matcher.longest_filed, 1):
        _file_through(matcher, at)
        matcher.filed = max(matcher.filed, at + length)


@inline
def earlier_place(matcher: Matcher, at: int, distance: int) -> int:
    """The next distance after `distance` in the chain of `at`. Over `WINDOW` if there is none."""
    return distance + view(matcher.links, "uint16")[at - distance & _RING]


@inline
def can_match(matcher: Matcher, at: int) -> bool:
    """Whether `at` has the bytes to be in a chain."""
    return at + MIN_MATCH + min(matcher.hashing, 1) <= matcher.size


@inline
def shared_length(here: U8s, distance: int, most: int) -> int:
    length = 0
    while length + 8 <= most:
        own, other = view(here + length, "int64"), view(here + (length - distance), "int64")
        if own[0] != other[0]:
            return length + (trailing_zeros(own[0] ^ other[0]) >> 3)
        length += 8
    while length < most and here[length] == here[length - distance]:
        length += 1
    return length


@inline
def _search(matcher: Matcher, at: int, best: int, chain: int) -> int:
    """The nearest of the longest matches over `best` bytes, or 0."""
    if not can_match(matcher, at):
        return 0
    _file_through(matcher, at)
    here, most = matcher.contents + at, min(matcher.size - at, MAX_MATCH)
    ranks, long_links = view(matcher.ranks, "uint16"), view(matcher.long_links, "uint16")
    may_skip = matcher.chain > _SHORT_CHAIN and matcher.longest_filed == MAX_MATCH
    if may_skip and matcher.long_filed < at + most:
        _file_long(matcher, at + 4 * MAX_MATCH)
    near, far, match = earlier_place(matcher, at, 0), 0, 0
    # zlib lets the first place in a chain lie one byte further back.
    reach = min(matcher.reach + (near == matcher.reach + 1), at - matcher.first_place, WINDOW)
    while near <= reach and best < most:
        if may_skip and best >= _LONG - 1:  # a better match shares the six bytes up to `best`
            far += long_links[at + best + 1 - _LONG - far & _RING]
            if far > reach:
                break
            if far > near and view(here + -far, "uint32")[0] == view(here, "uint32")[0]:
                near = far
        if ranks[at & _RING] - ranks[at - near & _RING] & 0xFFFF > chain:
            break
        if view(here + (best - 1 - near), "uint16")[0] == view(here + (best - 1), "uint16")[0]:
            length = shared_length(here, near, most)
            if length > best:
                best, match, far = length, length << 16 | near, 0
                if length >= matcher.nice:
                    break
        near = earlier_place(matcher, at, near)
    return match


@inline
def _file_through(matcher: Matcher, last: int) -> None:
    links, ranks = view(matcher.links, "uint16"), view(matcher.ranks, "uint16")
    at = matcher.filed
    while at <= last and can_match(matcher, at):
        head = matcher.heads + _hash(matcher, matcher.contents + at)
        link = _link(matcher, head, at)
        links[at & _RING], ranks[at & _RING] = link, ranks[at - link & _RING] + 1
        while link == 1 and _file_run(matcher, links, head, at, last):
            following = lane_numbers(_RUN) + (ranks[at & _RING] + 1)
            store(ranks, (at & _RING) + 1, convert(following, "uint16"))
            at += _RUN
        at += 1
    matcher.filed = at


@inline
def _file_long(matcher: Matcher, stop: int) -> None:
    links, at = view(matcher.long_links, "uint16"), matcher.long_filed
    while at < min(stop, matcher.size + 1 - _LONG):
        word = (
            view(matcher.contents + at, "uint32")[0] << 16
            | view(matcher.contents + at, "uint16")[2]
        )
        head = matcher.long_heads + shift_right(word * _LONG_MULTIPLIER, 64 - _LONG_BITS)
        links[at & _RING] = link = _link(matcher, head, at)
        while link == 1 and _file_run(matcher, links, head, at, stop - 1):
            at += _RUN
        at += 1
    matcher.long_filed = at


@inline
def _file_run(matcher: Matcher, links: Buffer, head: I32s, at: int, last: int) -> bool:
    """File the places after `at` together, if they lie in a run of one byte."""
    if at + _RUN > last or at + _RUN_BYTES > matcher.size or (at & _RING) + _RUN > _RING:
        return False
    if mask_bits(load(matcher.contents, at, _RUN_BYTES) != matcher.contents[at]):
        return False
    store(links, (at & _RING) + 1, repeat(1, load(links, 0, _RUN)))
    head[0] += _RUN
    return True


@inline
def _link(matcher: Matcher, head: I32s, at: int) -> int:
    distance, head[0] = matcher.origin + at - head[0], matcher.origin + at
    return distance if distance <= min(at - matcher.floor, WINDOW) else _NO_LINK


@inline
def _hash(matcher: Matcher, here: U8s) -> int:
    if matcher.hashing:
        multiplier = _MULTIPLIER_1 if matcher.hashing == 1 else _MULTIPLIER_2
        return (view(here, "uint32")[0] * multiplier & 0xFFFFFFFF) >> 32 - matcher.hash_bits
    shift = (matcher.hash_bits + 2) // 3
    return ((here[0] << shift ^ here[1]) << shift ^ here[2]) & (1 << matcher.hash_bits) - 1
