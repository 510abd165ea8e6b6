"""The data that drives the engine. Retuning writes new descriptions, not new code."""

from typing import NamedTuple

from kt_coder.models.mix.byte_code import PLAIN_DEPTHS

ALL_BITS = (1 << 64) - 1
GATE_KEY = (1 << 17) - 1  # the last byte, over 9 bits for the byte that is expected
PRESET_FEATURES = 18  # the first of `features.py`
MOST_BYTES_PER_MATCH = 8
MAX_ELEMENT = 16
MIN_ROW_ELEMENTS = 3
_UNROLLED = {(2, 1, 0), (3, 1, 1), (4, 1, 1), (6, 1, 1), (6, 2, 1)}  # the usual ones up to level 5
_ANY_SHAPE = (0, 0, 0)
SHAPES = (*sorted(_UNROLLED), _ANY_SHAPE)

type Context = tuple[Bits, ...]  # joins one or two sets of bits


class Bits(NamedTuple):
    """Some bits of one of the summaries in `features.py`."""

    feature: int
    mask: int = ALL_BITS


class Selector(NamedTuple):
    """Picks a bank's weights by adjacent bits of a feature, and by the place in the byte code."""

    bits: Bits
    by_branch: bool = False  # otherwise only by whether this is a byte's first step

    @property
    def shift(self) -> int:
        return (self.bits.mask & -self.bits.mask).bit_length() - 1


class Tables(NamedTuple):
    """The lg of the most bytes in each. Short sequences get smaller tables."""

    counter_bits: int
    bytes_per_lookup: int  # that the counters need once they have outgrown the CPU's cache
    match_bits: int
    bytes_per_match: int = 1  # that the matches want for each byte and order


class Rates(NamedTuple):
    """How fast things learn. The mixer's rates are in units of 2**-17, shared out among rows."""

    by_state: int = 1800
    at_first: int = 7000  # extra, early in the sequence
    by_selector: int = 1800
    when_new: int = 22000  # extra, for a selector's seldom used weights
    count_limit: int = 12  # the last of `buckets.VISITS` that a counter reaches


class Grid(NamedTuple):
    element: int = 1  # bytes from one value to the next of the same kind
    row: int = 0  # bytes in a row; 0 where line ends mark the rows, or there are none
    origin: int = 0  # 1 if format 1's samples start at odd positions

    def __str__(self) -> str:
        return f"elements of {self.element} bytes in rows of {self.row}"


class Description(NamedTuple):
    contexts: tuple[Context, ...]
    selectors: tuple[Selector, ...]
    match_orders: tuple[int, ...]  # longest first
    tables: Tables
    gate_odds: int  # a match skips the mixer once it is wrong less than one time in this many
    gate_mask: int = GATE_KEY  # the bits of its key by which the gate counts, beside the grade
    rates: Rates = Rates()
    grid: Grid = Grid()
    depths: tuple[int, ...] = PLAIN_DEPTHS  # of each byte in the byte code
    is_fine: bool = False  # for many rows and banks. See `mixer.py`
    is_format_1: bool = False  # then plain chunks are offered only when tired. See `chunks.py`

    def shape(self) -> tuple[int, int, int]:
        """The counts to compile in, so that loops unroll; zeros for the kernel that takes any."""
        counts = len(self.contexts), len(self.match_orders), len(self.selectors)
        is_usual = not self.is_fine and max(self.features()) < PRESET_FEATURES
        return counts if counts in _UNROLLED and is_usual else _ANY_SHAPE

    def features(self) -> set[int]:
        in_contexts = {bits.feature for context in self.contexts for bits in context}
        return in_contexts | {selector.bits.feature for selector in self.selectors}
