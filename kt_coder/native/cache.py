"""The user's folder of compiled kernels, and a private one for when that will not do.

An entry is a digest, the paths of the sources that it was compiled from, and object code. The
digest covers those sources as they are now, so a damaged entry and a stale one both miss.
Entries are executed, so only ones that no other user could have written are read.
"""

import contextlib
import functools
import hashlib
import os
import stat
import sys
from collections.abc import Callable
from typing import NamedTuple
lazy import tempfile

lazy import platformdirs

type Key = tuple[str, ...]

_DIGEST_SIZE = 32
_END_OF_PATHS = b"\0\0"
_HAS_OWNERS = hasattr(os, "geteuid")  # Windows guards the user's profile with ACLs, not modes


class Entry(NamedTuple):
    folder: str
    code: bytes


def read(key: Key) -> Entry | None:
    for locate in _usual_folder, _private_folder:
        with contextlib.suppress(OSError):
            _check_trust(os.stat(folder := locate()))
            with open(_path(folder, key), "rb") as file:
                _check_trust(os.fstat(file.fileno()))
                digest, body = file.read(_DIGEST_SIZE), file.read()
            if digest == _digest(key, body, _remembered_hash):
                return Entry(folder, body.partition(_END_OF_PATHS)[2])
    return None


def write(key: Key, sources: list[str], code: bytes) -> None:
    """Store an entry, and say why if the usual folder cannot take it."""
    body = b"\0".join(map(os.fsencode, sources)) + _END_OF_PATHS + code
    folder = None
    try:
        return _store(folder := _usual_folder(), key, body)
    except OSError as error:
        cause = f"cannot keep kernels{f' in {folder!r}' if folder else ''}: {error.strerror}"
    try:
        _store(folder := _private_folder(create=True), key, body)
        _say_once(f"{cause}; using {folder!r}")
    except OSError as error:
        _say_once(
            f"{cause}; nor in the temporary folder: {error.strerror}; "
            "each run compiles afresh until KT_CODER_CACHE names a folder of your own"
        )


def _usual_folder() -> str:
    try:
        return os.environ.get("KT_CODER_CACHE") or platformdirs.user_cache_dir("kt-coder", False)
    except RuntimeError:
        raise FileNotFoundError(None, "this user has no home folder") from None


def _private_folder(create: bool = False) -> str:
    folder = os.path.join(tempfile.gettempdir(), f"kt-coder-{os.geteuid() if _HAS_OWNERS else 0}")
    if create:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    _check_trust(os.lstat(folder))  # another user's link could be turned at any time
    return folder


def _store(folder: str, key: Key, body: bytes) -> None:
    # Anyone may read, so that the users of an image get what root compiled for it.
    os.makedirs(folder, mode=0o755, exist_ok=True)
    _check_trust(os.stat(folder))
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        draft = os.path.join(staging, "entry")
        with open(draft, "wb") as file:
            file.write(_digest(key, body, _source_hash) + body)
        os.chmod(draft, 0o644)
        os.replace(draft, _path(folder, key))


def _path(folder: str, key: Key) -> str:
    # Each installation has its own entries, so two versions do not evict each other's.
    variant = hashlib.sha256(ascii((key, __file__)).encode()).hexdigest()[:16]
    return os.path.join(folder, f"{key[0]}-{variant}")


def _digest(key: Key, body: bytes, hash_of: Callable[[bytes], bytes]) -> bytes:
    paths = body.partition(_END_OF_PATHS)[0].split(b"\0")
    return hashlib.sha256(b"".join([ascii(key).encode(), body, *map(hash_of, paths)])).digest()


def _source_hash(path: bytes) -> bytes:
    with open(path, "rb", buffering=0) as source:
        return hashlib.sha256(source.read()).digest()


_remembered_hash = functools.cache(_source_hash)  # kernels share most of their sources


def _check_trust(status: os.stat_result) -> None:
    if not _HAS_OWNERS:
        return
    if status.st_uid not in (0, os.geteuid()):
        raise PermissionError(None, "another user owns it")
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(None, "its group or others can write to it (chmod go-w)")


@functools.cache
def _say_once(message: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(f"kt-coder: {message}\n")
