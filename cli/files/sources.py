"""The files that a command was given: finding them, opening them, and going on after a bad one."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

from kt_coder.errors import KTError

from ..terminal.pipes import open_waiting
from ..terminal.reporting import EXPECTED_ERRORS, complain, describe

STDIN = "-"
IS_A_FOLDER = "skipped, as it is a folder; -r takes the files in it"


def label(name: str) -> str:
    return "stdin" if name == STDIN else name


def open_source(name: str) -> IO[bytes]:
    return open_waiting(standard_input().fileno() if name == STDIN else name, "r")


def standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise KTError("standard input is closed")
    return sys.stdin.buffer


def open_compressed(name: str, force: bool = False) -> IO[bytes]:
    if name == STDIN and not force and os.isatty(0):
        raise KTError("compressed data is not read from a terminal; name a file, or see --help")
    if name != STDIN and os.path.isdir(name):
        raise KTError(IS_A_FOLDER)
    return open_source(name)


def known_size(file: IO[bytes]) -> int | None:
    status = os.fstat(file.fileno())
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def identity(status: os.stat_result) -> tuple[int, ...]:
    """Differs once the file has been replaced or written to."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def for_each(
    names: Sequence[str],
    action: Callable[[str], None],
    recurse_to: Callable[[str], object] | None = None,
    pace: Callable[[Iterable[str]], Iterable[str]] = iter,
) -> None:
    """Act on each file, or on stdin if there are none. Exit 1 at the end if any failed.

    With `recurse_to`, a folder stands for the files below it whose names pass that test.
    `pace` hands on the names in their order, and may look ahead.
    """
    failed = False

    def report(name: str, error: BaseException) -> None:
        nonlocal failed
        failed = True
        named = isinstance(error, OSError) and error.filename
        complain(describe(error) if named else f"{label(name)}: {describe(error)}")

    def expand(name: str) -> Iterator[str]:
        if recurse_to is None or name == STDIN or not os.path.isdir(name):
            yield name
            return
        for folder, folders, files in os.walk(name, onerror=lambda error: report(name, error)):
            folders.sort()
            yield from (os.path.join(folder, file) for file in sorted(files) if recurse_to(file))

    for name in pace(name for given in names or [STDIN] for name in expand(given)):
        try:
            action(name)
        except EXPECTED_ERRORS as error:
            report(name, error)
    if failed:
        sys.exit(1)
