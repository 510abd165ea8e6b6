"""Restore long runs of zeros as holes, which take no room on disk."""

import io
import itertools
import os
import stat
from collections.abc import Buffer
lazy import fcntl

_HOLE = memoryview(bytes(8 << 10))  # the shortest; holes start at its multiples


def can_take_holes(file: io.FileIO) -> bool:
    """Whether a file that the shell opened is written at its end, and lets us seek past that."""
    status = os.fstat(file.fileno())
    if os.name != "posix" or not stat.S_ISREG(status.st_mode):
        return False
    return file.tell() == status.st_size and not fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND


class SparseWriter(io.BufferedWriter):
    """For writing at the end of a regular file."""

    _ends_in_a_hole = False

    def write(self, buffer: Buffer, /) -> int:
        data = bytes(buffer)
        aligned = range(-self.tell() % len(_HOLE), len(data), len(_HOLE))
        pieces = itertools.pairwise(sorted({0, *aligned, len(data)}))
        for is_zero, run in itertools.groupby(pieces, lambda piece: _is_zero(data, *piece)):
            spans = list(run)
            start, stop = spans[0][0], spans[-1][1]
            if is_zero:
                self.seek(stop - start, os.SEEK_CUR)
            else:
                super().write(memoryview(data)[start:stop])
            self._ends_in_a_hole = is_zero
        return len(data)

    def flush(self) -> None:
        if self._ends_in_a_hole:
            self._ends_in_a_hole = False
            self.truncate()  # seeking alone does not lengthen a file
        super().flush()


def _is_zero(data: bytes, start: int, stop: int) -> bool:
    return data.startswith(_HOLE[: stop - start], start)
