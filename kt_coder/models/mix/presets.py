"""The description for each kind of block at each level. Streams depend on every value here.

Each kind lists its contexts and selectors by worth, and a level takes the first few of each.
"""

import functools
from typing import NamedTuple

from kt_coder.models.mix import features as f
from kt_coder.models.mix.description import Bits, Description, Selector
from kt_coder.models.mix.plan import Kind


def _last(count: int, feature: int = f.RECENT) -> Bits:
    """The latest `count` bytes of a feature."""
    return Bits(feature, (1 << 8 * count) - 1)


_ORDERS = tuple((_last(order),) for order in (2, 4, 3, 1, 6))
_GENERAL = (*_ORDERS[:2], (Bits(f.WORD), _last(1)), (_last(3, f.SHAPE),), *_ORDERS[2:])
_CONTEXTS = {
    Kind.RECORDS: ((_last(2, f.COLUMN), _last(1, f.ABOVE)), *_ORDERS),
    Kind.SAMPLES: ((_last(3, f.ACTIVITY),), (Bits(f.ACTIVITY, 0xFC_FC_00_FFFF),)),
}
_SELECTORS = (Selector(Bits(f.SHAPE, 15), by_branch=True), Selector(Bits(f.KNOWN_COUNT, 31)))


class _Level(NamedTuple):
    contexts: int
    selectors: int
    match_orders: tuple[int, ...]
    table_bits: int
    match_bits: int
    gate_odds: int


_FAST, _DEFAULT = _Level(3, 0, (8,), 23, 22, 16), _Level(7, 1, (24, 6), 27, 24, 100)


def block_size(level: int) -> int:
    return (16 if level < 3 else 32) << 20


@functools.cache
def describe(kind: Kind, level: int) -> Description:
    contexts, selectors, *rest = _FAST if level < 3 else _DEFAULT
    return Description(_CONTEXTS.get(kind, _GENERAL)[:contexts], _SELECTORS[:selectors], *rest)
