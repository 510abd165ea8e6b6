"""A file that `open` itself opens, safe from a forked child that shares its descriptor."""

import io
import os
from typing import Any

_CAN_FORK = hasattr(os, "fork")


def open_own(path: str | bytes | os.PathLike[Any], access: str) -> io.FileIO:
    """Unbuffered, so that no bytes wait for both processes to write them."""
    kind = _OwnPosition if access == "r" and os.path.isfile(path) and _CAN_FORK else io.FileIO
    return kind(os.fspath(path), access)


class _OwnPosition(io.FileIO):
    """Reads at a position of its own, since the descriptor's moves in both processes at once."""

    _position = 0

    def read(self, size: int | None = -1, /) -> bytes:
        assert size is not None
        data = os.pread(self.fileno(), size, self._position)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, os.fstat(self.fileno()).st_size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position
