"""How commands end, and how they tell the user what went wrong."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from kt_coder.errors import KTError

EXPECTED_ERRORS = (KTError, OSError, MemoryError)


class Signalled(BaseException):
    """Unwinds the stack, so that partial files are removed before the signal ends the process."""

    def __init__(self, name: str) -> None:
        self.name = name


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
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _unwind)
    try:
        sys.exit(command(standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(1)
    except click.Abort as error:  # what click makes of an EOFError, such as a truncated stream
        sys.exit(f"{command.name}: {printable(describe(error.__cause__ or error))}")
    except EXPECTED_ERRORS as error:
        sys.exit(f"{command.name}: {printable(describe(error))}")
    except Signalled as stop:
        _die_of(stop.name)
    finally:
        gc.freeze()  # the collection at exit is a tenth of a short run


def _unwind(number: int, frame: FrameType | None) -> None:
    raise Signalled(signal.Signals(number).name)


def _die_of(name: str) -> NoReturn:
    """Shells and tar tell a signal from a failure by how the process ended."""
    if number := getattr(signal, name, None):
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(1)
