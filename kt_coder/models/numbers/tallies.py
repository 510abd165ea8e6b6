"""Tokens under KT's estimates. The coder's table is made from the counts only now and then."""

from array import array
from typing import Annotated, Any

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_counts, count_unit, decoded_count
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Buffer, I32s, Pointer, Struct, U8s, array_of, struct, zeros
from kt_coder.native.scalars import divide, unlikely

TOKENS = 128
_TOTAL = 1 << 16
_GUIDE_SHIFT = 6
_FIRST_RENEWAL, _RENEW_EVERY = 128, 8192


@struct
class Tally(Struct):
    counts: I32s
    below: I32s  # for each token and one more, out of `_TOTAL`
    guide: U8s  # the token that owns every 2**`_GUIDE_SHIFT`-th of those
    seen: int
    renew_at: int


type Tallies = Annotated[Any, Pointer(Tally)]


def new_tallies(first_counts: list[array[int]]) -> Buffer:
    below, guide = 4 * (TOKENS + 1), _TOTAL >> _GUIDE_SHIFT
    return array_of(
        [Tally(counts=each[:], below=zeros(below), guide=zeros(guide)) for each in first_counts]
    )


def bell(size: float) -> float:
    """A density with heavy tails, at this many mean sizes from its middle, times about 2,000."""
    spread = 1 + size * size / 8
    return 1350 / (spread * spread * spread * spread)


@inline
def code_token(mode: int, coder: RangeCoder, tally: Tally, token: int) -> int:
    if unlikely(tally.seen == tally.renew_at):
        _renew(tally)
    unit = count_unit(coder, _TOTAL)
    if mode == DECODE:
        count = decoded_count(coder, unit, _TOTAL)
        token = tally.guide[count >> _GUIDE_SHIFT]
        while unlikely(tally.below[token + 1] <= count):
            token += 1
    below = tally.below[token]
    code_counts(mode, coder, unit, below, tally.below[token + 1] - below, _TOTAL)
    tally.counts[token] += 1
    tally.seen += 1
    return token


@inline
def _renew(tally: Tally) -> None:
    """Rounded so that every token keeps a count."""
    halves = so_far = 0
    for token in range(TOKENS):
        halves += 2 * tally.counts[token] + 1
    for token in range(TOKENS):
        so_far += 2 * tally.counts[token] + 1
        tally.below[token + 1] = divide(so_far * (_TOTAL - TOKENS), halves) + token + 1
    token = 0
    for entry in range(_TOTAL >> _GUIDE_SHIFT):
        while tally.below[token + 1] <= entry << _GUIDE_SHIFT:
            token += 1
        tally.guide[entry] = token
    tally.renew_at += min(tally.seen + _FIRST_RENEWAL, _RENEW_EVERY)
