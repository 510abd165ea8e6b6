"""Features that read the bytes as x86 instructions.

Only the common lengths are decoded. A wrong one spoils a few instructions, and then the boundaries
fall into step again. 40 to 4F count as prefixes, so one reading serves both 32 and 64 bits.
"""

from kt_coder.models.mix.hashing import SCRAMBLE
from kt_coder.native.kernel import inline
from kt_coder.native.memory import Struct, U8s, struct
from kt_coder.native.scalars import select, shift_right

_ESCAPE, _ESCAPED, _SHORT_OPERANDS = 0x0F, 0x100, 0x66
_OPCODE, _MODRM, _SIB, _OFFSET, _IMMEDIATE = range(5)  # what the next byte is

# By opcode, and then by opcode after the escape: the bytes of its immediate, plus 8 if it has a
# ModRM byte. F marks a prefix.
_HAS_MODRM, _PREFIX = 8, 15
_FORMS = bytes(
    int(digit, 16)
    for digit in """
    8888140088881400 8888140088881400 888814F0888814F0 888814F0888814F0
    FFFFFFFFFFFFFFFF 0000000000000000 0088FFFF4C190000 1111111111111111
    9C99888888888888 0000000000000000 4444000014000000 1111111144444444
    9920889C30200100 8888000088888888 1111111144010000 F0FF008800000088

    8888800000008888 8888888888888888 8888888888888888 0000000088888888
    8888888888888888 8888888888888888 8888888888888888 9999888088888888
    4444444444444444 8888888888888888 0008988888889888 8888888888988888
    8898999800000000 8888888888888888 8888888888888888 8888888888888888
    """
    if not digit.isspace()
)


@struct
class Instructions(Struct):
    forms: U8s
    # Of the current instruction:
    stage: int
    left: int  # bytes of the offset or the immediate
    immediate_size: int
    prefix: int
    opcode: int
    modrm: int
    sib: int
    operands: int  # their bytes so far
    # Of earlier ones, with 16 bits for each:
    opcodes: int  # under the ModRM byte
    hashes: int
    displacements: int  # the low byte of the offset, under the ModRM's bits for the base
    targets: int  # of jumps


def new_instructions() -> Instructions:
    return Instructions(forms=_FORMS)


@inline
def read_instruction(code: Instructions, position: int, byte: int) -> None:
    """Take in `byte`, which ends at `position`."""
    if code.stage == _OPCODE:
        _read_opcode(code, byte)
    elif code.stage == _MODRM:
        _read_modrm(code, byte)
    elif code.stage == _SIB:
        code.sib, code.stage = byte, _OFFSET
        code.left = select((code.modrm < 0x40) & (byte & 7 == 5), 4, code.left)
    else:
        code.operands, code.left = code.operands << 8 | byte, code.left - 1
        if code.stage == _OFFSET and code.left == select(code.modrm >> 6 == 1, 0, 3):
            code.displacements = code.displacements << 16 | (code.modrm & 0xC7) << 8 | byte
    if code.stage == _OFFSET and code.left == 0:
        code.stage, code.left = _IMMEDIATE, code.immediate_size
    if code.stage == _IMMEDIATE and code.left == 0:
        _finish(code, position)


@inline
def _read_opcode(code: Instructions, byte: int) -> None:
    opcode = code.opcode | byte
    form = code.forms[opcode]
    if opcode == _ESCAPE:
        code.opcode = _ESCAPED
    elif form == _PREFIX:
        code.prefix = code.sib = byte
    else:
        is_short = (form & 7 == 4) & (code.prefix == _SHORT_OPERANDS)
        code.opcode, code.immediate_size = opcode, select(is_short, 2, form & 7)
        code.stage = select(form & _HAS_MODRM, _MODRM, _OFFSET)


@inline
def _read_modrm(code: Instructions, byte: int) -> None:
    if code.opcode | 1 == 0xF7 and byte & 0x38 == 0:  # TEST alone in its group has an immediate
        code.immediate_size = select(code.opcode & 1, 4, 1)
    mode = byte >> 6
    code.modrm, code.stage = byte, select((mode != 3) & (byte & 7 == 4), _SIB, _OFFSET)
    code.left = select((mode == 2) | (byte & 0xC7 == 5), 4, int(mode == 1))


@inline
def _finish(code: Instructions, position: int) -> None:
    opcode, operands = code.opcode, code.operands
    is_short = (opcode >> 4 == 0x7) | (opcode == 0xEB)
    if is_short | (opcode >> 4 == 0x18) | (opcode == 0xE9):
        far = operands >> 24 | operands >> 8 & 0xFF00
        target = position + select(is_short, (operands ^ 0x80) - 0x80, far) & 0xFFFF
        if target != code.targets & 0xFFFF:
            code.targets = code.targets << 16 | target
    code.opcodes = code.opcodes << 16 | _so_far(code) >> 8 & 0xFFFF
    code.hashes = code.hashes << 16 | shift_right(_so_far(code) * SCRAMBLE, 48)
    code.stage = code.prefix = code.opcode = code.modrm = code.sib = code.operands = 0


@inline
def _so_far(code: Instructions) -> int:
    opcode = code.opcode & 0xFF ^ (code.opcode >> 8) * 0x55  # onto opcodes that are rarer
    return opcode << 8 | code.modrm << 16 | code.sib << 24 | code.operands << 32


@inline
def look_at_instruction(code: Instructions, position: int) -> tuple[int, int]:
    """Two features, with their bytes from low to high:

    INSTRUCTION: the place within it, its opcode (or between two, the last one's), its ModRM byte,
    its SIB byte or else its prefix, and the last four bytes of its operands.
    JUMPS: what the next byte would be in a jump to each of the last two targets, and the distance
    ahead to the last.
    """
    place, is_immediate, last = code.stage, code.stage == _IMMEDIATE, 0
    if code.stage == _OPCODE:
        place, last = select(code.opcode | code.prefix, 3, 0), select(code.opcode, 0, code.opcodes)
    elif code.stage >= _OFFSET:
        place = select(is_immediate, 7, 3) + code.left
    so_far = place | (last & 0xFF) << 8 | _so_far(code)
    end = position + select(is_immediate, code.left, 2)
    shift = select(is_immediate & (code.immediate_size == 4) & (code.left == 3), 8, 0)
    first, second = code.targets - end >> shift & 255, (code.targets >> 16) - end >> shift & 255
    return so_far, first | second << 8 | min(code.targets - position & 0xFFFF, 255) << 16
