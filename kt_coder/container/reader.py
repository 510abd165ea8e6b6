"""Walk the blocks of a file, which holds one stream or several in a row, and decode them."""

import os
from collections.abc import Generator, Iterator
from typing import IO
lazy from concurrent.futures import Executor

from kt_coder.container.blocks import admit, decoding_job
from kt_coder.container.header import LEAD_SIZE, Block, header_length, truncated, unpack_after
from kt_coder.container.jobs import Job, Progress, run_in_order
from kt_coder.container.limits import DEFAULT_MEMLIMIT

_SKIP_SIZE = 1 << 20


class BlockReader:
    """Reads a header, then reads or skips its payload. Positions count from where it began.

    `lead` is up to `LEAD_SIZE` bytes that the caller has already taken from the file.
    """

    def __init__(self, file: IO[bytes], lead: bytes = b"") -> None:
        self._file = file
        self._lead = lead
        self.position = len(lead)
        self._previous: Block | None = None

    def __iter__(self) -> Iterator[Block]:
        return iter(self.next_block, None)

    def next_block(self) -> Block | None:
        """The next header, or None if the file ends where it may."""
        raw, self._lead = self._lead + self._read(LEAD_SIZE - len(self._lead)), b""
        if not raw and self._previous and self._previous.header.last:
            return None
        raw += self._read(header_length(raw) - len(raw))
        self._previous = unpack_after(self._previous, raw)
        return self._previous

    def job(self, block: Block, memlimit: int) -> Job:
        """Read the payload, and return the job that decodes it."""
        admit(block, memlimit)
        payload = self._read(block.header.payload_size)
        if self.position < block.end:
            raise truncated(self.position)
        return decoding_job(block, payload)

    def skip(self, block: Block) -> None:
        if self._file.seekable():
            start = self._file.tell() - self.position
            self._move_to(min(block.end, self._file.seek(0, os.SEEK_END) - start), start)
        while self.position < block.end:
            if not self._read(min(block.end - self.position, _SKIP_SIZE)):
                raise truncated(self.position)

    def resume_after(self, previous: Block | None) -> None:
        """Seek to the header that follows `previous`, or to the very first."""
        self._move_to(previous.end if previous else 0, self._file.tell() - self.position)
        self._previous = previous

    def _move_to(self, position: int, start: int) -> None:
        self._file.seek(start + position)
        self.position = position

    def _read(self, size: int) -> bytes:
        """`size` bytes, or fewer only at the end: pipes and sockets may hand over less."""
        pieces = []
        while size and (piece := self._file.read(size)):
            pieces.append(piece)
            size -= len(piece)
            self.position += len(piece)
        return b"".join(pieces)


def decode_blocks(
    reader: BlockReader,
    threads: int | None = None,
    executor: Executor | None = None,
    memlimit: int = DEFAULT_MEMLIMIT,
    progress: Progress | None = None,
) -> Generator[bytearray]:
    """The original bytes, a checked block at a time."""
    jobs = (reader.job(block, memlimit) for block in reader)
    return run_in_order(jobs, threads, executor, progress)
