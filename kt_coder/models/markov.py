"""A Markov chain on bytes, learnt by one KT estimator for each context."""

from functools import partial
from typing import Any

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import DECODE, MEASURE, MODES, RangeCoder
from kt_coder.models.base import BYTES, Coded, Guarantee, Model, Option, Predictor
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
from kt_coder.models.context_kt import code_byte, predicted_row
from kt_coder.models.stepwise import Stepwise
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import Buffer, U8s
from kt_coder.native.scalars import local_copy, write_back


@kernel_for(MODES)
def code_bytes(
    mode: int, shared: RangeCoder, state: ContextCounts, data: U8s, start: int, stop: int
) -> None:
    coder, table = local_copy(shared), local_copy(state)
    for index in range(start, stop):
        if mode != DECODE:
            look_ahead(table, data, index, stop)
        slot = find_slot(table, data, index)
        byte = code_byte(mode, coder, table, slot, data[index])
        if mode == DECODE:
            data[index] = byte
        learn(table, slot, byte)
    write_back(shared, coder)
    write_back(state, table)


class _Chain:
    def __init__(self, order: int, length: int) -> None:
        self._table = new_counts(order, 1, length)

    def learn(self, data: Buffer, start: int, stop: int) -> None:
        count_bytes(self._table, data, start, stop)

    def predict(self, data: Buffer, index: int) -> Any:
        return predicted_row(self._table, data, index)


class Markov(Model):
    """Predicts each byte from exact counts of what followed the previous `order` bytes."""

    name = "markov"
    options = (Option("order", range(MAX_ORDER + 1), 1),)
    alphabet = BYTES

    def __init__(self, order: int = 1) -> None:
        super().__init__(order)

    @property
    def order(self) -> int:
        return self.values[0]

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        self._code_and_count(channel, data, count)

    def memory(self, size: int) -> int:
        return counts_memory(self.order, size)

    def predictor(self) -> Predictor:
        return Stepwise(partial(_Chain, self.order), BYTES)

    def _guarantee(self, data: Buffer, count: int) -> Guarantee:
        return self._bound_from(take_census(data, count, self.order))

    def _measure(self, data: Buffer, count: int, watch: Watcher | None) -> tuple[Coded, Guarantee]:
        channel = Channel(MEASURE, watch=watch)
        table = self._code_and_count(channel, data, count)
        return self._coded(channel), self._bound_from(census_of(table, count))

    def _code_and_count(self, channel: Channel, data: Buffer, count: int) -> ContextCounts:
        table = new_counts(self.order, 1, count)
        channel.run(code_bytes, table, data, count)
        return table

    def _bound_from(self, census: Census) -> Guarantee:
        name = f"KT's worst case in each context, against the best order-{self.order} chain"
        source = "Krichevsky and Trofimov 1981"
        return Guarantee(census.entropy_bits(), census.learning_bound_bits(), f"{name} ({source})")
