"""`Compressor` and `Decompressor`, shaped like those of the lzma module."""

import io
import operator
import sys
from collections.abc import Buffer
lazy from concurrent.futures import Executor

from kt_coder.container.blocks import admit, decoding_job
from kt_coder.container.header import MAX_HEADER_SIZE, Block, unpack_after
from kt_coder.container.one_at_a_time import OneAtATime
from kt_coder.container.settings import ReadSettings, WriteSettings
from kt_coder.container.writer import StreamWriter
from kt_coder.errors import TruncatedError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, require_room
from kt_coder.jobs.queue import JobQueue
from kt_coder.jobs.resources import Resources
from kt_coder.models.base import Model
from kt_coder.native.buffers import as_bytes
lazy from kt_coder.container.dictionary import Dictionary


class Compressor(OneAtATime):
    """Compresses data that arrives in pieces. It writes what `compress` does for those bytes."""

    def __init__(
        self,
        level: int | None = None,
        model: str | Model | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        *,
        dictionary: Dictionary | Buffer | None = None,
        block_size: int | None = None,
        memlimit: int | None = DEFAULT_MEMLIMIT,
    ) -> None:
        super().__init__()
        resources = Resources(threads, executor, memlimit)
        settings = WriteSettings(resources, level, model, dictionary, block_size)
        self._pieces: list[bytes] = []
        self._writer = StreamWriter(self._pieces.append, settings)

    def compress(self, data: Buffer) -> bytes:
        """Take more data, and return the blocks that are finished: often none."""
        with self._lock:
            self._writer.write(data)
            return self._collect()

    def flush(self) -> bytes:
        """End the stream and return the rest of it. The compressor cannot be used again."""
        with self._lock:
            self._writer.finish()
            return self._collect()

    def _collect(self) -> bytes:
        output = b"".join(self._pieces)
        self._pieces.clear()
        return output


class Decompressor(OneAtATime):
    """Restores one stream that arrives in pieces. Only checked blocks are returned.

    `eof` says that the stream has ended and all of it has been returned; if the input runs out
    first, it was truncated. `unused_data` is then whatever came after the stream. `needs_input`
    is False while `decompress(b"")` has more to return. The limits are those of `decompress`.
    """

    def __init__(
        self,
        threads: int | None = None,
        executor: Executor | None = None,
        *,
        dictionary: Dictionary | Buffer | None = None,
        memlimit: int | None = DEFAULT_MEMLIMIT,
        max_output: int | None = None,
    ) -> None:
        super().__init__()
        self.eof = False
        self.needs_input = True
        self.unused_data = b""
        resources = Resources(threads, executor, memlimit)
        self._settings = ReadSettings(resources, dictionary, max_output)
        self._queue = JobQueue(resources)
        self._input = bytearray()  # from the header after `_previous` on
        self._previous: Block | None = None
        self._ready = memoryview(b"")
        self._failure: BaseException | None = None

    def decompress(self, data: Buffer, max_length: int = -1) -> bytes:
        """Take more input, and return at most `max_length` bytes; if that is negative, all."""
        room = operator.index(max_length)
        with self._lock:
            return self._decompress(as_bytes(data), room if room >= 0 else sys.maxsize)

    def _decompress(self, data: memoryview, room: int) -> bytes:
        if self._failure:
            raise self._failure
        if self.eof:
            raise EOFError("already at the end of the stream")
        self._input += data
        try:
            output = self._decode(room)
        except BaseException as error:
            self._failure = error
            self._queue.cancel()
            raise
        drained = not self._ready and not self._queue
        self.eof = drained and self._has_last_block()
        self.needs_input = drained and not self.eof
        if self.eof:
            self.unused_data = bytes(self._input)
            self._queue.cancel()
        return output

    def _decode(self, room: int) -> bytes:
        output = io.BytesIO()
        while True:
            while not self._queue.must_take() and self._queue_block():
                pass
            if not room or not (self._ready or self._queue):
                return output.getvalue()
            self._ready = self._ready or memoryview(self._queue.take())
            count = output.write(self._ready[:room])
            self._ready = self._ready[count:] or memoryview(b"")  # lets go of a spent block
            room -= count

    def _queue_block(self) -> bool:
        """Queue the next block, if all of it has arrived."""
        if self._has_last_block():
            return False
        try:
            block = unpack_after(self._previous, bytes(self._input[:MAX_HEADER_SIZE]))
        except TruncatedError:
            return False
        output = block.header.offset + block.header.size
        require_room(output, self._settings.max_output, block.position)
        admit(block, self._settings.resources.memlimit)
        start, stop = block.payload_position - block.position, block.end - block.position
        if len(self._input) < stop:
            return False
        self._queue.put(decoding_job(block, self._input[start:stop], self._settings.sample))
        del self._input[:stop]
        self._previous = block
        return True

    def _has_last_block(self) -> bool:
        return self._previous is not None and self._previous.header.last
