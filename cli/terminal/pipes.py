"""Files that may be pipes, which a parent process can have left non-blocking, or can close."""

import contextlib
import errno
import io
import os
import stat
import sys
from collections.abc import Buffer
from typing import Any

lazy from kt_coder.container.whole_io import wait_for

from .signals import Signalled


class WaitingFile(io.FileIO):
    """Acts as a blocking file does in C. The flag is left alone, as other processes share it."""

    # FileIO's own would stop at a pause, and not call `readinto`.
    read, readall = io.RawIOBase.read, io.RawIOBase.readall  # type: ignore[assignment]

    def __init__(self, file: str | int, mode: str) -> None:
        super().__init__(file, mode, closefd=isinstance(file, str))

    def readinto(self, buffer: Buffer, /) -> int:
        while (count := super().readinto(buffer)) is None:
            wait_for(self, writing=False)
        return count

    def write(self, data: Buffer, /) -> int:
        try:
            while (count := super().write(data)) is None:
                wait_for(self, writing=True)
        except OSError as error:
            if error.errno == errno.EPIPE or self._is_closed_on_windows(error):
                raise Signalled("SIGPIPE") from None
            raise
        return count

    def _is_closed_on_windows(self, error: OSError) -> bool:
        is_invalid = os.name == "nt" and error.errno == errno.EINVAL
        return is_invalid and stat.S_ISFIFO(os.fstat(self.fileno()).st_mode)


def wrap_standard_streams() -> None:
    """Put a `WaitingFile` under each. A Windows console has a class of its own, and keeps it."""
    for name in ("stdin", "stdout", "stderr"):
        old = getattr(sys, name)
        if old and isinstance(getattr(old.buffer, "raw", old.buffer), io.FileIO):
            old.flush()
            buffer = open_waiting(old.fileno(), "r" if name == "stdin" else "w")
            new = io.TextIOWrapper(buffer, old.encoding, old.errors, line_buffering=True)
            setattr(sys, name, new)


def drop_unwritable_output() -> None:
    """Or Python would try it again at exit, and print a traceback."""
    if sys.stdout is not None:
        with contextlib.suppress(OSError):
            sys.stdout.close()


def open_waiting(file: str | int, mode: str) -> Any:
    """Like `open` in binary mode. A descriptor is left open afterwards."""
    return (io.BufferedReader if mode == "r" else io.BufferedWriter)(WaitingFile(file, mode))
