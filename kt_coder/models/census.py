"""What exact context counts say about a sequence: its empirical entropy, and KT's cost on it."""

import math
from collections import Counter
from typing import NamedTuple

from kt_coder.models.base import BYTES
from kt_coder.models.context_counts import (
    LIST_BYTES,
    LOW_BYTE,
    ContextCounts,
    count_of,
    find_slot,
    has_row,
    is_wide,
    learn,
    list_of,
    look_ahead,
    new_counts,
    row_of,
    visits,
)
from kt_coder.native import lanes
from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, struct, zeros
from kt_coder.native.scalars import local_copy, trailing_zeros, write_back
lazy from kt_coder.theory.code_lengths import LN2, gamma_gap, kt_worst_regret_bits

_SLICE_BYTES = 1 << 20  # between chances for Ctrl-C


class Census(NamedTuple):
    """Counts of counts, which are all that code lengths depend on."""

    contexts: Counter[int]  # n: how many contexts occur n times
    pairs: Counter[int]  # n: how many pairs of a context and the symbol after it occur n times

    def entropy_bits(self) -> float:
        """The log loss of the best Markov chain on these contexts, chosen in hindsight."""
        sizes = self.contexts.keys() | self.pairs.keys()
        return math.fsum((self.contexts[n] - self.pairs[n]) * n * math.log2(n) for n in sizes)

    def learning_bits(self, alphabet: int = BYTES) -> float:
        """What one KT estimator for each context spends beyond `entropy_bits`."""
        pairs = gamma_gap([*self.pairs], 0.5) @ [*self.pairs.values()]
        contexts = gamma_gap([*self.contexts], alphabet / 2) @ [*self.contexts.values()]
        return float(pairs - contexts) / LN2

    def learning_bound_bits(self, alphabet: int = BYTES) -> float:
        """The most that `learning_bits` can be, given how often each context occurs."""
        return float(kt_worst_regret_bits([*self.contexts], alphabet) @ [*self.contexts.values()])


def take_census(
    data: Buffer, length: int, order: int, stride: int = 1, alphabet: int = BYTES, first: int = 0
) -> Census:
    """Count bytes `first` to `length`, in tables of `counts_memory`."""
    table = new_counts(order, stride, length, alphabet)
    for start in range(first, length, _SLICE_BYTES):
        count_bytes(table, data, start, min(start + _SLICE_BYTES, length))
    return census_of(table, length)


def census_of(table: ContextCounts, length: int) -> Census:
    """The census of a table that has counted `length` bytes."""
    contexts, pairs = _new_tally(length), _new_tally(length)
    _tally(table, contexts, pairs)
    return Census(_as_counter(contexts), _as_counter(pairs))


@kernel
def count_bytes(shared: ContextCounts, data: U8s, start: int, stop: int) -> None:
    table = local_copy(shared)
    for index in range(start, stop):
        look_ahead(table, data, index, stop)
        learn(table, find_slot(table, data, index), data[index])
    write_back(shared, table)


@struct
class _Tally(Struct):
    """Counts that sum to under `limit` squared, so that fewer than `limit` of them reach it."""

    limit: int
    small: I64s  # how often each count below the limit occurs
    large: I64s  # the others, listed
    large_count: int


def _new_tally(length: int) -> _Tally:
    limit = math.isqrt(length) + 1
    return _Tally(limit=limit, small=zeros(8 * limit).cast("q"), large=zeros(8 * limit).cast("q"))


def _as_counter(tally: _Tally) -> Counter[int]:
    counter = Counter({count: times for count, times in enumerate(tally.small) if count and times})
    counter.update(tally.large[: tally.large_count])
    return counter


@inline
def _note(tally: _Tally, count: int) -> None:
    if count < tally.limit:
        tally.small[count] += 1
    else:
        tally.large[tally.large_count] = count
        tally.large_count += 1


@kernel
def _tally(table: ContextCounts, contexts: _Tally, pairs: _Tally) -> None:
    for number in range(table.slot_count):
        slot = table.slots[number]
        if visits(slot) == 0:
            continue
        is_low_byte = is_wide(table) and slot.context & LOW_BYTE != 0
        if not is_low_byte:
            _note(contexts, visits(slot))
        if is_wide(table) and not is_low_byte:
            continue
        if has_row(table, slot):
            row = row_of(table, slot)
            for byte in range(BYTES):
                if row[byte]:
                    _note(pairs, row[byte])
        elif visits(slot) == 1:
            _note(pairs, 1)  # without the cache miss of reading its list
        else:
            listed = list_of(table, slot)
            for position in range(visits(slot)):
                if _is_first(listed, position):
                    _note(pairs, count_of(table, slot, listed[position]))


@inline
def _is_first(listed: U8s, position: int) -> bool:
    same = lanes.mask_bits(lanes.load(listed, 0, LIST_BYTES) == listed[position])
    return trailing_zeros(same) == position
