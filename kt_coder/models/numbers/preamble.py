"""A channel's lattices, as they open the code. One function writes them, or reads and checks."""

import struct

from kt_coder.coder.channel import Channel
from kt_coder.coder.folding import folded, unfolded
from kt_coder.errors import CorruptError
from kt_coder.models.numbers.guesses import is_sane
from kt_coder.models.numbers.lattices import (
    DIGITS,
    EXACT,
    FLOATS,
    MOST_DIGITS,
    MOST_PLACES,
    Lattice,
    decimals,
    floats,
    integers,
    points,
)
from kt_coder.models.numbers.values import Format

_BLANK = Lattice(kind=FLOATS)


def code_lattices(
    channel: Channel, given: list[Lattice], form: Format, pixels: int, most: int
) -> list[Lattice]:
    coded: list[Lattice] = []
    start = 0
    while start < pixels:
        if len(coded) == most:
            raise CorruptError(f"a channel has more than {most} lattices")
        source = given[len(coded)] if given else _BLANK
        if form.mantissa:
            lattice = _code_floats(channel, source, form)
        else:
            origin, spacing = _signed(channel, source.origin), _natural(channel, source.spacing - 1)
            lattice = integers(origin, spacing + 1, coded[0].origin if coded else origin)
        lattice.stop = start = pixels - _natural(channel, pixels - source.stop) % (pixels - start)
        lattice.has_gaps = channel.code_uniform(source.has_gaps, 2)
        lattice.lowest = _signed(channel, source.lowest)
        lattice.highest = _signed(channel, source.highest)
        coded.append(lattice)
    return coded


def _code_floats(channel: Channel, given: Lattice, form: Format) -> Lattice:
    kind = FLOATS + channel.code_uniform(given.kind - FLOATS, 4)
    if kind == FLOATS:
        return floats(channel.code_uniform(given.spacing, form.mantissa + 1))
    if kind == DIGITS:
        digits = 1 + channel.code_uniform(len(str(given.spacing)) - 2, MOST_DIGITS)
        return decimals(digits, channel.code_uniform(given.origin, MOST_PLACES + 1))
    offset, step = _real(channel, given.offset), _real(channel, given.step)
    places = len(str(int(given.divisor))) - 1
    divisor = float(10 ** (channel.code_uniform(places, 16) if kind == EXACT else 0))
    if not is_sane(Lattice(offset=offset, step=step)):
        raise CorruptError(f"a lattice cannot have the offset {offset} and the step {step}")
    return points(kind, offset, step, divisor)


def _natural(channel: Channel, value: int) -> int:
    """Its length in bytes, and then those from the highest."""
    value = max(value, 0)
    length = channel.code_uniform((value.bit_length() + 7) // 8, 9)
    digits = (channel.code_uniform(value >> 8 * at & 255, 256) for at in reversed(range(length)))
    return int.from_bytes(bytes(digits))


def _signed(channel: Channel, value: int) -> int:
    return unfolded(_natural(channel, folded(value)))


def _real(channel: Channel, value: float) -> float:
    """Backwards, since the last bytes of most are zeros."""
    backwards = _natural(channel, int.from_bytes(struct.pack("<d", value)))
    return struct.unpack("<d", backwards.to_bytes(8))[0]
