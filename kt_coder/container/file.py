"""`open`: .ktc files as Python file objects, shaped like `lzma.open`."""

import functools
import io
import os
import weakref
from collections.abc import Buffer
from typing import IO, Any
lazy from concurrent.futures import Executor

from kt_coder.container.one_at_a_time import OneAtATime
from kt_coder.container.own_file import open_own
from kt_coder.container.seeking import BUFFER_SIZE, RawReader
from kt_coder.container.settings import choose_block_size, choose_sample, choose_writer
from kt_coder.container.whole_io import write_all
from kt_coder.container.writer import StreamWriter
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, checked_limit
from kt_coder.jobs.queue import check_threads
from kt_coder.models.base import Model
from kt_coder.native import forking
lazy from kt_coder.container.dictionary import Dictionary
lazy from kt_coder.dictionaries.sample import Sample

_MODES = {access + kind for access in "rwxa" for kind in ("", "b", "t")}


def open(
    file: str | bytes | os.PathLike[Any] | IO[bytes],
    mode: str = "rb",
    *,
    level: int | None = None,
    model: str | Model | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    dictionary: Dictionary | Buffer | None = None,
    block_size: int | None = None,
    memlimit: int | None = DEFAULT_MEMLIMIT,
    max_output: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    """Open a .ktc file, given its path or a binary file object, which is then left open.

    `mode` is "r", "w", "x" or "a", followed by "b" or nothing for bytes, or by "t" for text.
    Appending adds a stream, and reading runs through all of them. A reader can `seek`, at the
    cost of decoding only the blocks that it then reads. A written file is complete once it is
    closed. The options are those of `compress`, `decompress` and the built-in `open`.
    """
    if mode not in _MODES:
        raise OptionError(f"invalid mode {mode!r}")
    if "t" not in mode and (encoding, errors, newline) != (None, None, None):
        raise OptionError("encoding, errors and newline need a text mode, such as 'rt'")
    # Bad options are refused before the file is opened, which may empty it.
    if mode[0] == "r":
        model, sample = None, choose_sample(dictionary)
    else:
        model, sample = choose_writer(level, model, memlimit, dictionary)
        block_size = choose_block_size(model, block_size, memlimit)
    if model and max_output is not None:
        raise OptionError("max_output is for reading")
    limits = checked_limit(memlimit, "memlimit"), checked_limit(max_output, "max_output")
    check_threads(threads)
    if "t" in mode:
        encoding = io.text_encoding(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises if they are bad

    owns_file = isinstance(file, str | bytes | os.PathLike)
    inner: Any = open_own(file, mode[0]) if owns_file else file  # type: ignore[arg-type]
    if not hasattr(inner, "write" if model else "read"):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")
    if not (model and block_size):
        reader = io.BufferedReader(
            RawReader(inner, owns_file, threads, executor, *limits, sample), BUFFER_SIZE
        )
        return io.TextIOWrapper(reader, encoding, errors, newline) if "t" in mode else reader
    writer = _Writer(inner, owns_file, model, block_size, memlimit, threads, executor, sample)
    at_start = mode[0] != "a" or (owns_file and inner.seekable() and not inner.tell())
    writer.starts_text = "t" in mode and at_start
    opened = _TextWriter(writer, encoding, errors, newline) if "t" in mode else writer
    # Closing may load kernels, which Python no longer allows when it collects forgotten files.
    weakref.finalize(opened, _close_at_exit, weakref.ref(opened))
    return opened


def _close_at_exit(reference: weakref.ref[Any]) -> None:
    if file := reference():
        file.__del__()


class _TextWriter(io.TextIOWrapper):
    buffer: Any

    def write(self, text: str, /) -> int:
        count = super().write(text)
        self.buffer.process = forking.process  # the text may wait here, unseen by the buffer
        return count

    def __del__(self) -> None:
        if self.buffer is not None:  # unless detached
            self.buffer.drop_if_inherited()
            self.close()


class _Writer(OneAtATime, io.BufferedIOBase):
    """Has no `fileno`, so that NumPy and others cannot write past the compressor."""

    mode = "wb"

    def __init__(
        self,
        file: IO[bytes],
        owns_file: bool,
        model: Model,
        block_size: int,
        memlimit: int | None,
        threads: int | None,
        executor: Executor | None,
        sample: Sample | None,
    ) -> None:
        super().__init__()
        self._file, self._owns_file = file, owns_file
        emit = functools.partial(write_all, file)
        self._stream = StreamWriter(
            emit, model, block_size, memlimit, threads, executor, sample=sample
        )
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
