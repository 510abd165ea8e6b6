"""How commands tell the user what went wrong."""

import sys

import click

from kt_coder.errors import KTError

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
