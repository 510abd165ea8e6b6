"""The user's folder of compiled kernels, and a private one for when that will not do.

An entry is a digest, the paths of the sources that it was compiled from, and the code. The
digest covers those sources as they are now, so a damaged entry and a stale one both miss.
Entries are executed, so only ones that no other user could have written are read.
"""

import contextlib
import functools
import os
import stat
import sys
from collections.abc import Iterable
from importlib import util
from typing import NamedTuple
lazy import tempfile

lazy import platformdirs

type Key = tuple[str, ...]
type Sources = dict[str, str]  # each path, and its hash when it was compiled

_DIGEST_SIZE = 8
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
            paths, _, code = body.partition(_END_OF_PATHS)
            if digest == _digest(key, body, map(source_hash, os.fsdecode(paths).split("\0"))):
                return Entry(folder, code)
    return None


def write(key: Key, sources: Sources, code: bytes) -> None:
    """Store an entry, and say why if the usual folder cannot take it."""
    body = b"\0".join(map(os.fsencode, sources)) + _END_OF_PATHS + code
    entry = _digest(key, body, sources.values()) + body
    folder = None
    try:
        return _store(folder := _usual_folder(), key, entry)
    except OSError as error:
        cause = f"cannot keep kernels{f' in {folder!r}' if folder else ''}: {error.strerror}"
    try:
        _store(folder := _private_folder(create=True), key, entry)
        _say_once(f"{cause}; using {folder!r}")
    except OSError as error:
        _say_once(
            f"{cause}; nor in the temporary folder: {error.strerror}; "
            "each run compiles afresh until KT_CODER_CACHE names a folder of your own"
        )


@functools.cache  # kernels share most of their sources
def source_hash(path: str) -> str:
    with open(path, "rb", buffering=0) as source:
        return _hash(source.read()).hex()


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


def _store(folder: str, key: Key, entry: bytes) -> None:
    # Anyone may read, so that the users of an image get what root compiled for it.
    os.makedirs(folder, mode=0o755, exist_ok=True)
    _check_trust(os.stat(folder))
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        draft = os.path.join(staging, "entry")
        with open(draft, "wb") as file:
            file.write(entry)
        os.chmod(draft, 0o644)
        os.replace(draft, _path(folder, key))


def _path(folder: str, key: Key) -> str:
    # Each installation has its own entries, so two versions do not evict each other's.
    return os.path.join(folder, f"{key[0]}-{_hash(ascii((key, __file__)).encode()).hex()}")


def _digest(key: Key, body: bytes, hashes: Iterable[str]) -> bytes:
    return _hash(ascii((key, "".join(hashes))).encode() + body)


def _hash(data: bytes) -> bytes:
    """That of .pyc files, which spares loading OpenSSL. Trust rests on owners, and not on this."""
    return util.source_hash(data)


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
