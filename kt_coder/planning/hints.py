"""Where an archive's headers say that its members lie. A wrong hint costs only size."""

import itertools
import struct
from collections.abc import Iterator

from kt_coder.native.memory import Buffer

_TAR_BLOCK, _TAR_MAGIC_AT = 512, 257
_ZIP_HEADER = struct.Struct("<4s14xI4xHH")  # its magic, and the sizes of data, name and extra field


def members(data: Buffer, least: int) -> list[tuple[int, int]]:
    """The start and stop of each member of `least` bytes or more."""
    found = _zip_members(data) if data[:4] == b"PK\3\4" else _tar_members(data)
    return [(start, min(stop, len(data))) for start, stop in found if stop - start >= least]


def _tar_members(data: Buffer) -> Iterator[tuple[int, int]]:
    """Found by their magic, since a block may start inside a member."""
    initials, headers, index = bytes(data[_TAR_MAGIC_AT::_TAR_BLOCK]), [], -1
    while (index := initials.find(b"u", index + 1)) >= 0:
        magic = index * _TAR_BLOCK + _TAR_MAGIC_AT
        if data[magic : magic + 5] == b"ustar":
            headers.append(index * _TAR_BLOCK)
    for header, following in itertools.pairwise([*headers, len(data)]):
        yield header + _TAR_BLOCK, following


def _zip_members(data: Buffer) -> Iterator[tuple[int, int]]:
    """As far as the headers state sizes, which those of a streamed zip do not."""
    stop = 0
    while stop + _ZIP_HEADER.size <= len(data):
        magic, size, name, extra = _ZIP_HEADER.unpack_from(data, stop)
        start = stop + _ZIP_HEADER.size + name + extra
        if magic != b"PK\3\4" or start >= len(data):
            return
        yield start, (stop := start + size)
