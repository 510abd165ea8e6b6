"""Get the intact blocks out of a damaged file.

Every header can be found and checked by itself. The trap is that a stored block may hold
another .ktc file, whose headers are just as valid and must not be taken for ours.
"""

import bisect
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from kt_coder.container.blocks import admit, decode_block, decoding_job
from kt_coder.container.header import MAGIC, MAX_HEADER_SIZE, Block, unpack
from kt_coder.container.placement import Loss, place
from kt_coder.container.reader import TAR_RECORD, is_padding
from kt_coder.container.settings import ReadSettings
from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.jobs.job import Job, Progress, Tick
from kt_coder.jobs.queue import run_in_order
lazy from kt_coder.dictionaries.sample import Sample

_SCAN_SIZE = 1 << 20


def recover(
    file: IO[bytes], settings: ReadSettings, progress: Progress | None = None
) -> Iterator[bytes | Loss]:
    """The original of a seekable file, in order, with a `Loss` for each part that is missing."""
    file_size = file.seek(0, os.SEEK_END)
    found = list(_scan(file))
    ends = {end for end in {block.end for block in found} if _is_end(end, file, file_size)}
    blocks = list(_outermost(found, ends))
    has_tail = not blocks or (blocks[-1].end < file_size and blocks[-1].end not in ends)
    plan = list(place(blocks, has_tail))

    def job(block: Block) -> Job:
        admit(block, settings.resources.memlimit)
        file.seek(block.payload_position)
        following = _first_from(blocks, block.payload_position)
        stop = min(block.end, following.position if following else file_size)
        payload = file.read(stop - block.payload_position)
        return decoding_job(block, payload, settings.sample)._replace(function=_decode_or_lose)

    jobs = (job(step) for step in plan if isinstance(step, Block))
    results = run_in_order(jobs, settings.resources, progress)
    for step in plan:
        yield step if isinstance(step, Loss) else next(results)


def _is_end(position: int, file: IO[bytes], file_size: int) -> bool:
    if not 0 < file_size - position < TAR_RECORD:
        return position == file_size
    file.seek(position)
    return is_padding(file.read(TAR_RECORD), file_size)


def _decode_or_lose(
    block: Block, payload: bytes, sample: Sample | None, tick: Tick | None
) -> bytes | Loss:
    try:
        return decode_block(block, payload, sample, tick)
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


def _outermost(found: list[Block], ends: set[int]) -> Iterator[Block]:
    """The blocks of the file itself, without those of any file stored inside it.

    `ends` are the places after which the file holds nothing but padding.
    """
    by_stream_start, by_previous_check = defaultdict(list), defaultdict(list)
    for block in found:
        by_stream_start[block.stream_start].append(block)
        by_previous_check[block.header.previous_check].append(block)
    reach = _reach(found, ends)

    def successor(previous: Block | None) -> Block | None:
        end = floor = stream_start = previous.end if previous else 0
        if (block := _first_from(found, end)) and block.position == end:
            return block
        if previous and not previous.header.last:
            stream_start = previous.stream_start
            # Bytes have been cut out of `previous` if the block that follows it starts early.
            block = _first_from(by_previous_check[previous.header.check], previous.payload_position)
            if block and block.position < end:
                return block
        if previous and previous.header.model.name != "stored":
            floor = previous.payload_position
        elif previous and end not in ends:
            # A file stored inside stops where the block does. What follows a cut runs on.
            inside = range(_index_from(found, previous.payload_position), _index_from(found, end))
            for block in map(found.__getitem__, inside):
                if reach[block.position] >= end:
                    return block
        return _first_from(by_stream_start[stream_start], end) or _first_from(found, floor)

    current = None
    while current := successor(current):
        yield current


def _reach(found: list[Block], ends: set[int]) -> dict[int, float]:
    """From each header, the last that hopping leads to; infinite if it leads to a proper end."""
    reach: dict[int, float] = {}
    for block in reversed(found):
        is_end = block.header.last and block.end in ends
        reach[block.position] = math.inf if is_end else reach.get(block.end, block.position)
    return reach


def _index_from(blocks: list[Block], position: int) -> int:
    return bisect.bisect_left(blocks, position, key=lambda block: block.position)


def _first_from(blocks: list[Block], position: int) -> Block | None:
    index = _index_from(blocks, position)
    return blocks[index] if index < len(blocks) else None
