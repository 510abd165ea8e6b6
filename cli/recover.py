"""`ktc decompress --recover`."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

from kt_coder.container.jobs import Progress
from kt_coder.container.reader import BlockReader
from kt_coder.container.recovery import Loss, recover
from kt_coder.errors import CorruptError, KTError, UnsupportedError

from .reporting import complain
from .request import Request
from .scheduler import Workers
from .sources import for_each, is_compressed, label
from .transfer import transfer

_MAX_FILL = 4 << 30  # a forged offset must not fill the disk
_ZEROS = bytes(1 << 16)


def recover_files(request: Request, pool: Workers) -> None:
    recurse_to = is_compressed if request.recursive else None
    for_each(request.files, lambda name: _recover_file(name, request, pool), recurse_to)


def _recover_file(name: str, request: Request, pool: Workers) -> None:
    """Write what is intact, then list what is not and fail."""
    if request.remove:
        raise KTError("--recover keeps its source, so it cannot go with --rm")
    faults: list[str] = []

    def convert(source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        written, any_intact = 0, False
        with _seekable(source) as file:
            faults.extend(_first_broken_link(file))
            for piece in recover(file, *pool, request.memlimit, progress):
                if isinstance(piece, Loss):
                    faults.append(_describe(piece, written))
                    written += _fill(sink, piece)
                else:
                    any_intact = True
                    written += sink.write(piece)
            if not any_intact:
                raise KTError(f"no block is intact; {faults[0]}")
            return file.seek(0, 2), written

    transfer(name, request, convert, compressing=False)
    for fault in faults:
        complain(f"{label(name)}: {fault}")
    if faults:
        raise KTError("every intact block was written")


@contextlib.contextmanager
def _seekable(source: IO[bytes]) -> Iterator[IO[bytes]]:
    if source.seekable() and source.tell() == 0:
        yield source
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)
        copy.seek(0)
        yield copy


def _first_broken_link(file: IO[bytes]) -> list[str]:
    """Blocks can be repeated or out of order with nothing lost, and that is damage too."""
    reader = BlockReader(file)
    try:
        for block in reader:
            reader.skip(block)
    except (CorruptError, UnsupportedError) as error:
        return [str(error)]
    return []


def _describe(loss: Loss, offset: int) -> str:
    if loss.size is None:
        return f"lost an unknown length at byte {offset} of the output"
    remedy = "filled with zeros" if loss.size <= _MAX_FILL else "too many to fill"
    return f"lost bytes {offset} to {offset + loss.size - 1} of the output, {remedy}"


def _fill(sink: IO[bytes], loss: Loss) -> int:
    """Zeros keep everything after the gap at its right offset."""
    size = loss.size if loss.size and loss.size <= _MAX_FILL else 0
    sink.writelines(_ZEROS[: size - done] for done in range(0, size, len(_ZEROS)))
    return size
