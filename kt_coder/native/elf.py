"""Link object code into an image, where that is simple: in x86-64's ELF, with no variables.

All its references are then 32-bit distances, so they hold wherever the sections go together.
"""

import struct
from typing import NamedTuple

from kt_coder.native import images
from kt_coder.native.target import ENTRY_SYMBOL

_ELF_64, _X86_64 = b"\x7fELF\2\1", 62
_HEADER = struct.Struct("<18xH20xQ12xH")  # the machine; where the sections are, and how many
_SECTION = struct.Struct("<4xIQ8xQQIIQ8x")
_SYMBOL = struct.Struct("<I2xHQ8x")  # where its name is, its section, and its place there
_RELOCATION = struct.Struct("<QIIq")  # its place, kind, symbol and addend
_SYMBOLS, _RELOCATIONS = 2, 4  # kinds of section
_WRITTEN, _LOADED = 1, 2  # flags of a section
_DISTANCES = 2, 4  # R_X86_64_PC32 and R_X86_64_PLT32
_JUMP = b"\xff\x25\0\0\0\0"  # to the address in the next 8 bytes


class _Section(NamedTuple):
    kind: int
    flags: int
    start: int
    size: int
    link: int  # for symbols, the section of their names
    subject: int  # for relocations, the section that they change
    alignment: int


def linked(code: bytes) -> bytes | None:
    """None leaves it to LLVM's linker."""
    machine, first, count = _HEADER.unpack_from(code)
    if not code.startswith(_ELF_64) or machine != _X86_64:
        return None
    listing = code[first : first + count * _SECTION.size]
    sections = list(map(_Section._make, _SECTION.iter_unpack(listing)))
    if any(section.flags & _WRITTEN for section in sections):
        return None
    contents = [code[section.start : section.start + section.size] for section in sections]

    image, starts = bytearray(), {}
    for number, section in enumerate(sections):
        if section.flags & _LOADED:
            image += bytes(-len(image) % max(section.alignment, 1))
            starts[number] = len(image)
            image += contents[number]

    table = [section.kind for section in sections].index(_SYMBOLS)
    names, places, imports = [], {}, {}
    for number, (name_at, home, offset) in enumerate(_SYMBOL.iter_unpack(contents[table])):
        names.append(name := contents[sections[table].link][name_at:].partition(b"\0")[0].decode())
        if home in starts:
            places[number] = starts[home] + offset
        elif name and not home and images.c_function(name):  # such as memset
            places[number], imports[name] = len(image), len(image) + len(_JUMP)
            image += _JUMP + bytes(8)

    for section, content in zip(sections, contents, strict=True):
        if section.kind == _RELOCATIONS and section.subject in starts:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(content):
                is_data_of_process = names[symbol] in imports and kind != _DISTANCES[1]
                if kind not in _DISTANCES or symbol not in places or is_data_of_process:
                    return None
                place = starts[section.subject] + offset
                struct.pack_into("<i", image, place, places[symbol] + addend - place)
    return images.pack(bytes(image), places[names.index(ENTRY_SYMBOL)], imports)
