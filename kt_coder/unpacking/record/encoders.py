"""Find out which habits explain a piece best. Only the encoder runs this, so it may change."""

from collections.abc import Iterable, Iterator
from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, Struct, struct, zeros
from kt_coder.unpacking.deflate.pieces import LITERAL, MAX_MATCH, MIN_MATCH, WINDOW, Piece
from kt_coder.unpacking.record.matcher import MAX_CHAIN, Habits, new_matcher, restart
from kt_coder.unpacking.record.tokens import (
    LONG_STREAK,
    MAX_TOKEN_BYTES,
    TOKEN_COUNTS,
    Tally,
    code_tokens,
)

_ZLIB_MARGIN = 263  # by which its matches stay inside its window
CHANGE_BYTES = 8  # about what stating other habits costs
# Any one of these is enough to tell habits apart.
_ENOUGH_MISSES, _ENOUGH_TOKENS, _ENOUGH_BYTES = 100, 4096, 1 << 17
_ENOUGH_MATCHES = 50  # to show their limits
_NEVER = 1 << 40
# Trials may cover this many bytes, and this share of those that have been coded.
_FIRST_CREDIT, _CREDIT_SHARE = 1 << 19, 4
_VAIN_PENALTY = 2  # a search that finds nothing is charged so many times more
_FILING_SHARE = 4  # bytes that can be filed in the time that one is guessed
_TRIAL_BYTES = 1000  # that could be guessed while a trial is set up


