"""A Markov chain, learnt by one KT estimator for each context."""

from functools import partial
from typing import Any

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
from kt_coder.models.context_rows import predicted_row
from kt_coder.models.stepwise import Stepwise
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import Buffer, U8s
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.theory.windows import width_of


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


class _Chain:
    def __init__(self, order: int, alphabet: int, size: int) -> None:
        self._table, self._width = new_counts(order, 1, size, alphabet), width_of(alphabet)

    def learn(self, data: Buffer, start: int, stop: int) -> None:
        count_bytes(self._table, data, self._width * start, self._width * stop)

    def predict(self, data: Buffer, index: int) -> Any:
        return predicted_row(self._table, data, index, by_decisions=False)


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
        return Stepwise(partial(_Chain, self.order, self.alphabet), self.symbol_bits)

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
