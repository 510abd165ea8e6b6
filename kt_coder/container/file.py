"""`open`: .ktc files as Python file objects, shaped like `lzma.open`."""

import io
import os
from collections.abc import Buffer
from typing import IO, Any
lazy from concurrent.futures import Executor

from kt_coder.container.file_writer import FileWriter, TextWriter, close_at_exit
from kt_coder.container.own_file import open_own
from kt_coder.container.seeking import BUFFER_SIZE, RawReader
from kt_coder.container.settings import ReadSettings, WriteSettings
from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT
from kt_coder.jobs.resources import Resources
from kt_coder.models.base import Model
lazy from kt_coder.container.dictionary import Dictionary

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
    resources = Resources(threads, executor, memlimit)
    settings: ReadSettings | WriteSettings
    if mode[0] == "r":
        settings = ReadSettings(resources, dictionary, max_output)
    elif max_output is None:
        settings = WriteSettings(resources, level, model, dictionary, block_size)
    else:
        raise OptionError("max_output is for reading")
    if "t" in mode:
        encoding = io.text_encoding(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises if they are bad

    owns_file = isinstance(file, str | bytes | os.PathLike)
    inner: Any = open_own(file, mode[0]) if owns_file else file  # type: ignore[arg-type]
    if not hasattr(inner, "read" if mode[0] == "r" else "write"):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")
    if isinstance(settings, ReadSettings):
        reader = io.BufferedReader(RawReader(inner, owns_file, settings), BUFFER_SIZE)
        return io.TextIOWrapper(reader, encoding, errors, newline) if "t" in mode else reader
    writer = FileWriter(inner, owns_file, settings)
    at_start = mode[0] != "a" or (owns_file and inner.seekable() and not inner.tell())
    writer.starts_text = "t" in mode and at_start
    opened = TextWriter(writer, encoding, errors, newline) if "t" in mode else writer
    close_at_exit(opened)
    return opened
