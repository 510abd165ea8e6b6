"""`nml` on more than two symbols: each count in turn, and then their places. It only measures."""

import numpy as np

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import (
    DECODE,
    MODES,
    RangeCoder,
    code_counts,
    count_unit,
    decoded_count,
)
from kt_coder.errors import OptionError
from kt_coder.models.any_alphabet import AlphabetModel
from kt_coder.models.base import Guarantee, Predictor
from kt_coder.models.nml import NML, code_count
from kt_coder.native.kernel import kernel_for
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, struct
from kt_coder.native.scalars import local_copy, write_back
from kt_coder.theory.code_lengths import best_bits, nml_regret_bits
from kt_coder.theory.windows import as_array

MAX_ALPHABET = 16


@struct
class _Urn(Struct):
    """The symbols still to come, drawn without replacement."""

    counts: I64s
    length: int


@kernel_for(MODES)
def _code_places(
    mode: int, shared: RangeCoder, urn: _Urn, data: U8s, start: int, stop: int
) -> None:
    coder, counts = local_copy(shared), urn.counts
    for index in range(start, stop):
        left = urn.length - index
        unit = count_unit(coder, left)
        target = decoded_count(coder, unit, left) if mode == DECODE else 0
        symbol = below = 0
        while below + counts[symbol] <= target if mode == DECODE else symbol < data[index]:
            below += counts[symbol]
            symbol += 1
        code_counts(mode, coder, unit, below, counts[symbol], left)
        if mode == DECODE:
            data[index] = symbol
        counts[symbol] -= 1
    write_back(shared, coder)


class Multinomial(AlphabetModel):
    name = "nml"

    def __init__(self, alphabet: int) -> None:
        super().__init__(alphabet=alphabet)
        if alphabet > MAX_ALPHABET:
            raise OptionError(f"nml takes at most {MAX_ALPHABET} symbols, not {alphabet:,}")

    def predictor(self) -> Predictor:
        raise OptionError("nml runs step by step only on bits")

    def _tables(self, size: int, alphabet: int) -> int:
        return size

    def _code_symbols(self, channel: Channel, data: Buffer, count: int, alphabet: int) -> None:
        counts, left = _counts(data, alphabet), count
        for symbol in range(alphabet - 1):
            counts[symbol] = code_count(channel, left, int(counts[symbol]), alphabet - 1 - symbol)
            left -= int(counts[symbol])
        counts[-1] = left
        channel.run(_code_places, _Urn(counts=counts, length=count), data, count)

    def _bound(self, data: Buffer, count: int, alphabet: int) -> Guarantee:
        regret, rival = nml_regret_bits(count, alphabet), "the best fixed distribution in hindsight"
        return Guarantee(best_bits(_counts(data, alphabet)), regret, NML.bound, rival)


def _counts(data: Buffer, alphabet: int) -> I64s:
    symbols = as_array(data, alphabet)
    return np.array([np.count_nonzero(symbols == symbol) for symbol in range(alphabet)], np.int64)
