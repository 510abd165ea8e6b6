"""Find out which habits explain a piece best. Only the encoder runs this, so it may change."""

from collections.abc import Iterator

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, I64s, zeros
from kt_coder.unpacking.deflate.pieces import LITERAL, MAX_MATCH, WINDOW, Piece
from kt_coder.unpacking.record.matcher import Habits, new_matcher, restart
from kt_coder.unpacking.record.tokens import (
    LONG_STREAK,
    MAX_TOKEN_BYTES,
    TOKEN_COUNTS,
    Tally,
    code_tokens,
)

_ZLIB_MARGIN = 263  # by which its matches stay inside its window
_CHANGE_BYTES = 8  # about what stating other habits costs
_ENOUGH_MISSES = 200  # to tell habits apart
# Trials may cover this many bytes, and this share of those that have been coded.
_FIRST_CREDIT, _CREDIT_SHARE = 1 << 16, 4
_FILING_SHARE = 8  # bytes that can be filed in the time that one is guessed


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
    _zlib_ng(Habits()),
    _zlib_ng(_greedy(1, 258, 0)),
    _zlib_ng(_greedy(4, 8, 4)),
    _zlib_ng(_greedy(24, 32, 258)),
    _zlib_ng(_greedy(128, 128, 258)),
    _zlib_ng(_zlib(1024, 258, 128, 32)),
    _libdeflate(35, 65),
    _libdeflate(600, 258),
)


class Detective:
    """Tries habits on the end of a piece, within a budget that is counted in bytes."""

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
        if cost <= _CHANGE_BYTES or not misses or self._credit < 0:
            return None
        sample = min(piece.count * _ENOUGH_MISSES // misses, piece.count)
        best, least = habits, self._cost(habits, piece, contents, sample, 1 << 40)
        least -= _CHANGE_BYTES * sample // piece.count
        for is_refining in (False, True):
            for other in _fitted(_variants(best) if is_refining else KNOWN, piece):
                if least > _CHANGE_BYTES // 2 and other not in (habits, best):
                    cost = self._cost(other, piece, contents, sample, least)
                    best, least = (other, cost) if cost < least else (best, least)
        return None if best == habits else best

    def _cost(self, habits: Habits, piece: Piece, contents: Buffer, sample: int, most: int) -> int:
        channel = self._channel
        channel.rewind(self._start)
        channel.reserve(MAX_TOKEN_BYTES * sample)
        start = channel.coder.position
        tally = Tally(counts=zeros(4 * TOKEN_COUNTS), streak=LONG_STREAK)
        tally.first, tally.give_up_at = piece.count - sample, start + most
        restart(self._matcher, habits, contents, piece.start)
        code_tokens(ENCODE, channel.coder, tally, self._matcher, piece)
        filed = self._matcher.filed - self._matcher.floor
        guessed = (piece.stop - piece.start) * sample // piece.count
        self._credit -= filed // _FILING_SHARE + guessed
        return channel.coder.position - start


def _variants(habits: Habits) -> list[Habits]:
    """zlib's other memory levels, and the hash of Chromium and Go."""
    others = [habits._replace(hash_bits=bits) for bits in (16, 14)]
    return [*others, habits._replace(hashing=2), habits._replace(reach_of_three=WINDOW)]


def _fitted(candidates: tuple[Habits, ...] | list[Habits], piece: Piece) -> Iterator[Habits]:
    """With the limits that the piece's matches keep to."""
    extremes = zeros(24).cast("q")
    _find_extremes(piece, extremes)
    matches, shortest, farthest = extremes
    limits = {}
    if matches > 50 and shortest > 3:
        limits["shortest"] = min(shortest, 9)
    if farthest > WINDOW - _ZLIB_MARGIN + 1:
        limits |= {"reach": WINDOW, "first_place": 0}
    elif matches > 50 and farthest == 1:  # runs only
        limits |= {"reach": 0, "first_place": 0}
    elif matches > 50 and piece.stop > 2 * (window := 1 << (farthest + 261).bit_length()):
        limits["reach"] = window - _ZLIB_MARGIN
    return (habits._replace(**limits) for habits in candidates)


@kernel
def _find_extremes(piece: Piece, extremes: I64s) -> None:
    matches, shortest, farthest = 0, MAX_MATCH, 0
    for index in range(piece.count):
        token = piece.tokens[index]
        if token != LITERAL:
            matches += 1
            shortest, farthest = min(shortest, token >> 16), max(farthest, token & 0xFFFF)
    extremes[0], extremes[1], extremes[2] = matches, shortest, farthest
