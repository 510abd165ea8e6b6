"""The original bytes of a .ktc file, as a raw stream that can seek.

Seeking hops from header to header and decodes nothing. A reader that has not sought, or has
since read more than a block, is sequential, and blocks are decoded ahead of it on all threads.
Otherwise only the blocks that a read touches are decoded.
"""

import bisect
import io
import math
import os
from collections.abc import Generator, Iterator
from typing import IO, Any

from kt_coder.container.header import Block
from kt_coder.container.reader import BlockReader
from kt_coder.container.settings import ReadSettings
from kt_coder.jobs.job import Job
from kt_coder.jobs.limits import require_room
from kt_coder.jobs.queue import run_in_order
from kt_coder.native import forking
from kt_coder.native.memory import Buffer

BUFFER_SIZE = 1 << 16  # for the `io.BufferedReader` in front


class RawReader(io.RawIOBase):
    mode = "rb"

    def __init__(self, file: IO[bytes], owns_file: bool, settings: ReadSettings) -> None:
        self._file, self._owns_file = file, owns_file
        self._settings = settings
        self._process = forking.process  # an executor does not survive a fork
        self._reader = BlockReader(file)
        self._blocks: list[Block] = []  # every header seen so far
        self._starts = [0]  # where each of those starts in the original, and where the last ends
        self._next_index: int | None = 0  # of the header that `_reader` is at, if known
        self._results: Generator[bytes] | None = None
        self._data, self._data_start = b"", 0  # the block in hand
        self._position = 0
        self._sought: float = -math.inf
        self._failure: BaseException | None = None  # of a pipe, which cannot be read again

    @property
    def name(self) -> Any:
        return self._open_file().name

    def readable(self) -> bool:
        self._open_file()
        return True

    def seekable(self) -> bool:
        file = self._open_file()
        return hasattr(file, "seekable") and file.seekable()

    def tell(self) -> int:
        self._open_file()
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        # A request no larger than the buffer in front says nothing of what the user wants.
        piece = self._take(len(buffer), len(buffer) if len(buffer) > BUFFER_SIZE else 1)
        buffer[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        output = io.BytesIO()
        while output.write(self._take(math.inf, math.inf)):
            pass
        return output.getvalue()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            self._index_past(math.inf)
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._starts[-1]}
        if whence not in origin:
            raise ValueError(f"whence is 0, 1 or 2, not {whence}")
        position = max(origin[whence] + offset, 0)
        if position != self._position:
            if position > self._starts[-1]:
                self._index_past(position)
            self._position = self._sought = min(position, self._starts[-1])
        return self._position

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._lose_place()
            self._data = b""
            if self._owns_file:
                self._file.close()

    def _open_file(self) -> IO[bytes]:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._file

    def _take(self, limit: float, wanted: float) -> memoryview:
        """Up to `limit` bytes from one block, for a caller who is after `wanted` in all."""
        if self._failure:
            raise self._failure
        try:
            while not 0 <= (start := self._position - self._data_start) < len(self._data):
                if not self._decode_next(wanted):
                    return memoryview(b"")
        except BaseException as error:
            self._failure = None if self.seekable() else error
            self._lose_place()  # so that another read meets the same error, and not a false end
            raise
        piece = memoryview(self._data)[start : int(min(start + limit, len(self._data)))]
        self._position += len(piece)
        return piece

    def _decode_next(self, wanted: float) -> bool:
        """Replace the block in hand with one nearer to the position. False at the end."""
        sequential = self._position - self._sought > len(self._data)
        self._data_start, self._data = self._data_start + len(self._data), b""
        index = self._next_index
        if index is None or not self._data_start <= self._position <= self._starts[index]:
            self._lose_place()
            index = bisect.bisect_right(self._starts, self._position) - 1
            self._go_to(index)
            self._data_start = self._starts[index]
        data = next(self._results, None) if self._results else None
        if data is None:
            jobs = self._jobs(math.inf if sequential else self._position + wanted)
            resources = self._settings.resources
            if self._process != forking.process:
                resources = resources.without_executor()
            self._results = run_in_order(jobs, resources)
            data = next(self._results, None)
        self._data = data or b""
        return data is not None

    def _jobs(self, stop: float) -> Iterator[Job]:
        while self._starts[self._next_index or 0] < stop and (block := self._next_block()):
            yield self._reader.job(block, self._settings)

    def _next_block(self) -> Block | None:
        assert self._next_index is not None
        if block := self._reader.next_block():
            if self._next_index == len(self._blocks):
                output = self._starts[-1] + block.header.size
                require_room(output, self._settings.max_output, block.position)
                self._blocks.append(block)
                self._starts.append(output)
            self._next_index += 1
        return block

    def _index_past(self, position: float) -> None:
        self._lose_place()
        try:
            self._go_to(max(len(self._blocks) - 1, 0))
            while (block := self._next_block()) and self._starts[-1] <= position:
                self._reader.skip(block)
        finally:
            self._lose_place()

    def _go_to(self, index: int) -> None:
        self._reader.resume_after(self._blocks[index - 1] if index else None)
        self._next_index = index

    def _lose_place(self) -> None:
        if self._results:
            self._results.close()
        self._results = self._next_index = None
