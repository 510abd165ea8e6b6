"""Make the targets of ARM64's calls and page addresses absolute, so that uses of one look alike.

Instructions are the 32-bit words at multiples of 4 in the block. The bits that pick one out are
never rewritten, so undoing it meets the same ones on any input.
"""

from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, U8s
from kt_coder.native.scalars import view
from kt_coder.transforms.base import InPlace

_CALL, _CALL_MASK = 0x94000000, 0xFC000000  # BL, and 26 bits of words
_PAGE, _PAGE_MASK = 0x90000000, 0x9F000000  # ADRP, and 21 bits of pages in two fields
_PAGE_BITS = 12
# The top bytes of calls, and of the loads, stores, sums and moves that surround them.
_CALLS, _USUAL = b"\x94\x97", b"\xf9\xb9\xa9\x91\xaa\x52\xd2\x54"


@kernel
def _rewrite_targets(data: U8s, size: int, offset: int, sign: int) -> None:
    for index in range(-offset & 3, size - 3, 4):
        place = view(data + index, "uint32")
        word, address = place[0], offset + index
        if word & _CALL_MASK == _CALL:
            place[0] = _CALL | word + sign * (address >> 2) & ~_CALL_MASK
        elif word & _PAGE_MASK == _PAGE:
            page = (word >> 29 & 3 | word >> 3 & 0x1FFFFC) + sign * (address >> _PAGE_BITS)
            place[0] = word & (_PAGE_MASK | 31) | (page & 3) << 29 | (page & 0x1FFFFC) << 3


class ARM64(InPlace):
    @staticmethod
    def suggest(kind: str, excerpt: Buffer) -> tuple[int, ...] | None:
        tops = bytes(excerpt[3::4])
        is_varied = sum(top in tops for top in _USUAL) > len(_USUAL) // 2
        has_calls = 100 * sum(map(tops.count, _CALLS)) > len(tops)
        return (
            () if is_varied and has_calls and 5 * sum(map(tops.count, _USUAL)) > len(tops) else None
        )

    def rewrite(self, data: Buffer, offset: int, undo: bool) -> None:
        _rewrite_targets(data, len(data), offset, -1 if undo else 1)
