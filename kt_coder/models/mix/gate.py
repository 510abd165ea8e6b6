"""How likely the longest match is to be right. When that is near certain, one flag codes the byte
and the mixer is skipped, which is what makes repetitive data fast.
"""

from array import array

from kt_coder.coder.range_coder import WINDOW_BITS
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.hashing import SCRAMBLE, table_bits
from kt_coder.native.kernel import inline
from kt_coder.native.memory import I32s, Struct, struct, zeros
from kt_coder.native.scalars import select, shift_right

CERTAIN_BITS = 22
CERTAIN = 1 << CERTAIN_BITS
TO_CODER = WINDOW_BITS - CERTAIN_BITS

_MAX_TABLE_BITS = 19
_COUNT_BITS = 10
_MAX_COUNT = (1 << _COUNT_BITS) - 1
_STEP_SIZES = array("i", [(2 << 16) // (2 * count + 3) for count in range(_MAX_COUNT + 1)])


@struct
class Gate(Struct):
    table: I32s  # KT-like counters: P(right) less a half, over a count
    key_mask: int
    slot_shift: int
    step_sizes: I32s
    threshold: int
    slot: int
    p_right: int  # from 1 to CERTAIN - 1


def gate_table_bits(size: int) -> int:
    return table_bits(16 * (size + 16), _MAX_TABLE_BITS)


def new_gate(description: Description, size: int) -> Gate:
    bits = gate_table_bits(size)
    return Gate(
        table=zeros(1 << bits),
        key_mask=description.gate_mask,
        slot_shift=64 - (bits - 2),
        step_sizes=_STEP_SIZES,
        threshold=CERTAIN - CERTAIN // description.gate_odds,
    )


@inline
def consult_gate(gate: Gate, expected: int, grade: int, previous: int) -> bool:
    """Set `p_right`, and say whether the flag is used."""
    # The grades of one pair of bytes lie together, and so share cache lines.
    key = (previous << 9 | expected) & gate.key_mask
    gate.slot = shift_right(key * SCRAMBLE, gate.slot_shift) ^ grade
    gate.p_right = (gate.table[gate.slot] >> _COUNT_BITS) + CERTAIN // 2
    return (gate.p_right > gate.threshold) & (grade != 0)


@inline
def teach_gate(gate: Gate, was_right: bool) -> None:
    count = gate.table[gate.slot] & _MAX_COUNT
    distance = select(was_right, CERTAIN - 1, 1) - gate.p_right
    p_right = gate.p_right + (distance * gate.step_sizes[count] >> 16)
    gate.table[gate.slot] = p_right - CERTAIN // 2 << _COUNT_BITS | min(count + 1, _MAX_COUNT)
