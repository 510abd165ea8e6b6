"""`ktc decompress --recover`."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

from kt_coder.container.placement import Loss
from kt_coder.container.reader import BlockReader
from kt_coder.container.recovery import recover
from kt_coder.container.settings import ReadSettings
from kt_coder.errors import CorruptError, KTError, UnsupportedError
from kt_coder.jobs.job import Progress

from ..terminal.reporting import complain
from .request import Request
from .sources import for_each, label
from .transfer import transfer

_MAX_FILL = 4 << 30  # for a whole file, since forged offsets must not fill the disk
_ZEROS = bytes(1 << 16)


def recover_files(request: Request, settings: ReadSettings) -> None:
    recurse_to = request.suffix_of if request.recursive else None
    for_each(request.files, lambda name: _recover_file(name, request, settings), recurse_to)


def _recover_file(name: str, request: Request, settings: ReadSettings) -> None:
    """Write what is intact, then list what is not and fail."""
    if request.remove:
        raise KTError("--recover keeps its source, so it cannot go with --rm")
    faults: list[str] = []

    def convert(source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        written, any_intact, may_fill = 0, False, _MAX_FILL
        with _seekable(source) as file:
            faults.extend(_first_broken_link(file))
            for piece in recover(file, settings, progress):
                if isinstance(piece, Loss):
                    filled = piece.size if piece.size and piece.size <= may_fill else 0
                    faults.append(_describe(piece, written, filled))
                    _fill(sink, filled)
                    written, may_fill = written + filled, may_fill - filled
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


def _describe(loss: Loss, offset: int, filled: int) -> str:
    remedy = "filled with zeros" if filled else "too many to fill"
    if loss.size and loss.is_exact:
        span, count = f"bytes {offset} to {offset + filled - 1}", f"{loss.size} bytes at {offset}"
        return f"lost {span if filled else count} of the output, {remedy}"
    least = f": at least {loss.size} bytes, {remedy}" if loss.size else ""
    return f"lost an unknown length at byte {offset} of the output{least}"


def _fill(sink: IO[bytes], size: int) -> None:
    """Zeros keep everything after the gap at its right offset."""
    sink.writelines(_ZEROS[: size - done] for done in range(0, size, len(_ZEROS)))
