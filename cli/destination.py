"""Where output goes. A file appears under its name only when it is complete."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator
from typing import IO

from kt_coder.errors import KTError


@contextlib.contextmanager
def open_destination(
    path: str | None, source: os.stat_result, *, force: bool, inherit: bool, durable: bool
) -> Iterator[IO[bytes]]:
    """Open `path`, or stdout if it is None.

    With `inherit` a new file takes the mode, owner and times of `source`. With `durable` it is
    on disk when the block ends, so that the source can go.
    """
    existing = _status(path)
    if existing and os.path.samestat(existing, source) and _holds_data(source):
        raise KTError("the output is the input")
    if path is not None and (existing is None or stat.S_ISREG(existing.st_mode)):
        if not force and os.path.lexists(path):
            raise _exists(path)
        with _new_file(path, source if inherit else None, force, durable) as file:
            yield file
        return
    if durable:
        raise KTError("--rm needs the output to be a regular file")
    if path and existing and _holds_data(existing) and not force:
        raise _exists(path)
    with open(path or sys.stdout.fileno(), "wb", closefd=path is not None) as file:
        try:
            yield file
        except BaseException as error:
            if not isinstance(error, Exception):  # a signal must not wait for a stalled reader
                file.raw.close()
            raise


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
    except (AttributeError, OSError):  # Windows has no chown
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
