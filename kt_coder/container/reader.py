"""Walk the blocks of a file, which holds one stream or several in a row, and decode them."""

import os
from collections.abc import Generator, Iterator
from typing import IO

from kt_coder.container.blocks import admit, decoding_job
from kt_coder.container.header import LEAD_SIZE, Block, header_length, truncated, unpack_after
from kt_coder.container.settings import ReadSettings
from kt_coder.container.whole_io import read_fully
from kt_coder.jobs.job import Job, Progress
from kt_coder.jobs.limits import require_room
from kt_coder.jobs.queue import run_in_order

TAR_RECORD = 10_240

_TAR_BLOCK = 512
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
        if self._previous and self._previous.header.last and not any(raw):
            raw += self._read(TAR_RECORD) if raw else b""
            if not raw or is_padding(raw, self.position):
                return None
            raw = raw[:LEAD_SIZE]
        raw += self._read(header_length(raw) - len(raw))
        self._previous = unpack_after(self._previous, raw)
        return self._previous

    def job(self, block: Block, settings: ReadSettings) -> Job:
        """Read the payload, and return the job that decodes it."""
        return decoding_job(
            block, self.payload(block, settings.resources.memlimit), settings.sample
        )

    def payload(self, block: Block, memlimit: int) -> bytes:
        admit(block, memlimit)
        payload = self._read(block.header.payload_size)
        if self.position < block.end:
            raise truncated(self.position)
        return payload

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
        data = read_fully(self._file, size)
        self.position += len(data)
        return data


def is_padding(tail: bytes, file_size: int) -> bool:
    """Whether `tail`, after a file's last stream, is the zeros with which tar fills a record."""
    return len(tail) < TAR_RECORD and file_size % _TAR_BLOCK == 0 and not any(tail)


def decode_blocks(
    reader: BlockReader, settings: ReadSettings, progress: Progress | None = None
) -> Generator[bytes]:
    """The original bytes, a checked block at a time."""

    def jobs() -> Iterator[Job]:
        output = 0
        for block in reader:
            output += block.header.size
            require_room(output, settings.max_output, block.position)
            yield reader.job(block, settings)

    return run_in_order(jobs(), settings.resources, progress)
