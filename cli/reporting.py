"""How commands end, and how they tell the user what went wrong."""

import sys

import click

from kt_coder.errors import KTError


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes escaped, safe for a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def complain(message: str) -> None:
    click.echo(
        f"{click.get_current_context().find_root().info_name}: {printable(message)}", err=True
    )


def run(command: click.Command) -> None:
    """Run a command. An expected failure is one line on stderr and exit status 1."""
    try:
        command()
    except (KTError, OSError) as error:
        sys.exit(f"{command.name}: {printable(str(error))}")
