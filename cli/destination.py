"""Where output goes. A file appears under its name only when it is complete."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import IO

from kt_coder.errors import KTError


@contextlib.contextmanager
def open_destination(
    path: str | None,
    source: os.stat_result | None = None,
    *,
    force: bool,
    inherit: bool = False,
    durable: bool = False,
) -> Iterator[IO[bytes]]:
    """Open `path`, or stdout if it is None.

    With `inherit` a new file takes the mode, owner and times of `source`. With `durable` it is
    on disk when the block ends, so that the source can go.
    """
    check_destination(path, [source] if source else [], force)
    if path is not None and (os.path.isfile(path) or not os.path.exists(path)):
        with _new_file(path, source if inherit else None, force, durable) as file:
            yield file
        return
    if durable:
        raise KTError("--rm needs the output to be a regular file")
    with open(path or sys.stdout.fileno(), "wb", closefd=path is not None) as file:
        try:
            yield file
        except BaseException as error:
            if not isinstance(error, Exception):  # a signal must not wait for a stalled reader
                file.raw.close()
            raise


def check_destination(path: str | None, sources: Iterable[os.stat_result], force: bool) -> None:
    """Refuse to write over a source, or without `force` over anything."""
    existing = _status(path)
    if existing and not _holds_data(existing):
        return
    if existing and any(os.path.samestat(existing, source) for source in sources):
        raise KTError(f"{path or 'stdout'} is the input, so it cannot take the output")
    if path and not force and os.path.lexists(path):
        raise _exists(path)


def through_link(output: str) -> str | None:
    """A link that the user names, such as /dev/stdout, is followed and not replaced."""
    if not os.path.islink(output) or not os.path.isfile(output):
        return output
    if sys.stdout and os.path.samestat(os.stat(output), os.fstat(sys.stdout.fileno())):
        return None
    return os.path.realpath(output)


def _status(path: str | None) -> os.stat_result | None:
    try:
        return os.stat(sys.stdout.fileno() if path is None else path)
    except FileNotFoundError:
        return None


def _holds_data(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode)


def _exists(path: str) -> KTError:
    return KTError(f"{path} already exists; -f overwrites it")


@contextlib.contextmanager
def _new_file(
    path: str, source: os.stat_result | None, force: bool, durable: bool
) -> Iterator[IO[bytes]]:
    folder = os.path.dirname(path) or os.curdir
    draft = os.path.join(folder, f".ktc-{os.urandom(6).hex()}.partial")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            _set_attributes(file.fileno() if os.chmod in os.supports_fd else draft, source)
            # Replacing a file destroys data too, so the new one must survive a power cut.
            if durable or os.path.lexists(path):
                os.fsync(file.fileno())
        _publish(draft, path, force)
        if durable:
            _sync_folder(folder)
    except OSError as error:
        if error.filename == draft:
            error.filename = path
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _set_attributes(file: int | str, source: os.stat_result | None) -> None:
    """As far as the file system allows: some have no owners or modes."""
    if source is None:
        umask = os.umask(0o077)
        os.umask(umask)
        mode = 0o666 & ~umask
    else:
        mode = source.st_mode & 0o777
        with contextlib.suppress(OSError):
            os.utime(file, ns=(source.st_atime_ns, source.st_mtime_ns))
        if not _change_owner(file, -1, source.st_gid):
            shared = mode & (mode >> 3) & 0o7  # another group gains nothing that the source denied
            mode = mode & 0o700 | shared << 3 | shared
        _change_owner(file, source.st_uid, -1)
    with contextlib.suppress(OSError):
        os.chmod(file, mode)


def _change_owner(file: int | str, user: int, group: int) -> bool:
    try:
        os.chown(file, user, group)
    except AttributeError, OSError:  # Windows has no chown
        return False
    return True


def _publish(draft: str, path: str, force: bool) -> None:
    if not force:
        # Unlike a rename, a link fails if the name was taken while we worked.
        with contextlib.suppress(OSError):
            os.link(draft, path)
            return
        if os.path.lexists(path):
            raise _exists(path)
    os.replace(draft, path)


def _sync_folder(folder: str) -> None:
    if os.name != "posix":  # elsewhere a folder cannot be opened
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # the file system has no such call
            raise
    finally:
        os.close(descriptor)
