"""Cut input into blocks, code them, and chain them into a stream."""

import io
from collections.abc import Buffer, Callable, Sequence
from typing import Any

from kt_coder.container.blocks import encoding_job
from kt_coder.container.header import Block, Header
from kt_coder.container.settings import MIN_BLOCK_SIZE, WriteSettings
from kt_coder.jobs.job import Job, Progress
from kt_coder.jobs.queue import JobQueue
from kt_coder.native.arrays import ENDLESS, Array, within
from kt_coder.native.buffers import as_bytes, frozen
from kt_coder.planning.headers import arrays_in


class StreamWriter:
    """Passes one stream to `emit`, in pieces. The bytes do not depend on how the input arrives.

    Any error closes it with the stream unfinished, so a lost block cannot go unnoticed.

    Each block's model is told of its share of `arrays`, or else of those that a header in the
    first block describes.
    """

    def __init__(
        self,
        emit: Callable[[bytes], Any],
        settings: WriteSettings,
        progress: Progress | None = None,
        arrays: Sequence[Array] = (),
    ) -> None:
        self._emit = emit
        self._settings = settings
        self._queue = JobQueue(settings.resources, progress)
        self._arrays = arrays
        self._queued_size = 0
        self._filling = io.BytesIO()
        self._previous: Block | None = None
        self.closed = False

    @property
    def totals(self) -> tuple[int, int]:
        """The original and the coded bytes of the blocks emitted so far."""
        last = self._previous
        return (last.header.offset + last.header.size, last.end) if last else (0, 0)

    def write(self, data: Buffer) -> int:
        """Take a copy of `data`, and return its length in bytes."""
        view = as_bytes(data)
        if self.closed or self._filling.tell() + len(view) > self._settings.block_size:
            self._feed(view, final=False)
        else:
            self._filling.write(view)
        return len(view)

    def finish(self, data: Buffer = b"") -> None:
        """End the stream with `data`."""
        self._feed(as_bytes(data), final=True)
        self.close()

    def close(self) -> None:
        """Stop all work. Without `finish`, readers will find the stream truncated."""
        self.closed = True
        self._filling = io.BytesIO()
        self._queue.cancel()

    def _feed(self, view: memoryview, final: bool) -> None:
        if self.closed:
            raise ValueError("the stream has been finished, or has failed")
        try:
            # A full block waits for one more byte, to learn whether it is the last.
            while len(view) > (room := self._settings.block_size - self._filling.tell()):
                self._put(view[:room], last=False)
                view = view[room:]
                while self._queue.must_take():
                    self._append(*self._queue.take())
            if final:
                self._put(view, last=True)
                while self._queue:
                    self._append(*self._queue.take())
            else:
                self._filling.write(view)
        except BaseException:
            self.close()
            raise

    def _put(self, tail: memoryview, last: bool) -> None:
        if self._filling.tell():
            self._filling.write(tail)
            tail, self._filling = memoryview(self._filling.getvalue()), io.BytesIO()
        self._queue.put(self._next_job(frozen(tail), last))

    def _next_job(self, block: memoryview, last: bool) -> Job:
        start = self._queued_size
        self._queued_size += len(block)
        if not start and not self._arrays and len(block) >= MIN_BLOCK_SIZE:
            self._arrays = arrays_in(block, 0, ENDLESS)
        arrays = self._arrays and within(self._arrays, start, self._queued_size, start)
        return encoding_job(self._settings.model, block, last, self._settings.sample, arrays)

    def _append(self, unlinked: Header, payload: bytes) -> None:
        header = unlinked.linked(self._previous)
        packed = header.pack()
        self._previous = Block(header, header.distance, header.distance + len(packed))
        self._emit(packed)
        self._emit(payload)
