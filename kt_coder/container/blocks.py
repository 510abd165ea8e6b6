"""Code one block. These are the jobs that threads and executors run."""

import binascii
import contextlib
from collections.abc import Iterator, Sequence

from kt_coder.coder.channel import Watcher
from kt_coder.container.header import Block, Header, unsupported
from kt_coder.errors import CorruptError, DictionaryError, UnsupportedError
from kt_coder.jobs.job import Job, Tick
from kt_coder.jobs.limits import memory_needed, memory_to_write_data, require_memory
from kt_coder.models.base import Model
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
lazy from kt_coder.dictionaries.models import WithDictionary
lazy from kt_coder.dictionaries.sample import Sample
lazy from kt_coder.models.mix.model import Mix
lazy from kt_coder.segments.contents import Entry


def encoding_job(
    model: Model, data: Buffer, last: bool, sample: Sample | None, arrays: Sequence[Array] = ()
) -> Job:
    arguments = model.told_of(arrays) if arrays else model, data, last, sample
    return Job(encode_block, arguments, len(data), memory_to_write_data(model, data))


def decoding_job(block: Block, payload: Buffer, sample: Sample | None) -> Job:
    require_dictionary(block, sample)
    arguments = block, payload, sample if block.header.dictionary else None
    return Job(decode_block, arguments, block.end - block.position, block_memory(block))


def encode_block(
    model: Model, data: Buffer, last: bool, sample: Sample | None, tick: Tick | None
) -> tuple[Header, bytes]:
    """The payload of `data`, which must not change, and its header before that is linked."""
    count = model.symbols_in(len(data))
    coded = _using(model, sample).encode(data, count, watch=_watcher(tick, count))
    header = header_for(coded.model, data, coded.payload, last)
    return header._replace(dictionary=sample.name) if sample else header, coded.payload


def header_for(model: Model, data: Buffer, payload: Buffer, last: bool) -> Header:
    crc = binascii.crc32(payload)
    return Header(model, len(data), len(payload), crc & 0xFFFF, binascii.crc32(data, crc), last)


def decode_block(block: Block, payload: Buffer, sample: Sample | None, tick: Tick | None) -> bytes:
    header = block.header
    model = _using(header.model, sample)
    count = model.symbols_in(header.size)
    with _reading(block, payload) as crc:
        data = model.decode(payload, count, watch=_watcher(tick, count))
        if binascii.crc32(data, crc) != header.check:
            raise CorruptError("its contents do not match their checksum")
    return data


def list_block(block: Block, payload: Buffer) -> list[Entry]:
    """Its segments. Under most models, a block is one."""
    model, size = block.header.model, block.header.size
    with _reading(block, payload):
        if isinstance(model, Mix | WithDictionary):
            return model.segments(payload, size)
    return [Entry(0, size, len(payload), model.name, str(model))]


def _using(model: Model, sample: Sample | None) -> Model:
    return model.using(sample) if sample and isinstance(model, WithDictionary) else model


@contextlib.contextmanager
def _reading(block: Block, payload: Buffer) -> Iterator[int]:
    """Gives the payload's CRC, and says in any error where the block lies."""
    try:
        # Checked first, so that damage is found at once and never passes for a newer payload.
        if (crc := binascii.crc32(payload)) & 0xFFFF != block.header.payload_check:
            raise CorruptError("its payload does not match its checksum")
        yield crc
    except CorruptError as error:
        raise CorruptError(f"damaged block at byte {block.position}: {error}") from None
    except UnsupportedError as error:
        raise unsupported(error, block.position) from None


def block_memory(block: Block) -> int:
    header = block.header
    return memory_needed(header.model, header.size, header.payload_size)


def admit(block: Block, memlimit: int) -> None:
    """Refuse a block that needs too much, before anything is allocated for it."""
    require_memory(block_memory(block), memlimit, f"the block at byte {block.position}")


def require_dictionary(block: Block, sample: Sample | None) -> None:
    name = block.header.dictionary
    if name and not (sample and sample.name == name):
        problem = (
            f", not {sample.name.hex()}" if sample else "; give it with -D (dictionary= in Python)"
        )
        raise DictionaryError(
            f"{'wrong' if sample else 'missing'} dictionary: the block at byte {block.position} "
            f"needs the one whose SHA-256 starts with {name.hex()}{problem}"
        )


def _watcher(tick: Tick | None, count: int) -> Watcher | None:
    return None if tick is None else lambda _, done: tick(min(done / max(count, 1), 1.0))
