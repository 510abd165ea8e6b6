"""A mixer's description in a plan: the parts in which it differs from a preset.

Kernels check nothing, so every value is held here to the range in which they are safe.
"""

from collections.abc import Callable
from typing import Any

from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models.mix import features
from kt_coder.models.mix.byte_code import MAX_DEPTH, check_depths
from kt_coder.models.mix.description import (
    GATE_KEY,
    MAX_ELEMENT,
    MOST_BYTES_PER_MATCH,
    Bits,
    Context,
    Description,
    Grid,
    Rates,
    Selector,
    Tables,
)
from kt_coder.segments.fields import Fields

_CONTEXT_COUNTS, _SELECTOR_COUNTS, _MATCH_COUNTS = range(1, 33), range(9), range(1, 5)
_MATCH_ORDERS = range(3, 65)
_TABLE_BITS = range(8, 31)
_BYTES_PER_MATCH = range(1, MOST_BYTES_PER_MATCH + 1)
_FEATURE_BITS = 6
_RATE_BITS = 15
_NO_BITS = Bits(0, 0)


def code_description(fields: Fields, given: Description, preset: Description) -> Description:
    if not fields.flag(given != preset):
        return preset
    changes = {}
    for name, code in _PARTS.items():
        if fields.flag((part := getattr(given, name)) != getattr(preset, name)):
            changes[name] = code(fields, part)
    return preset._replace(**changes)


def _contexts(fields: Fields, given: tuple[Context, ...]) -> tuple[Context, ...]:
    return fields.each(given, _CONTEXT_COUNTS, "contexts", _context, ())


def _context(fields: Fields, given: Context) -> Context:
    return fields.each(given, range(1, 3), "parts", _part, _NO_BITS)


def _part(fields: Fields, given: Bits) -> Bits:
    feature = _feature(fields, given.feature)
    if feature in features.OF_STEPS:
        raise CorruptError(f"only a selector can use feature {feature}")
    mask = 0
    for shift in range(0, 64, 8):
        if fields.flag(byte := given.mask >> shift & 0xFF):
            mask |= (fields.bits(byte, 8) if fields.flag(byte != 0xFF) else 0xFF) << shift
    return Bits(feature, mask)


def _feature(fields: Fields, given: int) -> int:
    feature = fields.bits(given, _FEATURE_BITS)
    if feature >= features.FEATURE_COUNT or feature == features.ACTIVITY:  # format 1's alone
        raise UnsupportedError(f"unsupported mixer feature {feature}")
    return feature


def _selectors(fields: Fields, given: tuple[Selector, ...]) -> tuple[Selector, ...]:
    return fields.each(given, _SELECTOR_COUNTS, "selectors", _selector, Selector(_NO_BITS))


def _selector(fields: Fields, given: Selector) -> Selector:
    feature = _feature(fields, given.bits.feature)
    shift = fields.within(given.shift, range(52), "a selector's shift")
    width = fields.within(given.bits.mask.bit_count(), range(1, 13), "a selector's width")
    return Selector(Bits(feature, (1 << width) - 1 << shift), fields.flag(given.by_branch))


def _match_orders(fields: Fields, given: tuple[int, ...]) -> tuple[int, ...]:
    def order(fields: Fields, value: int) -> int:
        return fields.within(value, _MATCH_ORDERS, "a match's order")

    return fields.each(given, _MATCH_COUNTS, "matches", order, 0)


def _tables(fields: Fields, given: Tables) -> Tables:
    return Tables(
        fields.within(given.counter_bits, _TABLE_BITS, "the counters' table bits"),
        fields.within(given.bytes_per_lookup, range(1, 33), "the bytes for a lookup"),
        fields.within(given.match_bits, _TABLE_BITS, "the matches' table bits"),
        fields.within(given.bytes_per_match, _BYTES_PER_MATCH, "the bytes for a match"),
    )


def _gate_odds(fields: Fields, given: int) -> int:
    return fields.within(given, range(2, 4098), "the gate's odds")


def _gate_mask(fields: Fields, given: int) -> int:
    return fields.bits(given, GATE_KEY.bit_length())


def _rates(fields: Fields, given: Rates) -> Rates:
    widths = (*[_RATE_BITS] * 4, 4)
    return Rates._make(map(fields.bits, given, widths, strict=True))


def _grid(fields: Fields, given: Grid) -> Grid:
    element = fields.within(given.element, range(1, MAX_ELEMENT + 1), "an element's size")
    return Grid(element, fields.bits(given.row, 16))


def code_depths(fields: Fields, given: tuple[int, ...]) -> tuple[int, ...]:
    """Runs of one depth, since alphabets are made of ranges."""
    depths: list[int] = []
    for depth in given:
        if not depths:
            depth = fields.within(depth, range(1, MAX_DEPTH + 1), "a byte's depth")
        elif fields.flag(depth != depths[-1]):
            others = [each for each in range(1, MAX_DEPTH + 1) if each != depths[-1]]
            depth = others[fields.flag(depth == others[1])]
        else:
            depth = depths[-1]
        depths.append(depth)
    check_depths(depths)
    return tuple(depths)


def _is_fine(fields: Fields, given: bool) -> bool:
    return True  # as no preset is


_PARTS: dict[str, Callable[[Fields, Any], Any]] = {
    "contexts": _contexts,
    "selectors": _selectors,
    "match_orders": _match_orders,
    "tables": _tables,
    "gate_odds": _gate_odds,
    "gate_mask": _gate_mask,
    "rates": _rates,
    "grid": _grid,
    "depths": code_depths,
    "is_fine": _is_fine,
}
