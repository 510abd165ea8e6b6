"""The steps of putting a file in place that differ between systems."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable
lazy import fcntl

_NOT_SUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)  # by this file system


def set_attributes(file: int | str, source: os.stat_result | None) -> None:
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


def claim(draft: str, path: str) -> bool:
    """Give `draft` the name `path` too, or instead. False if that was taken while we worked."""
    with contextlib.suppress(OSError):
        (os.rename if os.name == "nt" else os.link)(draft, path)  # neither replaces a file
        return True
    if os.path.lexists(path):
        return False
    os.replace(draft, path)  # the file system has no links
    return True


def replace(draft: str, path: str) -> None:
    _even_if_read_only(path, lambda: os.replace(draft, path))


def unlink(path: str) -> None:
    _even_if_read_only(path, lambda: os.unlink(path))


def _even_if_read_only(path: str, remove: Callable[[], None]) -> None:
    """Windows, unlike POSIX, lets a file's own mode forbid removing it."""
    if os.name != "nt" or not os.path.isfile(path) or os.access(path, os.W_OK):
        return remove()
    os.chmod(path, stat.S_IWRITE)
    try:
        remove()
    except OSError:
        os.chmod(path, stat.S_IREAD)
        raise


def sync(descriptor: int) -> None:
    os.fsync(descriptor)
    # On macOS that stops short of the drive's own cache.
    if os.name == "posix" and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)):
        _if_supported(lambda: fcntl.fcntl(descriptor, full_sync))


def sync_folder(folder: str) -> None:
    if os.name != "posix":  # elsewhere a folder cannot be opened
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _if_supported(lambda: sync(descriptor))
    finally:
        os.close(descriptor)


def _if_supported(call: Callable[[], object]) -> None:
    try:
        call()
    except OSError as error:
        if error.errno not in _NOT_SUPPORTED:
            raise
