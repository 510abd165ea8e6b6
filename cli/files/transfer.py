"""Take one source to its destination: names, refusals, progress, and removing the source."""

import os
import stat
from collections.abc import Callable
from typing import IO

from kt_coder.errors import KTError
from kt_coder.jobs.job import Progress

from ..terminal.progress import ProgressBar
from ..terminal.reporting import EXPECTED_ERRORS, tell
from .destination import check_destination, open_destination, through_link
from .request import Request
from .sources import (
    IS_A_FOLDER,
    STDIN,
    identity,
    known_size,
    label,
    open_compressed,
    open_source,
)
lazy from .file_system import unlink

# Reads the first file and writes the second. Returns the bytes read and written.
type Conversion = Callable[[IO[bytes], IO[bytes], Progress], tuple[int, int]]


def transfer(name: str, request: Request, convert: Conversion, *, compressing: bool) -> None:
    path = _output_path(name, request, compressing)
    _spare_dictionary(name, path, request)
    remove = request.remove and name != STDIN
    with open_source(name) if compressing else open_compressed(name, request.force) as source:
        status = os.fstat(source.fileno())
        inherit = name != STDIN and stat.S_ISREG(status.st_mode)
        with open_destination(
            path,
            status,
            force=request.force,
            inherit=inherit,
            durable=remove,
            sparse=request.sparse and not compressing,
        ) as sink:
            if compressing and sink.isatty() and not request.force:
                raise KTError("compressed data is not written to a terminal without -f")
            quiet = request.quiet or sink.isatty() or source.isatty()
            with ProgressBar(label(name), known_size(source), quiet) as bar:
                read, written = convert(source, sink, bar.advance)
    if remove:
        if identity(os.stat(name)) != identity(status):
            raise KTError("it changed while it was read, so it is not removed")
        unlink(name)
    if request.verbose:
        tell(f"{label(name)}: {read:,} -> {written:,} bytes, {path or 'stdout'}")


def is_refused(name: str, request: Request, *, compressing: bool) -> bool:
    """Whether `transfer` would stop before it converts anything, as things stand."""
    try:
        path = _output_path(name, request, compressing)
        check_destination(path, [], request.force)
        _spare_dictionary(name, path, request)
    except EXPECTED_ERRORS:
        return True
    return False


def _output_path(name: str, request: Request, compressing: bool) -> str | None:
    """None stands for stdout."""
    if request.to_stdout or (name == STDIN and not request.output):
        return None
    if name != STDIN and (request.remove or not request.output):
        _require_regular_file(name, request.force)
    if request.output:
        return through_link(request.output)
    suffix = request.suffix_of(name)
    if compressing:
        if suffix and not request.force:
            raise KTError(f"skipped, as it ends in {suffix}; -f compresses it again")
        return name + request.suffix
    if not suffix or len(os.path.basename(name)) == len(suffix):
        raise KTError(f"not named NAME{request.suffix}; name the output with -o, or use -c")
    return name.removesuffix(suffix)


def _spare_dictionary(name: str, path: str | None, request: Request) -> None:
    """Every file that needs it would be lost with it."""
    if (status := request.dictionary_status) is None:
        return
    if request.remove and name != STDIN and os.path.samestat(os.stat(name), status):
        raise KTError("skipped, as it is the dictionary, which --rm must not remove")
    check_destination(path, [status], force=True, role="dictionary")


def _require_regular_file(name: str, force: bool) -> None:
    if os.path.islink(name) and not force:
        raise KTError("skipped, as it is a symbolic link; -f follows it")
    mode = os.stat(name).st_mode
    if stat.S_ISDIR(mode):
        raise KTError(IS_A_FOLDER)
    if not stat.S_ISREG(mode):
        raise KTError("skipped, as it is not a regular file; -c reads it")
