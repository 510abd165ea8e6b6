"""Features that follow strings: the fields of a line, numbers, and text among binary."""

from kt_coder.models.mix.hashing import ROLL
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, U32s, struct, zeros
from kt_coder.native.scalars import select

_LAST_FIELD = 63
_SEPARATORS = bytes(byte in b"\t\n ,;|" for byte in range(256))


@struct
class Strings(Struct):
    separators: U8s
    starts: U32s  # of the latest field with each number
    field: int  # its number in the line
    start: int
    start_above: int
    line: int  # a hash of it so far
    numbers: int  # 16 bits for each; the lowest are 0 between numbers
    # Of the bytes that are not printable ASCII:
    controls: int
    since_control: int


def new_strings() -> Strings:
    return Strings(separators=_SEPARATORS, starts=zeros(4 * (_LAST_FIELD + 1)))


@inline
def follow_strings(strings: Strings, position: int, byte: int, is_guess: int) -> None:
    """Take in `byte`, which ends at `position`."""
    numbers = strings.numbers
    longer = numbers & ~0xFFFF | numbers * 11 + byte - 47 & 0xFFFF
    ended = select(numbers & 0xFFFF, numbers << 16, numbers)
    strings.numbers = select((byte >= 48) & (byte <= 57), longer, ended)
    is_control = (byte < 32) | (byte > 126)
    strings.controls = select(is_control, strings.controls << 8 | byte, strings.controls)
    strings.since_control = select(is_control, 0, min(strings.since_control + 1, 255))
    strings.line = select(byte == 10, 0, (strings.line + byte + 1) * ROLL)
    if strings.separators[byte]:
        if byte != 32 or strings.start != position - 1:  # blanks before a field belong to none
            strings.field = select(byte == 10, 0, min(strings.field + 1, _LAST_FIELD))
            strings.start_above = strings.starts[strings.field]
        strings.start = position
        if not is_guess:
            strings.starts[strings.field] = position


@inline
def look_at_strings(strings: Strings, data: U8s, position: int) -> tuple[int, int]:
    """Two features, with their bytes from low to high:

    FIELD: its number, its length so far, and the next two bytes of the same field above.
    RUN: the printable bytes since the last other one, how many more there would be if that was
    their count, and the last six such others.
    """
    length = position - strings.start
    field, above = strings.field | min(length, 255) << 8, strings.start_above + length
    if strings.start_above and above + 2 < position:
        field |= data[above] << 16 | data[above + 1] << 24
    left = max((strings.controls & 255) - strings.since_control, 0)
    return field, strings.since_control | left << 8 | strings.controls << 16
