"""`open`: .ktc files as Python file objects, shaped like `lzma.open`."""

import builtins
import functools
import io
import os
import weakref
from typing import IO, Any
lazy from concurrent.futures import Executor

from kt_coder.container.jobs import check_threads
from kt_coder.container.limits import DEFAULT_MEMLIMIT
from kt_coder.container.seeking import BUFFER_SIZE, RawReader
from kt_coder.container.writer import DEFAULT_LEVEL, StreamWriter, choose_block_size, choose_model
from kt_coder.errors import OptionError
from kt_coder.models.base import Model
from kt_coder.native.memory import Buffer

_MODES = {access + kind for access in "rwxa" for kind in ("", "b", "t")}


def open(
    file: str | bytes | os.PathLike[Any] | IO[bytes],
    mode: str = "rb",
    *,
    level: int = DEFAULT_LEVEL,
    model: str | Model | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    block_size: int | None = None,
    memlimit: int = DEFAULT_MEMLIMIT,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    """Open a .ktc file, given its path or a binary file object, which is then left open.

    `mode` is "r", "w", "x" or "a", followed by "b" or nothing for bytes, or by "t" for text.
    Appending adds a stream, and reading runs through all of them. A reader can `seek`, at the
    cost of decoding only the blocks that it then reads. A written file is complete once it is
    closed. The options are those of `compress` and of the built-in `open`.
    """
    if mode not in _MODES:
        raise OptionError(f"invalid mode {mode!r}")
    if "t" not in mode and (encoding, errors, newline) != (None, None, None):
        raise OptionError("encoding, errors and newline need a text mode, such as 'rt'")
    # Bad options are refused before the file is opened, which may empty it.
    model = choose_model(level, model) if mode[0] != "r" else None
    if model:
        block_size = choose_block_size(model, block_size, memlimit)
    check_threads(threads)
    if "t" in mode:
        encoding = io.text_encoding(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises if they are bad

    owns_file = isinstance(file, str | bytes | os.PathLike)
    inner: Any = builtins.open(file, mode[0] + "b") if owns_file else file  # type: ignore[arg-type]  # noqa: SIM115
    if not hasattr(inner, "write" if model else "read"):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")
    opened: Any
    if model and block_size:
        opened = _Writer(inner, owns_file, model, block_size, threads, executor)
        at_start = mode[0] != "a" or (owns_file and inner.seekable() and not inner.tell())
        opened.starts_text = "t" in mode and at_start
    else:
        raw = RawReader(inner, owns_file, threads, executor, memlimit)
        opened = io.BufferedReader(raw, BUFFER_SIZE)
    if "t" in mode:
        opened = io.TextIOWrapper(opened, encoding, errors, newline)
    # Closing may load kernels, which Python no longer allows when it collects forgotten files.
    weakref.finalize(opened, _close_at_exit, weakref.ref(opened))
    return opened


def _close_at_exit(reference: weakref.ref[Any]) -> None:
    if file := reference():
        file.close()


class _Writer(io.BufferedIOBase):
    """Has no `fileno`, so that NumPy and others cannot write past the compressor."""

    mode = "wb"

    def __init__(
        self,
        file: IO[bytes],
        owns_file: bool,
        model: Model,
        block_size: int,
        threads: int | None,
        executor: Executor | None,
    ) -> None:
        self._file, self._owns_file = file, owns_file
        self._stream = StreamWriter(
            functools.partial(_write_all, file), model, block_size, threads, executor
        )
        self._position = 0
        self.starts_text = False

    def seekable(self) -> bool:
        # Only then does `io.TextIOWrapper` write the byte order mark that reading UTF-16 needs.
        return self.starts_text

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Buffer) -> int:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        count = self._stream.write(data)
        self._position += count
        return count

    def close(self) -> None:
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


def _write_all(file: IO[bytes], data: bytes) -> None:
    """An unbuffered file may take only part of what it is offered."""
    if not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    view = memoryview(data)
    while view:
        view = view[file.write(view) :]
