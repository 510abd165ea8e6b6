"""Choose the streams that are worth unpacking, layer by layer. Only the encoder runs this."""

import binascii
import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kt_coder.errors import CorruptError
from kt_coder.models.base import Output
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
from kt_coder.planning.parts import Span
from kt_coder.unpacking.deflate.reading import Inflater
from kt_coder.unpacking.finding import Finder, Stream
from kt_coder.unpacking.layers import MAX_DEPTH, Frame, Layer, code_frame, lead, repack
from kt_coder.unpacking.marks import next_mark
from kt_coder.unpacking.record.coding import Pause
from kt_coder.unpacking.record.writer import RecordWriter
from kt_coder.unpacking.zip_fields import member, toggle_fields

_LEAST_SHARE = 1 / 512  # of a block that must be deflate, to justify more memory for all of it
_SMALL_REST = 16 << 10
_TRIFLE, _WELL_SHORT = 0.06, 0.9


class _Terms(NamedTuple):
    """On which a stream is unpacked, as multiples of its length."""

    least_contents: float
    most_record: float


# The first are for a block that can be compared with its plain code.
_HOPEFUL, _SAFE = _Terms(1.01, 0.3), _Terms(1.4, 0.06)


class Unpacking(NamedTuple):
    data: Buffer
    layers: list[Layer]
    arrays: Sequence[Array]
    is_mostly_deflate: bool  # so that coding the block as it is would be quick

    def needs_comparing(self, size: int, coded_size: int) -> bool:
        """Whether the block's `size` bytes might do better left alone.

        Not if the records are a trifle in a code that is well short of them: the mixer gains more
        than that over deflate, even where the streams repeat one another.
        """
        records = sum(len(layer.record) for layer in self.layers)
        is_clear = records <= _TRIFLE * coded_size and coded_size <= _WELL_SHORT * size
        return self.is_mostly_deflate and not is_clear


def unpack(data: Buffer, most: int, arrays: Sequence[Array], pause: Pause) -> Unpacking | None:
    """`data` as at most `most` bytes, from which it has been rebuilt as a check."""
    done = Unpacking(memoryview(data), [], arrays, False)
    spans, inflater = [(0, len(data))], Inflater()
    while spans and len(done.layers) < MAX_DEPTH and (room := _room(most, len(done.data))) > 0:
        streams = list(Finder(done.data, room, inflater, pause).streams(spans))
        if not done.layers:
            rest = len(data) - sum(each.stop - each.start for each in streams)
            if rest > (1 - _LEAST_SHARE) * len(data):
                return None
            is_quick = rest <= _SMALL_REST + sum(len(each.contents) for each in streams) // 3
            done = done._replace(is_mostly_deflate=is_quick)
        terms = _HOPEFUL if done.is_mostly_deflate else _SAFE
        kept, record = _recorded(streams, terms, inflater, pause)
        if not kept:
            break
        unpacked, spans, arrays = _replaced(done.data, kept, done.arrays)
        layer = Layer(len(kept), len(unpacked), record)
        del streams, kept
        if len(unpacked) > most or not _rebuilds(done.data, unpacked, layer, pause):
            break
        done = done._replace(data=unpacked, layers=[*done.layers, layer], arrays=arrays)
    return done if done.layers else None


def _room(most: int, size: int) -> int:
    """For the contents of streams, less what aligning them can add."""
    return most - most // 64 - size


def _is_promising(stream: Stream, terms: _Terms) -> bool:
    has_grown = len(stream.contents) >= terms.least_contents * len(stream.bits)
    return has_grown or stream.png is not None or next_mark(stream.contents) >= 0


def _recorded(
    found: Iterable[Stream], terms: _Terms, inflater: Inflater, pause: Pause
) -> tuple[list[Stream], bytes]:
    """The streams whose records are short enough, and the code of those."""
    streams = [(each, binascii.crc32(each.bits)) for each in found if _is_promising(each, terms)]
    if not streams:
        return [], b""
    # Left alone, a stream is paid for once however often it recurs.
    copies = Counter(check for _, check in streams)
    record, kept, at = RecordWriter(), [], 0
    for stream, check in streams:
        before, start = record.state(), record.channel.coded_bits
        frame = Frame(stream.start - at, len(stream.contents), stream.wrapper)
        if png := stream.png:
            frame = Frame(*frame[:3], png.image, png.zlib_header, png.chunk_sizes)
        code_frame(record, frame, 1 << 30, 1 << 30)
        record.add_pieces(inflater.pieces(stream.bits, stream.contents), stream.contents, pause)
        record.add_padding(stream.bits[-1], inflater.bits_read)
        if (
            copies[check] * (record.channel.coded_bits - start)
            > terms.most_record * inflater.bits_read
        ):
            record.go_back(before)
        else:
            kept.append(stream)
            at = stream.stop
    return kept, record.channel.finish()


def _replaced(
    data: Buffer, streams: Sequence[Stream], arrays: Sequence[Array]
) -> tuple[Buffer, list[Span], list[Array]]:
    """The unpacked bytes, where more streams may lie in them, and where their arrays do."""
    blanked = memoryview(bytearray(data))
    toggle_fields(blanked, [member(each.start, each.stop, each.contents) for each in streams])
    output, spans = Output(), []
    pixels: list[Array] = []
    stops, shifts = [0], []  # of each gap

    def put(part: Buffer, origin: int = 0) -> int:
        output.write(bytes(lead(output.tell(), len(part), origin)))
        output.write(part)
        return output.tell() - len(part)

    for stream in streams:
        shifts.append(put(blanked[stops[-1] : stream.start], stops[-1]) - stops[-1])
        stops.append(stream.stop)
        if png := stream.png:
            pixels += png.arrays(put(png.image.converted(stream.contents, to_pixels=True)))
        else:
            spans.append((put(stream.contents), output.tell()))
    shifts.append(put(blanked[stops[-1] :], stops[-1]) - stops[-1])

    def moved(array: Array) -> Array:
        shift = shifts[bisect.bisect(stops, max(array.start, 0)) - 1]
        return array._replace(start=array.start + shift, stop=array.stop + shift)

    return memoryview(output.getvalue()), spans, sorted([*map(moved, arrays), *pixels])


def _rebuilds(data: Buffer, unpacked: Buffer, layer: Layer, pause: Pause) -> bool:
    try:
        rebuilt = repack(unpacked, layer, len(data), pause)
    except CorruptError:
        return False
    return rebuilt.startswith(data)  # far quicker than `==` on a view
