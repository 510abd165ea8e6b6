"""Find the deflate streams in some bytes, and inflate them. Only the encoder runs this."""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer, zeros
from kt_coder.planning.parts import Span
from kt_coder.unpacking import marks
from kt_coder.unpacking.deflate.reading import Inflater
from kt_coder.unpacking.pixels import Image
from kt_coder.unpacking.record.coding import Pause
from kt_coder.unpacking.wrappers import CHUNK_FRAME, IDAT, Wrapper, chunk, trailer

_SHORTEST = 24  # bytes of a stream that can repay its record
_SHORTEST_CUT = 1024  # of one that does not end as it should, which noise can pass for
# Streams may grow past this ratio by only so many bytes between them. The rest are bombs.
_BOMB_RATIO, _BOMB_ALLOWANCE = 256, 8 << 20
_BYTES_FOR_A_TRY = 128

_ZIP_HEADER = struct.Struct("<26xHH")  # the sizes of name and extra field
_ZLIB_HEADER = 2
_GZIP_CHECK, _GZIP_EXTRA, _GZIP_TEXTS = 2, 4, (8, 16)
_GZIP_TEXT = re.compile(rb"[^\0]{0,1024}\0")
_PNG_HEADER = struct.Struct(">4xIIBB2xB4x")  # width, height, depth, colour type and interlacing
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_PALETTE = 3
_MOST_CHUNKS_BEFORE = 256


class Png(NamedTuple):
    image: Image
    sample_bits: int  # 0 if the samples are not levels of light
    chunk_sizes: list[int]
    zlib_header: int

    def arrays(self, start: int) -> Iterator[Array]:
        """Where the pixels lie, if the contents lie at `start`."""
        for each in self.image.passes() if self.sample_bits >= 8 else ():
            shape = each.rows, each.columns, self.image.pixel_bits // self.sample_bits
            dtype = "|u1" if self.sample_bits == 8 else ">u2"
            yield Array(start + each.start + each.rows, start + each.stop, dtype, shape)


class Stream(NamedTuple):
    start: int  # of the bytes that its contents replace
    stop: int
    wrapper: Wrapper
    bits: Buffer
    contents: Buffer
    png: Png | None = None


class Finder:
    """The streams' contents take at most `room` bytes in all."""

    def __init__(self, data: Buffer, room: int, inflater: Inflater, pause: Pause) -> None:
        self._data, self._inflater, self._pause = data, inflater, pause
        self._room = zeros(room)
        self._allowance = _BOMB_ALLOWANCE
        self._wasted = 0  # bytes inflated or gathered in vain

    def streams(self, spans: Iterable[Span]) -> Iterator[Stream]:
        tries, most_wasted = 16 + len(self._data) // _BYTES_FOR_A_TRY, 2 * len(self._room)
        for at, stop in spans:
            data = self._data[:stop]
            while tries and self._wasted < most_wasted and (at := marks.next_mark(data, at)) >= 0:
                if stream := self._announced(data, at):
                    self._room = self._room[len(stream.contents) :]
                    at = stream.stop
                    yield stream
                else:
                    at, tries = at + 1, tries - 1

    def _announced(self, data: Buffer, at: int) -> Stream | None:
        try:
            match data[at : at + 4]:
                case marks.ZIP:
                    name, extra = _ZIP_HEADER.unpack_from(data, at)
                    return self._stream(data, at + _ZIP_HEADER.size + name + extra, Wrapper.BARE)
                case marks.PNG:
                    return self._png(data, at)
                case marks.PDF_LF | marks.PDF_CR:
                    start = marks.after_pdf_mark(data, at) + _ZLIB_HEADER
                    return self._stream(data, start, Wrapper.ZLIB)
            return self._stream(data, _after_gzip_header(data, at), Wrapper.GZIP)
        except struct.error:  # the header is cut short
            return None

    def _stream(self, data: Buffer, start: int, wrapper: Wrapper) -> Stream | None:
        size, excess, is_whole = 0, 0, False
        for piece in self._inflater.pieces(data[start:], self._room):
            size, is_whole = piece.stop, bool(piece.closes and piece.is_final)
            self._pause()
            excess = max(size - _BOMB_RATIO * self._inflater.bits_read // 8, 0)
            if excess > self._allowance:
                self._wasted += size
                return None
        stop = start + -(-self._inflater.bits_read // 8)
        if not size or stop - start < (_SHORTEST if is_whole else _SHORTEST_CUT):
            self._wasted += size
            return None
        self._allowance -= excess
        bits, contents = data[start:stop], self._room[:size]
        check = trailer(wrapper, contents)
        if data[stop : stop + len(check)] != check:
            wrapper, check = Wrapper.BARE, b""
        return Stream(start, stop + len(check), wrapper, bits, contents)

    def _png(self, data: Buffer, at: int) -> Stream | None:
        """Only a whole image, in chunks that are all intact."""
        width, height, depth, colour, interlacing = _PNG_HEADER.unpack_from(data, at)
        if colour not in _CHANNELS or depth not in (1, 2, 4, 8, 16):
            return None
        image = Image(width, height, depth * _CHANNELS[colour], interlacing > 0)
        if not 0 < image.size() <= len(self._room):
            return None
        start, bodies = _image_chunks(data, at + _PNG_HEADER.size)
        joined = memoryview(b"".join(bodies))
        found = self._stream(joined, _ZLIB_HEADER, Wrapper.PNG)
        is_whole = found and found.wrapper is Wrapper.PNG and found.stop == len(joined)
        if not found or not is_whole or len(found.contents) != image.size():
            self._wasted += len(joined) + (len(found.contents) if found else 0)
            return None
        sizes = [len(body) for body in bodies[:-1]]
        png = Png(image, depth * (colour != _PALETTE), sizes, int.from_bytes(joined[:_ZLIB_HEADER]))
        stop = start + len(joined) + CHUNK_FRAME * len(bodies)
        return found._replace(start=start, stop=stop, png=png)


def _after_gzip_header(data: Buffer, at: int) -> int:
    flags, at = data[at + 3], at + 10
    if flags & _GZIP_EXTRA:
        at += 2 + int.from_bytes(data[at : at + 2], "little")
    for flag in _GZIP_TEXTS:
        if flags & flag:
            at = text.end() if (text := _GZIP_TEXT.match(data, at)) else len(data)
    return at + 2 * bool(flags & _GZIP_CHECK)


def _image_chunks(data: Buffer, at: int) -> tuple[int, list[Buffer]]:
    """Where the first run of IDAT chunks starts, and what each holds."""
    for _ in range(_MOST_CHUNKS_BEFORE):
        size, name = struct.unpack_from(">I4s", data, at)
        if name in (IDAT, b"IEND"):
            break
        at += size + CHUNK_FRAME
    start, bodies = at, []
    while data[at + 4 : at + 8] == IDAT:
        stop = at + CHUNK_FRAME + int.from_bytes(data[at : at + 4])
        if chunk(body := data[at + 8 : stop - 4]) != bytes(data[at:stop]):
            break
        bodies.append(body)
        at = stop
    return start, bodies
