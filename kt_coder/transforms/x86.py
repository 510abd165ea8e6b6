"""Make relative addresses in x86 code absolute, so that uses of one target look alike.

Any four bytes after a trigger are passed over whether or not they change. So no trigger is read
from rewritten bytes, and undoing it meets the same triggers on any input.
"""

from typing import ClassVar

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.memory import Buffer, U8s
from kt_coder.transforms.base import InPlace

_CALL = 0xE8
_SIGN_BIT = 1 << 24  # addresses are rewritten modulo 2**25, so the top byte stays 00 or FF


@inline
def _is_rip_relative(opcode: int, modrm: int) -> bool:
    """MOV or LEA with a bare 32-bit address, which is relative only in 64-bit code."""
    return ((opcode == 0x8B) | (opcode == 0x8D) | (opcode == 0x89)) & (modrm & 0xC7 == 5)


@kernel
def _rewrite_addresses(data: U8s, size: int, offset: int, is_64_bit: int, undo: int) -> None:
    index = 0
    while index + 6 <= size:
        opcode = data[index]
        index += 1
        if is_64_bit and _is_rip_relative(opcode, data[index]):
            index += 1
        elif opcode != _CALL:
            continue
        if (data[index + 3] == 0) | (data[index + 3] == 0xFF):
            _rewrite(data + index, -(offset + index) if undo else offset + index, undo)
        index += 4


@inline
def _rewrite(operand: U8s, change: int, undo: int) -> None:
    """Absolute addresses are stored high byte first, the order in which they are predictable."""
    low, high = (2, 0) if undo else (0, 2)
    address = (operand[low] | operand[1] << 8 | operand[high] << 16 | operand[3] << 24) + change
    operand[high], operand[1], operand[low] = address, address >> 8, address >> 16
    operand[3] = 0xFF if address & _SIGN_BIT else 0


class X86(InPlace):
    options: ClassVar = {"is_64_bit": range(2)}

    def __init__(self, is_64_bit: int) -> None:
        self._is_64_bit = is_64_bit

    @staticmethod
    def suggest(kind: str, excerpt: Buffer) -> tuple[int, ...] | None:
        return {"x86": (0,), "x86-64": (1,)}.get(kind)

    def rewrite(self, data: Buffer, offset: int, undo: bool) -> None:
        _rewrite_addresses(data, len(data), offset, self._is_64_bit, undo)
