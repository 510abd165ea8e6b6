"""Where output goes. A file appears under its name only when it is complete."""

import contextlib
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import IO

from kt_coder.errors import KTError

from ..terminal.pipes import WaitingFile
lazy from . import file_system
lazy from .sparse import SparseWriter, can_take_holes


@contextlib.contextmanager
def open_destination(
    path: str | None,
    source: os.stat_result | None = None,
    *,
    force: bool,
    inherit: bool = False,
    durable: bool = False,
    sparse: bool = False,
) -> Iterator[IO[bytes]]:
    """Open `path`, or stdout if it is None.

    With `inherit` a new file takes the mode, owner and times of `source`. With `durable` it is
    on disk when the block ends, so that the source can go. With `sparse` its zeros become holes.
    """
    check_destination(path, [source] if source else [], force)
    if path is not None and (os.path.isfile(path) or not os.path.exists(path)):
        with _new_file(path, source if inherit else None, force, durable, sparse) as file:
            yield file
        return
    if durable:
        raise KTError("--rm needs the output to be a regular file")
    raw = WaitingFile(path or _stdout(), "w")
    with (SparseWriter if sparse and can_take_holes(raw) else io.BufferedWriter)(raw) as file:
        try:
            yield file
        except BaseException as error:
            if not isinstance(error, Exception):  # a signal must not wait for a stalled reader
                file.raw.close()
            raise


def check_destination(
    path: str | None, sources: Iterable[os.stat_result], force: bool, role: str = "input"
) -> None:
    """Refuse to write over a source, or without `force` over anything."""
    existing = _status(path)
    if existing and not _holds_data(existing):
        return
    if existing and any(os.path.samestat(existing, source) for source in sources):
        raise KTError(f"{path or 'stdout'} is the {role}, so it cannot take the output")
    if path and not force and os.path.lexists(path):
        raise _exists(path)


def through_link(output: str) -> str | None:
    """A link that the user names, such as /dev/stdout, is followed and not replaced."""
    if not os.path.islink(output) or not os.path.isfile(output):
        return output
    if sys.stdout and os.path.samestat(os.stat(output), os.fstat(sys.stdout.fileno())):
        return None
    return os.path.realpath(output)


def _stdout() -> int:
    if sys.stdout is None:
        raise KTError("stdout is closed")
    return sys.stdout.fileno()


def _status(path: str | None) -> os.stat_result | None:
    try:
        return os.stat(_stdout() if path is None else path)
    except FileNotFoundError:
        return None


def _holds_data(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode)


def _exists(path: str) -> KTError:
    return KTError(f"{path} already exists; -f overwrites it")


@contextlib.contextmanager
def _new_file(
    path: str, source: os.stat_result | None, force: bool, durable: bool, sparse: bool
) -> Iterator[IO[bytes]]:
    folder = os.path.dirname(path) or os.curdir
    draft = os.path.join(folder, f".ktc-{os.urandom(6).hex()}.partial")
    by_descriptor = os.utime in os.supports_fd  # safe from a swap of names, but not on Windows
    try:
        raw = io.FileIO(draft, "x", opener=lambda name, flags: os.open(name, flags, 0o600))
        with (SparseWriter if sparse else io.BufferedWriter)(raw) as file:
            yield file
            file.flush()
            if by_descriptor:
                file_system.set_attributes(file.fileno(), source)
            # Replacing a file destroys data too, so the new one must survive a power cut.
            if durable or os.path.lexists(path):
                file_system.sync(file.fileno())
        if not by_descriptor:
            file_system.set_attributes(draft, source)
        if force:
            file_system.replace(draft, path)
        elif not file_system.claim(draft, path):
            raise _exists(path)
        if durable:
            file_system.sync_folder(folder)
    except OSError as error:
        if error.filename == draft:
            error.filename = path
        raise
    finally:
        with contextlib.suppress(OSError):
            file_system.unlink(draft)
