"""Streams, taken apart and forged, for the tests of the container and its commands."""

import io
import itertools

import kt_coder
from kt_coder.container import blocks
from kt_coder.container.header import Header
from kt_coder.container.reader import BlockReader
from kt_coder.models import registry
from support.samples import prose

BLOCK = 1024
TEXT = prose(4 * BLOCK + 300)


def stream(data=TEXT, model="kt"):
    return kt_coder.compress(data, model=model, block_size=BLOCK)


def layout(blob):
    reader, found = BlockReader(io.BytesIO(blob)), []
    for block in reader:
        reader.skip(block)
        found.append(block)
    return found


def split(blob):
    """Each block, header included."""
    return [blob[block.position : block.end] for block in layout(blob)]


def flip(blob, position, bit=0):
    damaged = bytearray(blob)
    damaged[position] ^= 1 << bit
    return bytes(damaged)


def forged_header(model, size, payload_size, **fields):
    return Header(registry.parse(model), size, payload_size, 0, 0, True)._replace(**fields).pack()


def pieces(data, *sizes):
    """`data` cut at the given sizes, over and over."""
    source = io.BytesIO(data)
    return list(itertools.takewhile(len, map(source.read, itertools.cycle(sizes))))


def record_decoding(monkeypatch):
    """A list that gains the offset of each block that is decoded from now on."""
    offsets, decode = [], blocks.decode_block

    def recording(block, *rest):
        offsets.append(block.header.offset)
        return decode(block, *rest)

    monkeypatch.setattr(blocks, "decode_block", recording)
    return offsets


class Stepped:
    """Passes everything on to a model, but makes coders take it one step at a time."""

    def __init__(self, model):
        self.model = model

    def __getattr__(self, name):
        return getattr(self.model, name)


def coded_with(symbols, model):
    encoder = kt_coder.Encoder()
    encoder.encode_with(symbols, model)
    return encoder.finish()
