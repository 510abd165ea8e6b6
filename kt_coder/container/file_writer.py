"""The file objects that `open` gives for writing."""

import functools
import io
import weakref
from collections.abc import Buffer
from typing import IO, Any

from kt_coder.container.one_at_a_time import OneAtATime
from kt_coder.container.settings import WriteSettings
from kt_coder.container.whole_io import write_all
from kt_coder.container.writer import StreamWriter
from kt_coder.native import forking


def close_at_exit(file: FileWriter | TextWriter) -> None:
    """Closing may load kernels, which Python no longer allows when it collects forgotten files."""
    weakref.finalize(file, _close_if_alive, weakref.ref(file))


def _close_if_alive(reference: weakref.ref[Any]) -> None:
    if file := reference():
        file.__del__()


class TextWriter(io.TextIOWrapper):
    buffer: Any

    def write(self, text: str, /) -> int:
        count = super().write(text)
        self.buffer.process = forking.process  # the text may wait here, unseen by the buffer
        return count

    def __del__(self) -> None:
        if self.buffer is not None:  # unless detached
            self.buffer.drop_if_inherited()
            self.close()


class FileWriter(OneAtATime, io.BufferedIOBase):
    """Has no `fileno`, so that NumPy and others cannot write past the compressor."""

    mode = "wb"

    def __init__(self, file: IO[bytes], owns_file: bool, settings: WriteSettings) -> None:
        super().__init__()
        self._file, self._owns_file = file, owns_file
        self._stream = StreamWriter(functools.partial(write_all, file), settings)
        self._position = 0
        self.process = forking.process  # that wrote last
        self.starts_text = False

    def __del__(self) -> None:
        self.drop_if_inherited()
        self.close()

    @property
    def name(self) -> Any:
        self._require_open()
        return self._file.name

    def readable(self) -> bool:
        self._require_open()
        return False

    def writable(self) -> bool:
        self._require_open()
        return True

    def seekable(self) -> bool:
        self._require_open()
        # Only then does `io.TextIOWrapper` write the byte order mark that reading UTF-16 needs.
        return self.starts_text

    def tell(self) -> int:
        self._require_open()
        return self._position

    def write(self, data: Buffer) -> int:
        with self._lock:
            self._require_open()
            self.process = forking.process
            count = self._stream.write(data)
            self._position += count
            return count

    def close(self) -> None:
        with self._lock:
            if self.closed:
                return
            try:
                if not self._stream.closed:
                    self._stream.finish()
            finally:
                super().close()
                if self._owns_file:
                    self._file.close()
                del self._file, self._stream  # fsspec's files may be finished only by being dropped

    def drop_if_inherited(self) -> None:
        """A forked child that merely ends must not write its parent's data a second time."""
        if not self.closed and self.process != forking.process:
            super().__init__()  # the thread that held the lock is gone
            self._stream.close()
            self.close()

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")
