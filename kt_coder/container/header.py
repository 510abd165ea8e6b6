"""A block's header, which is all the framing there is. docs/format/README.md has the layout.

A stream is a chain of blocks. Each header says where its block belongs and names the checksum
of the one before, and the last one says so. The first leaves out what it need not say, so a
single block makes a short frame.
"""

import binascii
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from kt_coder.container.model_field import pack_model, unpack_model
from kt_coder.errors import CorruptError, TruncatedError, UnsupportedError
from kt_coder.models.base import Model

MAGIC = b"\xb7KT"  # no UTF-8 text starts with this byte
VERSION = 2  # that is written; version 1 differs only in the payload of `mix`
LEAD_SIZE = len(MAGIC) + 1  # enough to tell a header's length
MAX_BLOCK_SIZE = 1 << 30

_LENGTH_BITS = 6
_CRC_SIZE = 2
_CHECK_SIZE = 4
_CONTINUES, _LAST = 2, 1
_MAX_NUMBER_BYTES = 9
MAX_HEADER_SIZE = LEAD_SIZE + (1 << _LENGTH_BITS) - 1 + _CRC_SIZE


class Header(NamedTuple):
    model: Model
    size: int  # of the block's original bytes
    payload_size: int
    payload_check: int  # the low 16 bits of the payload's CRC-32
    check: int  # CRC-32 of the payload followed by the original bytes
    last: bool
    # These three are zero in a stream's first block.
    offset: int = 0  # original bytes in the stream before this block
    distance: int = 0  # coded bytes in the stream before this header
    previous_check: int = 0
    version: int = VERSION
    dictionary: bytes = b""  # the name of the one that it needs

    def linked(self, previous: Block | None) -> Header:
        """This header as it must be to come after `previous`."""
        if previous is None or (before := previous.header).last:
            return self._replace(offset=0, distance=0, previous_check=0) if self.offset else self
        return self._replace(
            offset=before.offset + before.size,
            distance=before.distance + previous.end - previous.position,
            previous_check=before.check,
        )

    def pack(self) -> bytes:
        flags = _CONTINUES * (self.offset > 0) | _LAST * self.last
        fields = _pack_number(self.size << 2 | flags) + _pack_number(self.payload_size)
        fields += self.payload_check.to_bytes(_CRC_SIZE) + self.check.to_bytes(_CHECK_SIZE)
        if self.offset:
            fields += _pack_number(self.offset) + _pack_number(self.distance)
            fields += self.previous_check.to_bytes(_CHECK_SIZE)
        return seal(fields + pack_model(self.model, self.dictionary), self.version)


class Block(NamedTuple):
    """A header, and where it was found."""

    header: Header
    position: int
    payload_position: int

    @property
    def end(self) -> int:
        return self.payload_position + self.header.payload_size

    @property
    def stream_start(self) -> int:
        """Where its stream starts in the file, unless bytes have been cut out or put in."""
        return self.position - self.header.distance

    def follows(self, previous: Block | None) -> bool:
        return self.header == self.header.linked(previous)


def seal(fields: bytes, version: int = VERSION) -> bytes:
    """Wrap `fields` in the envelope that every version of the format shares."""
    body = MAGIC + bytes([version << _LENGTH_BITS | len(fields)]) + fields
    return body + _crc(body)


def header_length(lead: bytes) -> int:
    """The length of the header that starts with `lead`, or the least that could tell it."""
    if len(lead) < LEAD_SIZE or not lead.startswith(MAGIC):
        return LEAD_SIZE
    return LEAD_SIZE + lead[len(MAGIC)] % (1 << _LENGTH_BITS) + _CRC_SIZE


def unpack(raw: bytes, position: int) -> Block:
    """Read the header that `raw` starts with. `position` is where it lies in the input."""
    if not MAGIC.startswith(raw[: len(MAGIC)]):
        raise CorruptError(
            f"damaged or trailing data at byte {position}: no block starts there"
            if position
            else "not in .ktc format: no magic number at byte 0"
        )
    length = header_length(raw)
    if len(raw) < length:
        raise truncated(position + len(raw))
    body = raw[: length - _CRC_SIZE]
    if _crc(body) != raw[len(body) : length]:
        raise CorruptError(f"damaged block header at byte {position}")
    try:
        if (version := raw[len(MAGIC)] >> _LENGTH_BITS) not in (1, VERSION):
            raise UnsupportedError(f"unsupported format version {version}")
        return Block(_unpack_fields(iter(body[LEAD_SIZE:]), version), position, position + length)
    except StopIteration, ValueError:
        raise CorruptError(f"invalid block header at byte {position}") from None
    except UnsupportedError as error:
        raise unsupported(error, position) from None


def unsupported(cause: UnsupportedError, position: int) -> UnsupportedError:
    return UnsupportedError(f"{cause} at byte {position}; try a newer kt-coder")


def truncated(position: int) -> TruncatedError:
    return TruncatedError(f"truncated: the input ends at byte {position}, before its stream does")


def unpack_after(previous: Block | None, raw: bytes) -> Block:
    """Like `unpack`, for a header that has to be the next in the chain."""
    block = unpack(raw, previous.end if previous else 0)
    if not block.follows(previous):
        raise CorruptError(
            f"damaged at byte {block.position}: a block is missing, repeated or out of order"
        )
    return block


def _unpack_fields(source: Iterator[int], version: int) -> Header:
    size, flags = divmod(_unpack_number(source), 4)
    payload_size = _unpack_number(source)
    checks = _unpack_check(source, _CRC_SIZE), _unpack_check(source)
    link = (0, 0, 0)
    if flags & _CONTINUES:
        link = (_unpack_number(source), _unpack_number(source), _unpack_check(source))
        if not link[0]:
            raise ValueError("only the first block has offset 0")
    if size > MAX_BLOCK_SIZE or (size == 0 and flags != _LAST):
        raise ValueError("impossible size")
    model, name = unpack_model(bytes(source), version)
    return Header(model, size, payload_size, *checks, bool(flags & _LAST), *link, version, name)


def _crc(body: bytes) -> bytes:
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(_CRC_SIZE)


def _pack_number(number: int) -> bytes:
    """Seven bits a byte, low ones first; a byte's high bit says that more follow."""
    packed = bytearray()
    while number > 0x7F:
        packed.append(number & 0x7F | 0x80)
        number >>= 7
    packed.append(number)
    return bytes(packed)


def _unpack_number(source: Iterator[int]) -> int:
    number = 0
    for index in range(_MAX_NUMBER_BYTES):
        byte = next(source)
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number
    raise ValueError("number too long")


def _unpack_check(source: Iterator[int], size: int = _CHECK_SIZE) -> int:
    return int.from_bytes(bytes(itertools.islice(source, size)))
