"""Blank the fields of zip headers that follow from the members: checksums, sizes and offsets.

They are XORed with what they should be. No field that this reads is one that it changes, so doing
it twice restores any bytes.
"""

import binascii
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from kt_coder.native.memory import Buffer

_HEADER = re.compile(rb"PK(?:\x03\x04|\x01\x02)")
_LOCAL = struct.Struct("<6xH18xHH")  # flags, and the sizes of name and extra field
_CENTRAL = struct.Struct("<28xH16x")  # the size of the name
_LOCAL_FACTS, _CENTRAL_FACTS, _CENTRAL_OFFSET = 14, 16, 42
_FACTS = struct.Struct("<III")  # the checksum and both sizes
_FACTS_FOLLOW, _FACTS_MARK = 8, b"PK\7\x08"


class Member(NamedTuple):
    start: int
    stop: int
    facts: bytes


def member(start: int, stop: int, contents: Buffer) -> Member:
    return Member(start, stop, _FACTS.pack(binascii.crc32(contents), stop - start, len(contents)))


def toggle_fields(data: Buffer, members: Sequence[Member]) -> None:
    """In the headers that lie between `members`, which are in order."""
    known: dict[bytes, tuple[int, bytes]] = {}  # by name: the offset and the facts
    at, origin, facts_follow = 0, None, None
    for start, stop, facts in [*members, Member(len(data), len(data), b"")]:
        if facts_follow and at + 4 + _FACTS.size <= start and data[at : at + 4] == _FACTS_MARK:
            _toggle(data, at + 4, facts_follow)
            at += 4 + _FACTS.size
        facts_follow = None
        while found := _HEADER.search(data, at, start):
            header, is_local = found.start(), found[0][2] == 3
            if (at := header + (_LOCAL if is_local else _CENTRAL).size) > start:
                break
            if is_local:
                flags, name_size, extra_size = _LOCAL.unpack_from(data, header)
                is_member = at + name_size + extra_size == start
                origin = header if origin is None else origin
                name, at = bytes(data[at : min(at + name_size, start)]), at + name_size
                known[name] = header - origin, facts if is_member else b""
                if is_member and flags & _FACTS_FOLLOW:
                    facts_follow = facts
                elif is_member:
                    _toggle(data, header + _LOCAL_FACTS, facts)
            else:
                (name_size,), origin = _CENTRAL.unpack_from(data, header), None
                name, at = bytes(data[at : min(at + name_size, start)]), at + name_size
                offset, listed = known.get(name, (0, b""))
                _toggle(data, header + _CENTRAL_FACTS, listed)
                _toggle(data, header + _CENTRAL_OFFSET, offset.to_bytes(4, "little"))
        at = stop


def _toggle(data: Buffer, at: int, mask: bytes) -> None:
    place = slice(at, at + len(mask))
    data[place] = (int.from_bytes(data[place]) ^ int.from_bytes(mask)).to_bytes(len(mask))
