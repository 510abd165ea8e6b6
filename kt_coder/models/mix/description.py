"""The data that drives the engine. Retuning writes new descriptions, not new code."""

from typing import NamedTuple

ALL_BITS = -1
_UNROLLED = {(1, 1, 0), (2, 1, 0), (6, 2, 1)}  # the shapes of level 1, and the default's usual one
_ANY_SHAPE = (0, 0, 0)
SHAPES = (*sorted(_UNROLLED), _ANY_SHAPE)


class Bits(NamedTuple):
    """Some bits of one of the summaries in `features.py`."""

    feature: int
    mask: int = ALL_BITS


class Selector(NamedTuple):
    """Picks a bank's weights by adjacent bits of a feature, and by the place in the byte code."""

    bits: Bits
    by_branch: bool = False  # otherwise only by whether this is a byte's first step


class Rates(NamedTuple):
    """How fast things learn. The mixer's rates are in units of 2**-17, shared out among rows."""

    by_state: int = 1800
    at_first: int = 7000  # extra, early in the block
    by_selector: int = 1800
    when_new: int = 22000  # extra, for a selector's seldom used weights
    count_limit: int = 12  # the last of `buckets.VISITS` that a counter reaches


class Description(NamedTuple):
    contexts: tuple[tuple[Bits, ...], ...]  # each joins one or two sets of bits
    selectors: tuple[Selector, ...]
    match_orders: tuple[int, ...]  # longest first
    table_bits: int  # lg of the most bytes; small blocks get smaller tables
    bytes_per_lookup: int  # that a table needs once it has outgrown the CPU's cache
    match_bits: int
    gate_odds: int  # a match skips the mixer once it is wrong less than one time in this many
    rates: Rates = Rates()
    fits_byte_code: bool = True  # fewer steps, but related values may be parted

    def shape(self) -> tuple[int, int, int]:
        """The counts to compile in, so that loops unroll; zeros for the kernel that takes any."""
        counts = len(self.contexts), len(self.match_orders), len(self.selectors)
        return counts if counts in _UNROLLED else _ANY_SHAPE

    def features(self) -> set[int]:
        in_contexts = {bits.feature for context in self.contexts for bits in context}
        return in_contexts | {selector.bits.feature for selector in self.selectors}
