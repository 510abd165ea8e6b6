"""Restore long runs of zeros as holes, which take no room on disk."""

import io
import os
from collections.abc import Buffer

_HOLE = bytes(8 << 10)  # the shortest; holes start at its multiples


class SparseWriter(io.BufferedWriter):
    """For a new file, written from start to end."""

    _ends_in_a_hole = False

    def write(self, buffer: Buffer, /) -> int:
        data, done = bytes(buffer), 0
        view = memoryview(data)
        start = -self.tell() % len(_HOLE)
        while start < len(data):
            stop = start
            while data.startswith(_HOLE, stop):
                stop += len(_HOLE)
            if stop > start:
                super().write(view[done:start])
                self.seek(stop - start, os.SEEK_CUR)
                done, self._ends_in_a_hole = stop, True
            start = stop + len(_HOLE)
        if super().write(view[done:]):
            self._ends_in_a_hole = False
        return len(data)

    def flush(self) -> None:
        if self._ends_in_a_hole:
            self._ends_in_a_hole = False
            self.truncate()  # seeking alone does not lengthen a file
        super().flush()
