"""A Markov chain, learnt by one KT estimator for each context."""

from functools import partial

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DECODE, MODES, RangeCoder
from kt_coder.models.any_alphabet import AlphabetModel, Verdict
from kt_coder.models.base import Guarantee, Option, Predictor
from kt_coder.models.census import Census, census_of, count_bytes, take_census
from kt_coder.models.context_counts import (
    MAX_ORDER,
    ContextCounts,
    counts_memory,
    find_slot,
    learn,
    look_ahead,
    new_counts,
)
from kt_coder.models.context_kt import code_byte
from kt_coder.models.context_rows import fill_row
from kt_coder.models.stepwise import Learner, Stepwise
from kt_coder.native.kernel import kernel, kernel_for
from kt_coder.native.memory import Buffer, F64s, U8s
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.theory.windows import width_of

_count_bytes = count_bytes.function


@kernel_for(MODES)
def code_bytes(
    mode: int, shared: RangeCoder, state: ContextCounts, data: U8s, start: int, stop: int
) -> None:
    coder, table, width = local_copy(shared), local_copy(state), width_of(state.alphabet)
    for index in range(width * start, width * stop):
        if mode != DECODE:
            look_ahead(table, data, index, width * stop)
        slot = find_slot(table, data, index)
        byte = code_byte(mode, coder, table, slot, data[index])
        if mode == DECODE:
            data[index] = byte
        learn(table, slot, byte)
    write_back(shared, coder)
    write_back(state, table)


@kernel
def _learn(table: ContextCounts, data: U8s, start: int, stop: int) -> None:
    width = width_of(table.alphabet)
    _count_bytes(table, data, width * start, width * stop)


@kernel
def _predict(table: ContextCounts, data: U8s, index: int, row: F64s) -> None:
    fill_row(table, data, index, False, row)


def _learner(order: int, alphabet: int, size: int) -> Learner:
    return Learner(new_counts(order, 1, size, alphabet), _predict, _learn, alphabet)


class Markov(AlphabetModel):
    """Predicts each symbol from exact counts of what followed the previous `order` symbols."""

    name = "markov"
    options = (Option("order", range(MAX_ORDER + 1), 1),)

    def __init__(self, order: int = 1, *, alphabet: int | None = None) -> None:
        super().__init__(order, alphabet=alphabet)

    @property
    def order(self) -> int:
        return self.values[0]

    def predictor(self) -> Predictor:
        return Stepwise(partial(_learner, self.order, self.alphabet), self.symbol_bits)

    def _tables(self, size: int, alphabet: int) -> int:
        return counts_memory(self.order, size, alphabet)

    def _code_symbols(self, channel: Channel, data: Buffer, count: int, alphabet: int) -> Verdict:
        table = new_counts(self.order, 1, len(data), alphabet)
        channel.run(code_bytes, table, data, count, steps=width_of(alphabet))
        return lambda: self._bound_from(census_of(table, count), alphabet)

    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        return self._bound_from(take_census(data, len(data), self.order, 1, alphabet), alphabet)

    def _bound_from(self, census: Census, alphabet: int) -> Guarantee:
        return Guarantee(
            census.entropy_bits(),
            census.learning_bound_bits(alphabet),
            "KT's worst case in each context (Krichevsky and Trofimov 1981)",
            f"the best chain of order {self.order} in hindsight",
        )


class Markov256(Markov):
    """`Markov` on all 256 bytes, whichever occur. It need not name them."""

    name = "markov-256"
    _takes_all = True
