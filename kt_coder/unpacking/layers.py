"""A *layer* replaces streams by their contents, in place, and records how to put them back."""

from collections.abc import Sequence
from typing import NamedTuple

from kt_coder.errors import CorruptError
from kt_coder.models.base import Output
from kt_coder.native.memory import Buffer
from kt_coder.segments.fields import FieldReader, Fields, FieldWriter
from kt_coder.unpacking.pixels import Image
from kt_coder.unpacking.record.coding import Field, Pause, Record
from kt_coder.unpacking.record.reader import RecordReader
from kt_coder.unpacking.wrappers import CHUNK_FRAME, Wrapper, chunks, trailer
from kt_coder.unpacking.zip_fields import member, toggle_fields

MAX_DEPTH = 4

_ALIGNED_FROM, _ALIGNMENT = 1 << 15, 512
_MOST_PIXEL_BITS = 64
_SHORTEST_STREAM = 16


class Layer(NamedTuple):
    streams: int
    size: int  # once they are unpacked
    record: Buffer


class Frame(NamedTuple):
    """What the record says of a stream before its pieces."""

    gap: int = 0  # bytes since the stream before
    size: int = 0  # of the contents
    wrapper: Wrapper = Wrapper.BARE
    image: Image = Image(0, 0, 0, False)
    zlib_header: int = 0
    chunk_sizes: Sequence[int] = ()


def lead(at: int, size: int, origin: int = 0) -> int:
    """The zeros before `size` bytes at `at`, so that they lie as they did from `origin` on.

    The planner looks for tar headers and ARM64 instructions only where they are aligned.
    """
    return (origin - at) % _ALIGNMENT if size >= _ALIGNED_FROM else 0


def code_frame(record: Record, given: Frame, left: int, room: int) -> Frame:
    """`left` unpacked bytes remain, to fill `room` packed ones."""
    gap = record.number(Field.GAP, given.gap, min(left, room))
    wrapper = Wrapper(record.usual(Field.WRAPPER, given.wrapper, Wrapper.PNG))
    if wrapper is not Wrapper.PNG:
        return Frame(gap, record.number(Field.SIZE, given.size, left - gap), wrapper)
    image = Image(
        record.usual(Field.WIDTH, given.image.width, 1 << 30),
        record.usual(Field.HEIGHT, given.image.height, 1 << 30),
        record.usual(Field.PIXEL_BITS, given.image.pixel_bits, _MOST_PIXEL_BITS),
        record.flag(Field.INTERLACED, given.image.is_interlaced),
    )
    if not image.pixel_bits or image.size() > left - gap:
        raise CorruptError("one of its images does not fit")
    zlib_header = record.usual(Field.ZLIB_HEADER, given.zlib_header, 0xFFFF)
    count = record.number(Field.CHUNKS, len(given.chunk_sizes), (room - gap) // CHUNK_FRAME)
    sizes = [
        record.usual(Field.CHUNK_SIZE, size, room) for size in given.chunk_sizes or [0] * count
    ]
    return Frame(gap, image.size(), wrapper, image, zlib_header, sizes)


def repack(unpacked: Buffer, layer: Layer, size: int, pause: Pause) -> bytes:
    """The `size` bytes that `layer` unpacked."""
    record, rest = RecordReader(layer.record, size), memoryview(unpacked)
    output, members = Output(), []

    def take(count: int, origin: int = 0) -> Buffer:
        nonlocal rest
        rest = rest[lead(len(unpacked) - len(rest), count, origin) :]
        if not 0 <= count <= len(rest):
            raise CorruptError("its deflate streams do not fill their place")
        part, rest = rest[:count], rest[count:]
        return part

    for _ in range(layer.streams):
        frame = code_frame(record, Frame(), len(rest), size - output.tell())
        output.write(take(frame.gap, output.tell()))
        start, contents = output.tell(), take(frame.size)
        if frame.wrapper is Wrapper.PNG:
            contents = frame.image.converted(contents, to_pixels=False)
        parts = [record.rebuild(contents, size - start, pause), trailer(frame.wrapper, contents)]
        if frame.wrapper is Wrapper.PNG:
            body = b"".join([frame.zlib_header.to_bytes(2), *parts])
            output.writelines(chunks(body, frame.chunk_sizes))
        else:
            output.writelines(parts)
        members.append(member(start, output.tell(), contents))
    output.write(take(size - output.tell(), output.tell()))
    if rest:
        raise CorruptError("it unpacks to more than its deflate streams hold")
    with output.getbuffer() as block:
        toggle_fields(block, members)
    return output.getvalue()


def write_layers(layers: Sequence[Layer]) -> bytes:
    fields = FieldWriter()
    _code_sizes(fields, [(each.streams, each.size, len(each.record)) for each in layers])
    return b"".join([fields.finish(), *(each.record for each in layers)])


def read_layers(payload: Buffer, size: int, most: int) -> tuple[list[Layer], Buffer]:
    """The layers of a block of `size` bytes, none over `most`, and the rest of the payload."""
    fields = FieldReader(payload)
    sizes, layers = _code_sizes(fields, []), []
    rest = fields.finish()
    for streams, unpacked, record in sizes:
        if (
            not 0 < streams <= size // _SHORTEST_STREAM
            or not 0 < unpacked <= most
            or record > len(rest)
        ):
            raise CorruptError(f"its {size} bytes cannot unpack to {unpacked} as it says")
        layers.append(Layer(streams, unpacked, rest[:record]))
        size, rest = unpacked, rest[record:]
    return layers, rest


def _code_sizes(fields: Fields, sizes: Sequence[Sequence[int]]) -> Sequence[Sequence[int]]:
    def code(fields: Fields, given: Sequence[int]) -> Sequence[int]:
        return [fields.number(each) for each in given]

    return fields.each(sizes, range(1, MAX_DEPTH + 1), "layers", code, (0, 0, 0))
