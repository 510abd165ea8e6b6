"""How commands end, and how they tell the user what went wrong."""

import atexit
import os
import sys
from typing import NoReturn

import click

from kt_coder.errors import KTError

from .pipes import drop_unwritable_output, wrap_standard_streams
from .signals import Signalled, die_of, unwind_on_signals
from .wildcards import arguments

EXPECTED_ERRORS = (KTError, OSError, MemoryError)


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes escaped, safe for a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; fewer threads (-T) or a lower level need less"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def tell(message: str) -> None:
    """One line on stderr. Naming the stream lets a progress bar move out of its way."""
    click.echo(printable(message), sys.stderr, err=True)


def complain(message: str) -> None:
    tell(f"{click.get_current_context().find_root().command.name}: {message}")


def run(command: click.Command) -> NoReturn:
    """Run a command. An expected failure is one line on stderr and exit status 1."""
    unwind_on_signals()
    wrap_standard_streams()
    try:
        _run(command)
    except Signalled as stop:
        die_of(stop.name)


def _run(command: click.Command) -> NoReturn:
    try:
        if status := command(arguments(), standalone_mode=False, windows_expand_args=False):
            sys.exit(status)
        _leave()
    except click.ClickException as error:
        error.show()
        sys.exit(1)
    except click.Abort as error:  # what click makes of an EOFError, such as a truncated stream
        sys.exit(f"{command.name}: {printable(describe(error.__cause__ or error))}")
    except EXPECTED_ERRORS as error:
        drop_unwritable_output()
        sys.exit(f"{command.name}: {printable(describe(error))}")


def _leave() -> NoReturn:
    """After a success. Python would free every object first, which is a tenth of a short run."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)
