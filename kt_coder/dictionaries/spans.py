"""The code for lists of spans of a dictionary: rows of numbers, with a model for each column.

A number is its length in bits, and then its lower bits, lowest first. The first of those are
learnt too, since the members of an archive start on round offsets.
"""

from array import array
from typing import Annotated, Any

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import DIRECTIONS, RangeCoder, code_uniform
from kt_coder.models.kt import Counts, code_flag
from kt_coder.native.kernel import inline, kernel_for
from kt_coder.native.memory import I64s, Pointer, Struct, struct, struct_array
from kt_coder.native.scalars import leading_zeros

type Rows = array[int]  # flat, of type "q"

PAGE = 1024  # bytes; the unit of the spans that the mixer learns

_WIDTH_BITS, _WIDEST = 6, 40
_LEARNT_BITS = 9
_TREE = 1 << _LEARNT_BITS
_TREES = _LEARNT_BITS + 2  # one for the length, and one for each count of learnt bits
_STEPS = _WIDTH_BITS + _LEARNT_BITS + 1

type _Trees = Annotated[Any, Pointer(Counts)]


@struct
class _Columns(Struct):
    count: int
    trees: _Trees


def code_rows(channel: Channel, rows: Rows, columns: int) -> None:
    """Write numbers below 2**40, or read as many into `rows`."""
    state = _Columns(count=columns, trees=struct_array(Counts, columns * _TREES * _TREE))
    channel.run(code_numbers, state, rows, len(rows), steps=_STEPS)


def blank_rows(count: int) -> Rows:
    return array("q", [0]) * count


@kernel_for(DIRECTIONS)
def code_numbers(
    mode: int, coder: RangeCoder, columns: _Columns, numbers: I64s, start: int, stop: int
) -> None:
    for index in range(start, stop):
        trees, number = columns.trees + index % columns.count * _TREES * _TREE, numbers[index]
        width = min(
            _code_bits(mode, coder, trees, 64 - leading_zeros(number), _WIDTH_BITS), _WIDEST
        )
        highest, learnt = 1 << width >> 1, min(max(width - 1, 0), _LEARNT_BITS)
        low = _code_bits(mode, coder, trees + (1 + learnt) * _TREE, number, learnt)
        rest = code_uniform(mode, coder, number - highest >> learnt, max(highest >> learnt, 1))
        numbers[index] = highest + (rest << learnt) + low


@inline
def _code_bits(mode: int, coder: RangeCoder, tree: _Trees, value: int, count: int) -> int:
    """The lowest `count` bits of `value`, each with a KT counter for the bits below it."""
    coded = 0
    for place in range(count):
        coded |= code_flag(mode, coder, tree[1 << place | coded], value >> place & 1 != 0) << place
    return coded
