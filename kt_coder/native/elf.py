"""Link a kernel on x86-64 Linux without loading LLVM, which costs each process 50 ms and 50 MB.

A kernel is code and constants that refer to each other, and to a few C functions such as memset,
by 32-bit distances. An object that needs anything more is declined, and LLVM links it.
"""

import ctypes
import mmap
import struct
import sys
from typing import NamedTuple

from kt_coder.native.memory import address

_MAGIC = b"\x7fELF\x02\x01"  # 64 bits, little-endian
_FILE_HEADER = struct.Struct("<18xH20xQ12xH")  # machine, section table, section count
_SECTION = struct.Struct("<4xIQ8xQQIIQ8x")
_SYMBOL = struct.Struct("<I2xHQ8x")  # name, section, offset
_RELOCATION = struct.Struct("<QIIq")  # offset, kind, symbol, addend

_X86_64 = 62
_PROGRAM_BITS, _SYMBOLS, _RELOCATIONS = 1, 2, 4
_WRITABLE, _LOADED = 1, 2
_UNDEFINED = 0
_RELATIVE_KINDS = (2, 4)  # R_X86_64_PC32 and R_X86_64_PLT32
_JUMP_TO_NEXT_WORD = b"\xff\x25\0\0\0\0"


class _Section(NamedTuple):
    kind: int
    flags: int
    start: int
    size: int
    link: int  # of a symbol table: the section with its names
    target: int  # of relocations: the section that they patch
    alignment: int


def link(code: bytes, entry: str) -> tuple[mmap.mmap, int] | None:
    """Executable pages, which the caller keeps alive, and the address of `entry` in them."""
    if sys.platform != "linux" or not code.startswith(_MAGIC):
        return None
    machine, table, count = _FILE_HEADER.unpack_from(code)
    rows = _SECTION.iter_unpack(code[table : table + count * _SECTION.size])
    sections = [_Section(*row) for row in rows]
    if machine != _X86_64 or not all(map(_is_plain, sections)):
        return None
    contents = [code[section.start : section.start + section.size] for section in sections]

    image, starts = bytearray(), {}
    for index, section in enumerate(sections):
        if section.flags & _LOADED:
            image += bytes(-len(image) % max(section.alignment, 1))
            starts[index] = len(image)
            image += contents[index]

    libc, places, named = ctypes.CDLL(None), {}, {}
    symbols = next(index for index, section in enumerate(sections) if section.kind == _SYMBOLS)
    names = contents[sections[symbols].link]
    for number, (name_start, home, offset) in enumerate(_SYMBOL.iter_unpack(contents[symbols])):
        name = names[name_start : names.index(0, name_start)].decode()
        if home in starts:
            places[number] = named[name] = starts[home] + offset
        elif home == _UNDEFINED and name and hasattr(libc, name):
            places[number] = len(image)  # C functions lie too far away for 32 bits
            image += _JUMP_TO_NEXT_WORD + bytes(ctypes.cast(libc[name], ctypes.c_void_p))

    for section, content in zip(sections, contents, strict=True):
        if section.kind == _RELOCATIONS and section.target in starts:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(content):
                if kind not in _RELATIVE_KINDS or symbol not in places:
                    return None
                site = starts[section.target] + offset
                struct.pack_into("<i", image, site, places[symbol] + addend - site)

    pages = mmap.mmap(-1, len(image), access=mmap.ACCESS_COPY)
    pages.write(image)
    start = address(pages)
    protection = mmap.PROT_READ | mmap.PROT_EXEC
    if libc.mprotect(ctypes.c_void_p(start), ctypes.c_size_t(len(image)), protection):
        return None
    return pages, start + named[entry]


def _is_plain(section: _Section) -> bool:
    if not section.flags & _LOADED:
        return True
    return section.kind == _PROGRAM_BITS and not section.flags & _WRITABLE
