"""The user's folder of compiled kernels.

An entry is a digest, the paths of the sources that it was compiled from, and object code. The
digest covers those sources as they are now, so a damaged entry and a stale one both miss.
Entries are executed, so only ones that no other user could have written are read.
"""

import contextlib
import hashlib
import os
import stat
lazy import tempfile

import platformdirs

type Key = tuple[str, ...]

_DIGEST_SIZE = 32
_END_OF_PATHS = b"\0\0"


def folder() -> str:
    return os.environ.get("KT_CODER_CACHE") or platformdirs.user_cache_dir("kt-coder", False)


def read(key: Key) -> bytes | None:
    try:
        if not _is_private(os.stat(folder())):
            return None
        with open(_path(key), "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            digest, body = file.read(_DIGEST_SIZE), file.read()
        return body.partition(_END_OF_PATHS)[2] if digest == _digest(key, body) else None
    except OSError:
        return None


def write(key: Key, sources: list[str], code: bytes) -> None:
    """Store an entry if the folder allows it; without one the next run compiles again."""
    body = b"\0".join(map(os.fsencode, sources)) + _END_OF_PATHS + code
    with contextlib.suppress(OSError):
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        if not _is_private(os.stat(folder())):
            return
        with tempfile.TemporaryDirectory(dir=folder()) as staging:
            draft = os.path.join(staging, "entry")
            with open(draft, "wb") as file:
                file.write(_digest(key, body) + body)
            os.chmod(draft, 0o600)
            os.replace(draft, _path(key))


def _path(key: Key) -> str:
    # Each installation has its own entries, so two versions do not evict each other's.
    variant = hashlib.sha256(ascii((key, __file__)).encode()).hexdigest()[:16]
    return os.path.join(folder(), f"{key[0]}-{variant}")


def _digest(key: Key, body: bytes) -> bytes:
    digest = hashlib.sha256(ascii(key).encode() + body)
    for path in body.partition(_END_OF_PATHS)[0].split(b"\0"):
        with open(path, "rb") as source:
            digest.update(source.read())
    return digest.digest()


def _is_private(status: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):  # Windows guards the user's profile with ACLs, not modes
        return True
    writable_by_others = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (0, os.geteuid()) and not writable_by_others
