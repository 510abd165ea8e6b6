"""Code a nibble in one step, by the mean of two distributions that forget at fixed rates.

Lane n of a distribution holds the share of the nibbles up to n, less what it is at the start.
"""

from array import array

from kt_coder.coder.range_coder import DECODE, RangeCoder, code_counts, count_unit, decoded_count
from kt_coder.models.mix.nibbles import LANES, NO_NIBBLE
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import lane_numbers, load, mask_bits, multiply_q15, store
from kt_coder.native.memory import I16s, Struct, struct, zeros
from kt_coder.native.scalars import count_ones, select

_EVEN = 1023  # each nibble's share at the start
_TOTAL = LANES * (2 * _EVEN + 1)  # every nibble gets one more
_CERTAIN = array(
    "h",
    [(LANES * (n >= nibble) - (n + 1)) * _EVEN for nibble in range(LANES) for n in range(LANES)],
)


@struct
class Averager(Struct):
    distributions: I16s
    certain: I16s  # of each nibble
    below: I16s  # scratch: the counts below each nibble, and then their total
    first_rate: int
    second_rate: int


def new_averager(distributions: int, first_rate: int, second_rate: int) -> Averager:
    below = zeros(6 * LANES).cast("h")[LANES - 1 :]  # so that lanes are stored aligned
    return Averager(
        distributions=zeros(2 * LANES * distributions),
        certain=_CERTAIN,
        below=below,
        first_rate=first_rate,
        second_rate=second_rate,
    )


@inline
def code_averaged(
    mode: int,
    coder: RangeCoder,
    averager: Averager,
    first: int,
    second: int,
    ruled_out: int,
    nibble: int,
) -> int:
    """The nibble that is `ruled_out`, if any, keeps only one count."""
    table, below = averager.distributions, averager.below
    one, other = load(table, first * LANES, LANES), load(table, second * LANES, LANES)
    ends = one + other + (lane_numbers(one) + 1) * (2 * _EVEN + 1)
    store(below, 1, ends)
    spared = select(ruled_out == NO_NIBBLE, 0, below[ruled_out + 1] - below[ruled_out] - 1)
    unit = count_unit(coder, _TOTAL - spared)
    if mode == DECODE:
        count = decoded_count(coder, unit, _TOTAL - spared)
        nibble = count_ones(mask_bits(ends <= count + select(count > below[ruled_out], spared, 0)))
    start = below[nibble] - select(nibble > ruled_out, spared, 0)
    stop = below[nibble + 1] - select(nibble >= ruled_out, spared, 0)
    code_counts(mode, coder, unit, start, stop - start, _TOTAL - spared)
    certain = load(averager.certain, nibble * LANES, LANES)
    store(table, first * LANES, one + multiply_q15(certain - one, averager.first_rate))
    store(table, second * LANES, other + multiply_q15(certain - other, averager.second_rate))
    return nibble
