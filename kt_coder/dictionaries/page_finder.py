"""Choose the pages of the dictionary that are worth learning before a strand is coded.

This is the encoder's alone, and free to change. A page scores for each short string that it shares
with the strand, and that no page taken before it has.
"""

import re
from array import array
from collections.abc import Callable

from kt_coder.dictionaries.spans import PAGE, Rows
from kt_coder.models.mix.hashing import STRING, hash_string, table_bits
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I16s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import shift_right

_MOST_STRINGS_BITS = 25  # of the sample, that are looked at
# A page must share this many of its bytes: more with a long strand, which needs less help.
_FOR_SHORT, _FOR_LONG, _ONE_MORE_FOR = 8, 80, 12 << 10
_LOOKED_AT = 4 << 20  # bytes of a strand; by then it has taught itself
_SLICE = 1 << 14  # pages


@struct
class _Choice(Struct):
    sample: U8s
    size: int
    spacing: int  # between the strings that are looked at
    wanted: U8s  # a bit for each hash of a string
    hash_shift: int
    scores: I16s  # by page; never too low
    taken: U8s
    room: int  # for more pages


def worth_learning(size: int) -> int:
    """Learning takes as long as coding, and a long strand soon teaches itself."""
    return min((256 << 10) + 4 * size, 4 << 20)


def choose_pages(strand: Buffer, sample: bytes, most: int, pause: Callable[[], object]) -> Rows:
    """At most `most` pages, in runs: how many to pass over, and then how many to take."""
    strand = memoryview(strand)[:_LOOKED_AT]
    pages, bits = -(-len(sample) // PAGE), table_bits(32 * len(strand), 25)
    choice = _Choice(
        sample=sample,
        size=len(sample),
        spacing=max(len(sample) >> _MOST_STRINGS_BITS, 2) | 1,
        wanted=zeros(1 << bits),
        hash_shift=61 - bits,
        scores=array("h", [PAGE]) * pages,
        taken=bytearray(pages),
        room=most,
    )
    want_strings(choice, strand, len(strand))
    least = PAGE // choice.spacing
    floor = min(max(len(strand) // _ONE_MORE_FOR, _FOR_SHORT), _FOR_LONG)
    while choice.room and (least := 2 * least // 3) * choice.spacing >= floor:
        for first in range(0, pages, _SLICE):
            take_pages(choice, first, min(first + _SLICE, pages), least)
            pause()
    if 0 < pages <= most and 8 * (most - choice.room) >= pages:  # the rest is much the same
        return array("q", (0, pages))
    runs, stop = array("q"), 0
    for run in re.finditer(b"\1+", choice.taken):
        runs.extend((run.start() - stop, len(run[0])))
        stop = run.end()
    return runs


@kernel
def want_strings(choice: _Choice, strand: U8s, size: int) -> None:
    for place in range(size - STRING + 1):
        hashed = _hash(choice, strand, place)
        choice.wanted[hashed >> 3] |= 1 << (hashed & 7)


@kernel
def take_pages(choice: _Choice, first: int, stop: int, least: int) -> None:
    for page in range(first, stop):
        if choice.room and choice.scores[page] >= least:
            choice.scores[page] = _score(choice, page)
            if choice.scores[page] >= least:
                _take(choice, page)


@inline
def _score(choice: _Choice, page: int) -> int:
    score, place, last = 0, page * PAGE, 0
    while place < _end_of(choice, page):
        hashed = _hash(choice, choice.sample, place)
        score += choice.wanted[hashed >> 3] >> (hashed & 7) & (hashed != last)  # a run counts once
        place, last = place + choice.spacing, hashed
    return score


@inline
def _take(choice: _Choice, page: int) -> None:
    choice.taken[page], choice.scores[page] = 1, 0
    choice.room -= 1
    for place in range(page * PAGE, _end_of(choice, page)):
        hashed = _hash(choice, choice.sample, place)
        choice.wanted[hashed >> 3] &= ~(1 << (hashed & 7))


@inline
def _end_of(choice: _Choice, page: int) -> int:
    """Of the places at which its strings start."""
    return min((page + 1) * PAGE, choice.size - STRING + 1)


@inline
def _hash(choice: _Choice, data: U8s, place: int) -> int:
    return shift_right(hash_string(data, place), choice.hash_shift)
