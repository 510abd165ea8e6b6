"""Run a command, and end the process as its outcome calls for."""

import atexit
import os
import sys
from typing import NoReturn

import click

from .pipes import drop_unwritable_output, wrap_standard_streams
from .reporting import EXPECTED_ERRORS, describe, printable
from .signals import Signalled, die_of, unwind_on_signals
from .wildcards import arguments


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
