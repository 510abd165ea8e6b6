"""An image is a kernel that the compiler has already linked, so that a process only maps it."""

import ctypes
import functools
import marshal
import mmap
import sys
from typing import Any

from kt_coder.errors import KTError

_MAGIC = b"image\0"  # no object file starts so


def pack(code: bytes, entry: int, imports: dict[str, int]) -> bytes:
    """`code` runs at any page. `imports` says where it wants the address of each C function."""
    return _MAGIC + marshal.dumps((code, entry, imports))


def is_image(compiled: bytes) -> bool:
    return compiled.startswith(_MAGIC)


def map_image(image: bytes) -> tuple[int, object]:
    """The entry's address, and the owner of its pages. They are never writable and executable."""
    code, entry, imports = marshal.loads(image[len(_MAGIC) :])
    pages = mmap.mmap(-1, len(code), access=mmap.ACCESS_COPY)
    pages.write(code)
    for name, place in imports.items():
        pages[place : place + 8] = c_function(name).to_bytes(8, sys.byteorder)
    start = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    span = ctypes.c_void_p(start), ctypes.c_size_t(len(code))
    if _process().mprotect(*span, mmap.PROT_READ | mmap.PROT_EXEC):
        raise KTError("this system does not let a process run code that it has loaded itself")
    return start + entry, pages


def c_function(name: str) -> int:
    """Its address in this process, or 0."""
    function: Any = getattr(_process(), name, None)
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@functools.cache
def _process() -> ctypes.CDLL:
    return ctypes.CDLL(None)
