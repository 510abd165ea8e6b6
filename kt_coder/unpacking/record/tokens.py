"""Code a piece's tokens as hits and misses of the matcher's guesses."""

from kt_coder.coder.range_coder import DECODE, RangeCoder
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Struct, U32s, struct
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.unpacking.deflate.pieces import (
    LITERAL,
    MAX_MATCH,
    MIN_MATCH,
    WINDOW,
    Piece,
    bit_length,
)
from kt_coder.unpacking.record.counts import (
    FLAG,
    NUMBER,
    code_flag,
    code_near,
    code_number,
    size_class,
)
from kt_coder.unpacking.record.matcher import (
    MAX_CHAIN,
    REASONS,
    Matcher,
    can_match,
    earlier_place,
    follow_token,
    guess_token,
    shared_length,
)

LONG_STREAK = 256  # of hits, after which nothing else about a token matters
MAX_TOKEN_BYTES = 32  # of code, on average over a piece: far more than KT counters can spend

# Where each family of contexts starts among the counts.
_CASES = REASONS * 12
_STREAKS = 0
_HITS = _STREAKS + FLAG * 64
_LITERALS = _HITS + FLAG * _CASES * 16
_LENGTHS = _LITERALS + FLAG * _CASES
_PLACES = _LENGTHS + NUMBER * 24
_DISTANCES = _PLACES + NUMBER * 6
TOKEN_COUNTS = _DISTANCES + NUMBER


@struct
class Tally(Struct):
    counts: U32s
    streak: int
    misses: int
    # For trials: code only the tokens from this one on, and only until the code is this long.
    first: int
    give_up_at: int


@kernel
def code_tokens(mode: int, coder: RangeCoder, tally: Tally, shared: Matcher, piece: Piece) -> int:
    """`piece.count` of them, or up to the contents' end. Returns 0 if one is impossible."""
    matcher = local_copy(shared)
    at, index = piece.start, 0
    while index < piece.count and at < matcher.size and coder.position < tally.give_up_at:
        token = piece.tokens[index]
        if index >= tally.first:
            token = _code_token(mode, coder, tally, matcher, at, token)
            if not token:
                return 0
        piece.tokens[index] = token
        follow_token(matcher, at, token >> 16)
        at, index = at + (token >> 16), index + 1
    if mode == DECODE:
        piece.stop, piece.count = at, index
    write_back(shared, matcher)
    return 1


@inline
def _code_token(
    mode: int, coder: RangeCoder, tally: Tally, matcher: Matcher, at: int, token: int
) -> int:
    guess = guess_token(matcher, at)
    found = matcher.found >> 16
    case = 12 * matcher.reason + size_class(found)
    context = _STREAKS + FLAG * bit_length(tally.streak)
    if tally.streak < LONG_STREAK:
        farness = max(bit_length(matcher.found & 0xFFFF) - 1, 0) >> 1
        context = _HITS + FLAG * (16 * case + 2 * farness + (tally.streak == 0))
    if code_flag(mode, coder, tally.counts + context, int(token == guess)):
        tally.streak += 1
        return guess
    tally.streak = 0
    tally.misses += 1
    is_literal = int(token == LITERAL)
    if guess != LITERAL and code_flag(
        mode, coder, tally.counts + _LITERALS + FLAG * case, is_literal
    ):
        return LITERAL
    context = _LENGTHS + NUMBER * (2 * size_class(found) + (guess == LITERAL))
    length = code_near(mode, coder, tally.counts + context, token >> 16, max(found, MIN_MATCH))
    if not MIN_MATCH <= length <= min(MAX_MATCH, matcher.size - at):
        return 0
    relation = (length >= found) + (length > found)
    places = tally.counts + _PLACES + NUMBER * (2 * relation + (guess == LITERAL))
    distance = token & 0xFFFF
    number = 0 if mode == DECODE else _walk(matcher, at, length, distance, 0)[0]
    number = code_number(mode, coder, places, number)
    if not number:
        distance = 1 + code_number(mode, coder, tally.counts + _DISTANCES, distance - 1)
    elif mode == DECODE:
        distance = _walk(matcher, at, length, 0, number)[1]
    return length << 16 | distance if 0 < distance <= min(at, WINDOW) else 0


@inline
def _walk(matcher: Matcher, at: int, length: int, distance: int, number: int) -> tuple[int, int]:
    """Of the places in the chain that match, the one with this distance or number: both, or 0s."""
    here, near, seen = matcher.contents + at, 0, 0
    for _ in range(MAX_CHAIN if can_match(matcher, at) else 0):
        near = earlier_place(matcher, at, near)
        if near > WINDOW or 0 < distance < near:
            break
        is_likely = here[length - 1 - near] == here[length - 1]
        if is_likely and shared_length(here, near, length) == length:
            seen += 1
            if near == distance or seen == number:
                return seen, near
    return 0, 0
