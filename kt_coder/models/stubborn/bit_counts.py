"""Counts of zeros and ones in each context of a chain, or in each phase of a period."""

from array import array

from kt_coder.models.bits import bit_at
from kt_coder.native.kernel import inline
from kt_coder.native.memory import I64s, Struct, U8s, struct
from kt_coder.native.scalars import (
    count_ones,
    load_big_endian,
    local_copy,
    select,
    shift_right,
    write_back,
)

_WORD_BITS = 64


@struct
class BitCounts(Struct):
    contexts: int
    comb: int  # for a period, a word with the top bit and every period-th after it set; else 0
    table: I64s  # zeros, then ones, for each context
    opening: int  # how many bits at the start are not counted
    seen: int
    context: int  # of the next bit


def new_bit_counts(order: int, period: int, opening: int) -> BitCounts:
    contexts = period or 1 << order
    comb = sum(1 << place for place in range(_WORD_BITS - 1, -1, -period)) if period else 0
    table = array("q", [0, 0]) * contexts
    return BitCounts(contexts=contexts, comb=comb, table=table, opening=opening)


@inline
def count_bit(counts: BitCounts, bit: int) -> None:
    counts.table[2 * counts.context + bit] += counts.seen >= counts.opening
    counts.seen += 1
    if counts.comb:
        counts.context = _next_phase(counts, counts.context)
    else:
        counts.context = (counts.context << 1 | bit) & counts.contexts - 1


@inline
def count_up_to(shared: BitCounts, data: U8s, now: int) -> None:
    counts = local_copy(shared)
    while counts.seen < now:
        if counts.comb and counts.seen & 7 == 0 and counts.seen + _WORD_BITS <= now:
            _count_phases(counts, load_big_endian(data, counts.seen >> 3))
        else:
            count_bit(counts, bit_at(data, counts.seen))
    write_back(shared, counts)


@inline
def _count_phases(counts: BitCounts, word: int) -> None:
    phase = counts.context
    for offset in range(counts.contexts):
        teeth = shift_right(counts.comb, offset)
        counts.table[2 * phase] += count_ones(teeth & ~word)
        counts.table[2 * phase + 1] += count_ones(teeth & word)
        phase = _next_phase(counts, phase)
    counts.seen += _WORD_BITS
    counts.context = (phase + _WORD_BITS) % counts.contexts


@inline
def _next_phase(counts: BitCounts, phase: int) -> int:
    return select(phase + 1 < counts.contexts, phase + 1, 0)
