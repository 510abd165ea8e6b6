"""The mixer that each level primes for messages. No frame has room to state it, so this is frozen.

More contexts gain little on a message, and each costs time twice: to learn, and to forget.
"""

import functools
from collections import Counter
from typing import NamedTuple

from kt_coder.models.mix import features as f
from kt_coder.models.mix import presets as p
from kt_coder.models.mix.description import Bits, Context, Description, Rates, Tables
from kt_coder.models.mix.presets import LAST_WORD, WORD, last
from kt_coder.native.memory import Buffer

_CONTEXTS: tuple[Context, ...] = (
    (last(4),),
    (last(2),),
    (WORD, last(1)),
    (last(6, f.SHAPE),),
    (last(1, f.FIELD), last(3)),
    (p.EXPECTED_BYTE, last(1)),
    (LAST_WORD, last(2)),
    (last(1),),
    (WORD, LAST_WORD),
    (last(6),),
    (last(4, f.NUMBERS), last(1)),
    (last(3, f.MARKS), last(1)),
    (last(3),),
    (Bits(f.TOKEN),),
)
_SELECTORS = p.BY_EXPECTED, p.BY_CLASS, p.BY_KNOWN
_RATES = Rates(900, 14000, 500, 22000, 15)
_GATE_BY_NIBBLES = 0x1E1F0  # so few keys stay in the CPU's cache
_COUNTED = 1 << 16  # bytes, from the end of the sample
_DEPTHS_BY_RANK = (1,) * 13 + (2,) * 35 + (3,) * 208


class _Level(NamedTuple):
    contexts: int
    selectors: int
    match_orders: tuple[int, ...]
    counter_bits: int
    gate_odds: int


_LEVELS = {
    1: _Level(2, 0, (8,), 22, 4),
    2: _Level(3, 0, (8,), 23, 8),
    3: _Level(3, 0, (32, 8), 23, 8),
    4: _Level(3, 1, (32, 8), 24, 12),
    5: _Level(4, 1, (32, 8), 24, 16),
    6: _Level(6, 1, (32, 8), 24, 16),
    7: _Level(8, 2, (32, 8), 24, 24),
    8: _Level(11, 2, (32, 12, 6), 25, 24),
    9: _Level(14, 3, (32, 12, 6), 26, 32),
}


@functools.cache
def usual_description(level: int) -> Description:
    limits = _LEVELS[level]
    return Description(
        contexts=_CONTEXTS[: limits.contexts],
        selectors=_SELECTORS[: limits.selectors],
        match_orders=limits.match_orders,
        tables=Tables(limits.counter_bits, 4, 23, 1),
        gate_odds=limits.gate_odds,
        gate_mask=_GATE_BY_NIBBLES,
        rates=_RATES,
    )


def description_for(sample: Buffer, level: int) -> Description:
    """With a byte code in which the sample's commonest bytes take one step."""
    counts = Counter(sample[-_COUNTED:])
    ranked = sorted(range(256), key=lambda byte: -counts[byte])
    depths = tuple(_DEPTHS_BY_RANK[ranked.index(byte)] for byte in range(256))
    return usual_description(level)._replace(depths=depths)
