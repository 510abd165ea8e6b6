"""Compress and decompress data that is all in memory."""

import io
from collections.abc import Buffer
lazy from concurrent.futures import Executor

from kt_coder.container.blocks import admit, decode_block, encode_block, require_dictionary
from kt_coder.container.header import MAX_HEADER_SIZE, unpack_after
from kt_coder.container.settings import MIN_BLOCK_SIZE, ReadSettings, WriteSettings
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, require_room
from kt_coder.jobs.resources import Resources
from kt_coder.models.base import Model
from kt_coder.native.arrays import arrays_of
from kt_coder.native.buffers import as_bytes
lazy from kt_coder.container.dictionary import Dictionary
lazy from kt_coder.container.reader import BlockReader, decode_blocks
lazy from kt_coder.container.writer import StreamWriter

_SHORT_STREAM = MAX_HEADER_SIZE + MIN_BLOCK_SIZE


def compress(
    data: Buffer,
    level: int | None = None,
    model: str | Model | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    dictionary: Dictionary | Buffer | None = None,
    block_size: int | None = None,
    memlimit: int | None = DEFAULT_MEMLIMIT,
) -> bytes:
    """Compress any buffer into one .ktc stream.

    `level` runs from 1 (fastest) to 9 (smallest); the default is 5. In its place, `model` may name
    any built-in model, such as "markov:order=2". Blocks of `block_size` bytes are coded
    independently: on `threads` threads (by default, all cores that fit in memory), or by
    `executor`. Neither changes the result. Options under which one block needs over `memlimit`
    bytes are refused. An array's type and shape guide the encoder, but are not stored. What is
    compressed with a `dictionary` can only be restored with the same one.
    """
    resources = Resources(threads, executor, memlimit)
    settings = WriteSettings(resources, level, model, dictionary, block_size)
    if type(data) is bytes and len(data) < MIN_BLOCK_SIZE and executor is None:
        # A queue would take a good part of the time.
        header, payload = encode_block(settings.model, data, True, settings.sample, None)
        return header.pack() + payload
    output = io.BytesIO()
    StreamWriter(output.write, settings, arrays=arrays_of(data)).finish(data)
    return output.getvalue()


def decompress(
    data: Buffer,
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    dictionary: Dictionary | Buffer | None = None,
    memlimit: int | None = DEFAULT_MEMLIMIT,
    max_output: int | None = None,
) -> bytes:
    """Restore one stream, or several in a row.

    Raises `TruncatedError`, `CorruptError`, `UnsupportedError`, `DictionaryError`, or `LimitError`
    if one block needs over `memlimit` bytes or the output would pass `max_output`. None is no
    limit. A `dictionary` serves the blocks that name it.
    """
    settings = ReadSettings(Resources(threads, executor, memlimit), dictionary, max_output)
    if type(data) is bytes and len(data) < _SHORT_STREAM and executor is None:
        block = unpack_after(None, data)
        if block.header.last and block.end == len(data) and block.header.size < MIN_BLOCK_SIZE:
            require_room(block.header.size, settings.max_output, 0)
            admit(block, settings.resources.memlimit)
            require_dictionary(block, settings.sample)
            return decode_block(block, data[block.payload_position :], settings.sample, None)
    source = io.BytesIO(data if isinstance(data, bytes) else as_bytes(data))
    output = io.BytesIO()
    output.writelines(decode_blocks(BlockReader(source), settings))
    return output.getvalue()
