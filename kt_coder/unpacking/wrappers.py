"""What lies around a stream and follows from its contents: checksums, and the chunks of a PNG."""

import binascii
import enum
import struct
from collections.abc import Iterator, Sequence

from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, U8s

IDAT = b"IDAT"
CHUNK_FRAME = 12  # a length, a name and a checksum

_ADLER_BASE = 65521
_ADLER_RUN = 1 << 20  # bytes that 64 bits can sum


class Wrapper(enum.IntEnum):
    BARE = 0  # in a zip, or cut short, or with a wrong checksum
    ZLIB = 1
    GZIP = 2
    PNG = 3


def trailer(wrapper: Wrapper, contents: Buffer) -> bytes:
    if wrapper is Wrapper.GZIP:
        return struct.pack("<II", binascii.crc32(contents), len(contents))
    return b"" if wrapper is Wrapper.BARE else _adler32(contents, len(contents)).to_bytes(4)


def chunk(body: Buffer) -> bytes:
    check = binascii.crc32(body, binascii.crc32(IDAT))
    return b"".join((len(body).to_bytes(4), IDAT, body, check.to_bytes(4)))


def chunks(body: Buffer, sizes: Sequence[int]) -> Iterator[bytes]:
    """The last takes what `sizes` leave."""
    rest = memoryview(body)
    for size in sizes:
        yield chunk(rest[:size])
        rest = rest[size:]
    yield chunk(rest)


@kernel
def _adler32(data: U8s, size: int) -> int:
    low, high, at = 1, 0, 0
    while at < size:
        for index in range(at, min(at + _ADLER_RUN, size)):
            low += data[index]
            high += low
        low, high, at = low % _ADLER_BASE, high % _ADLER_BASE, at + _ADLER_RUN
    return high << 16 | low
