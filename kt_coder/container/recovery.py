"""Get the intact blocks out of a damaged file.

Every header can be found and checked by itself. The trap is that a stored block may hold
another .ktc file, whose headers are just as valid and must not be taken for ours.
"""

import bisect
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple
lazy from concurrent.futures import Executor

from kt_coder.container.blocks import admit, decode_block, decoding_job
from kt_coder.container.header import MAGIC, MAX_HEADER_SIZE, Block, unpack
from kt_coder.container.jobs import Job, Progress, Tick, run_in_order
from kt_coder.container.limits import DEFAULT_MEMLIMIT
from kt_coder.errors import CorruptError, UnsupportedError

_SCAN_SIZE = 1 << 20


class Loss(NamedTuple):
    size: int | None  # in original bytes; None if nothing that is left tells


def recover(
    file: IO[bytes],
    threads: int | None = None,
    executor: Executor | None = None,
    memlimit: int = DEFAULT_MEMLIMIT,
    progress: Progress | None = None,
) -> Iterator[bytearray | Loss]:
    """The original of a seekable file, in order, with a `Loss` for each part that is missing."""
    file_size = file.seek(0, os.SEEK_END)
    blocks = list(_outermost(list(_scan(file))))
    plan = list(_plan(blocks, file_size))

    def job(block: Block) -> Job:
        admit(block, memlimit)
        file.seek(block.payload_position)
        following = _first_from(blocks, block.payload_position)
        stop = min(block.end, following.position if following else file_size)
        payload = file.read(stop - block.payload_position)
        return decoding_job(block, payload)._replace(function=_decode_or_lose)

    jobs = (job(step) for step in plan if isinstance(step, Block))
    results = run_in_order(jobs, threads, executor, progress)
    for step in plan:
        yield step if isinstance(step, Loss) else next(results)


def _decode_or_lose(block: Block, payload: bytes, tick: Tick | None) -> bytearray | Loss:
    try:
        return decode_block(block, payload, tick)
    except CorruptError, UnsupportedError:
        return Loss(block.header.size)


def _scan(file: IO[bytes]) -> Iterator[Block]:
    """Every valid header, wherever it lies."""
    for start in range(0, file.seek(0, os.SEEK_END), _SCAN_SIZE):
        file.seek(start)
        window, index = file.read(_SCAN_SIZE + MAX_HEADER_SIZE), -1
        while 0 <= (index := window.find(MAGIC, index + 1)) < _SCAN_SIZE:
            try:
                yield unpack(window[index : index + MAX_HEADER_SIZE], start + index)
            except CorruptError, UnsupportedError:
                continue


def _outermost(found: list[Block]) -> Iterator[Block]:
    """The blocks of the file itself, without those of any file stored inside it."""
    by_stream_start, by_previous_check = defaultdict(list), defaultdict(list)
    for block in found:
        by_stream_start[block.position - block.header.distance].append(block)
        by_previous_check[block.header.previous_check].append(block)

    def successor(previous: Block | None) -> Block | None:
        end = floor = stream_start = previous.end if previous else 0
        if (block := _first_from(found, end)) and block.position == end:
            return block
        if previous and not previous.header.last:
            stream_start = previous.position - previous.header.distance
            # Bytes have been cut out of `previous` if the block that follows it starts early.
            block = _first_from(by_previous_check[previous.header.check], previous.payload_position)
            if block and block.position < end:
                return block
        if previous and previous.header.model.name != "stored":
            floor = previous.payload_position
        return _first_from(by_stream_start[stream_start], end) or _first_from(found, floor)

    current = None
    while current := successor(current):
        yield current


def _first_from(blocks: list[Block], position: int) -> Block | None:
    index = bisect.bisect_left(blocks, position, key=lambda block: block.position)
    return blocks[index] if index < len(blocks) else None


def _plan(blocks: list[Block], file_size: int) -> Iterator[Block | Loss]:
    """Each stream's blocks in the order of their offsets, and the gaps between them."""
    end, complete = 0, True
    for stream in _streams(blocks):
        if not complete or (stream[0].position > end and stream[0].header.offset == 0):
            yield Loss(None)
        offset = 0
        for block in sorted(stream, key=lambda block: block.header.offset):
            if block.header.offset > offset:
                yield Loss(block.header.offset - offset)
            yield block
            offset, complete = block.header.offset + block.header.size, block.header.last
        end = stream[-1].end
    if not complete or file_size > end:
        yield Loss(None)


def _streams(blocks: list[Block]) -> Iterator[list[Block]]:
    """Group blocks into streams, and drop repeats."""
    stream: dict[int, Block] = {}
    last_offset = None
    for block in blocks:
        header = block.header
        twin = stream.get(header.offset)
        if twin and twin.header == header and last_offset is None:
            continue
        past_the_end = last_offset is not None and header.offset > last_offset
        if stream and (twin or past_the_end or header.offset == 0):
            yield list(stream.values())
            stream, last_offset = {}, None
        stream[header.offset] = block
        if header.last:
            last_offset = header.offset
    if stream:
        yield list(stream.values())