def _zlib(chain: int, nice: int, lazy: int, good: int) -> Habits:
    return Habits(chain, nice, lazy, good, chain // 4)


def _greedy(chain: int, nice: int, longest_filed: int) -> Habits:
    return Habits(chain, nice, lazy=0, longest_filed=longest_filed, reach_of_three=WINDOW)


def _zlib_ng(habits: Habits) -> Habits:
    return habits._replace(hashing=1, hash_bits=16, shortest=4)


def _libdeflate(chain: int, nice: int) -> Habits:
    return Habits(chain, nice, nice, 0, chain // 2, hashing=2, hash_bits=16, weighs_distance=1)


# The likeliest come first, since a perfect fit ends the search.
KNOWN = (
    Habits(),
    _zlib(4096, 258, 258, 32),
    _greedy(4, 8, 4),
    _greedy(8, 16, 5),
    _greedy(32, 32, 6),
    _zlib(16, 16, 4, 4),
    _zlib(32, 32, 16, 8),
    _zlib(256, 128, 32, 8),
    _zlib(1024, 258, 128, 32),
    Habits(32, MAX_MATCH, lazy=4, hash_bits=14),  # Microsoft Word
    Habits(5, MAX_MATCH, lazy=0, hash_bits=16),  # near to that of its PNGs
    _zlib_ng(Habits()),
    _zlib_ng(_greedy(1, 258, 0)),
    _zlib_ng(_greedy(6, 16, 258)),
    _zlib_ng(_greedy(24, 32, 258)),
    _zlib_ng(_greedy(128, 128, 258)),
    _zlib_ng(_zlib(1024, 258, 128, 32)),
    _greedy(2, 32, 258)._replace(hashing=2),
    _greedy(12, 14, 258)._replace(hashing=2, hash_bits=16),
    _libdeflate(35, 65),
    _libdeflate(600, 258),
)


@struct
class _Sample(Struct):
    """The last tokens of a piece, and the limits that all of its matches keep to."""

    first: int
    start: int
    matches: int
    shortest: int
    farthest: int


class Detective:
    """Tries habits on samples, within a budget that is counted in bytes."""

    def __init__(self) -> None:
        self._credit = _FIRST_CREDIT
        self._matcher = new_matcher()
        self._channel = Channel(ENCODE)
        self._start = self._channel.mark()

    def better_habits(
        self, habits: Habits, piece: Piece, contents: Buffer, misses: int, cost: int
    ) -> Habits | None:
        """Under `habits`, the piece's tokens took `cost` bytes."""
        self._credit += (piece.stop - piece.start) // _CREDIT_SHARE
        if cost <= CHANGE_BYTES or not misses or self._credit < 0:
            return None
        sample = _Sample(shortest=MAX_MATCH)
        _take_sample(sample, piece, min(piece.count * _ENOUGH_MISSES // misses, _ENOUGH_TOKENS))
        cost_of = partial(self._cost, piece, contents, sample)
        best, tried, limits = habits, {habits}, _limits(sample, piece)
        least = cost_of(habits, _NEVER) - CHANGE_BYTES * (piece.count - sample.first) // piece.count

        def improves(candidates: Iterable[Habits]) -> bool:
            nonlocal best, least
            before = best
            for other in (each._replace(**limits) for each in candidates):
                if least > CHANGE_BYTES // 2 and other not in tried:
                    tried.add(other)
                    if (cost := cost_of(other, least)) < least:
                        best, least = other, cost
            return best != before

        credit = self._credit
        improves(KNOWN)
        while improves(_neighbours(best)) and self._credit > 0:
            pass
        if best != habits:
            return best
        self._credit -= _VAIN_PENALTY * (credit - self._credit)
        return None

    def _cost(
        self, piece: Piece, contents: Buffer, sample: _Sample, habits: Habits, most: int
    ) -> int:
        """In bytes. It gives up at `most`."""
        channel, matcher = self._channel, self._matcher
        channel.rewind(self._start)
        channel.reserve(MAX_TOKEN_BYTES * (piece.count - sample.first))
        start = channel.coder.position
        tally = Tally(counts=zeros(4 * TOKEN_COUNTS), streak=LONG_STREAK)
        tally.first, tally.give_up_at = sample.first, start + most
        restart(matcher, habits, contents, sample.start)
        code_tokens(ENCODE, channel.coder, tally, matcher, piece)
        filed, guessed = sample.start - matcher.floor, max(matcher.filed - sample.start, 0)
        self._credit -= _TRIAL_BYTES + filed // _FILING_SHARE + guessed
        return channel.coder.position - start


def _neighbours(habits: Habits) -> Iterator[Habits]:
    """zlib's other memory levels come first."""
    steps = {
        "hash_bits": (16, 14, 12),
        "lazy": (habits.lazy // 2, min(2 * habits.lazy, MAX_MATCH)),
        "hashing": (2,) * (habits.hashing == 1),
        "reach_of_three": (WINDOW,),
        "chain": (max(habits.chain * 3 // 4, 1), min(habits.chain * 3 // 2 + 1, MAX_CHAIN)),
        "nice": (max(habits.nice // 2, 8), min(2 * habits.nice, MAX_MATCH)),
    }
    return (habits._replace(**{name: value}) for name in steps for value in steps[name])


def _limits(sample: _Sample, piece: Piece) -> dict[str, int]:
    limits, is_sure = {}, sample.matches >= _ENOUGH_MATCHES
    window = 1 << (sample.farthest + _ZLIB_MARGIN - 2).bit_length()
    if is_sure and sample.shortest > MIN_MATCH:
        limits["shortest"] = min(sample.shortest, 9)
    if piece.count.bit_count() == piece.count.bit_length() and 7 <= piece.count.bit_length() < 14:
        limits["hash_bits"] = piece.count.bit_length() + 1  # zlib's memory level fixes both
    if window > WINDOW:  # not zlib, then
        limits |= {"reach": WINDOW, "first_place": 0}
    elif is_sure and sample.farthest == 1:
        limits |= {"reach": 0, "first_place": 0}
    elif is_sure and piece.stop > 2 * window:
        limits["reach"] = window - _ZLIB_MARGIN
    return limits


@kernel
def _take_sample(sample: _Sample, piece: Piece, count: int) -> None:
    sample.first, sample.start = piece.count, piece.stop
    for index in range(piece.count - 1, -1, -1):
        token = piece.tokens[index]
        if piece.count - index <= count and piece.stop - sample.start < _ENOUGH_BYTES:
            sample.first, sample.start = index, sample.start - (token >> 16)
        if token != LITERAL:
            sample.matches += 1
            sample.shortest = min(sample.shortest, token >> 16)
            sample.farthest = max(sample.farthest, token & 0xFFFF)
