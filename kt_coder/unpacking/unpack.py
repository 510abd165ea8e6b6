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
from kt_coder.unpacking.deflate.reading import Inflater
from kt_coder.unpacking.finding import Finder, Span, Stream
from kt_coder.unpacking.layers import MAX_DEPTH, Frame, Layer, code_frame, repack
from kt_coder.unpacking.marks import next_mark
from kt_coder.unpacking.record.coding import Pause, RecordWriter
from kt_coder.unpacking.zip_fields import member, toggle_fields

# The share of a stream's length that its record may take, with and without a later comparison.
_HOPEFUL_SHARE, _SAFE_SHARE = 0.3, 0.06
_LEAST_GROWTH = 1.05  # under which a stream's contents are as good as noise
_SMALL_REST = 16 << 10


class Unpacking(NamedTuple):
    data: Buffer
    layers: list[Layer]
    arrays: Sequence[Array]
    # Whether the block should also be coded as it is. That is quick if it is mostly deflate.
    needs_comparing: bool


def unpack(data: Buffer, most: int, arrays: Sequence[Array], pause: Pause) -> Unpacking | None:
    """`data` as at most `most` bytes, from which it has been rebuilt as a check."""
    done = Unpacking(memoryview(data), [], arrays, False)
    spans, inflater = [(0, len(data))], Inflater()
    while spans and len(done.layers) < MAX_DEPTH and (room := most - len(done.data)) > 0:
        streams = list(Finder(done.data, room, inflater, pause).streams(spans))
        if not done.layers:
            rest = len(data) - sum(each.stop - each.start for each in streams)
            is_quick = rest <= _SMALL_REST + sum(len(each.contents) for each in streams) // 3
            done = done._replace(needs_comparing=is_quick)
        share = _HOPEFUL_SHARE if done.needs_comparing else _SAFE_SHARE
        kept, record = _recorded(filter(_is_promising, streams), share, inflater, pause)
        if not kept:
            break
        unpacked, spans, arrays = _replaced(done.data, kept, done.arrays)
        layer = Layer(len(kept), len(unpacked), record)
        del streams, kept
        if not _rebuilds(done.data, unpacked, layer, pause):
            break
        done = done._replace(data=unpacked, layers=[*done.layers, layer], arrays=arrays)
    return done if done.layers else None


def _is_promising(stream: Stream) -> bool:
    has_grown = len(stream.contents) >= _LEAST_GROWTH * len(stream.bits)
    return has_grown or stream.png is not None or next_mark(stream.contents) >= 0


def _recorded(
    found: Iterable[Stream], share: float, inflater: Inflater, pause: Pause
) -> tuple[list[Stream], bytes]:
    """The streams whose records are short enough, and the code of those."""
    streams = [(each, binascii.crc32(each.bits)) for each in found]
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
        if copies[check] * (record.channel.coded_bits - start) > share * inflater.bits_read:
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
    stops, shifts = [0], [0]
    for stream in streams:
        output.write(blanked[stops[-1] : stream.start])
        start = output.tell()
        if stream.png:
            output.write(stream.png.image.converted(stream.contents, to_pixels=True))
            pixels += stream.png.arrays(start)
        else:
            output.write(stream.contents)
            spans.append((start, output.tell()))
        stops.append(stream.stop)
        shifts.append(output.tell() - stream.stop)
    output.write(blanked[stops[-1] :])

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
