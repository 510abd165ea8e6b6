"""The options of `ktzip` and the file commands of `ktc`. Other commands borrow a few."""

import re
from collections.abc import Callable
from typing import Any

import click

from .scheduler import scheduler_option, threads_option

type Decorator = Callable[[Any], Any]


def size(text: str) -> int:
    """Bytes, or binary multiples such as 64K, 16M or 2GiB."""
    match = re.fullmatch(r"([0-9]{1,20}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if match is None:
        raise ValueError(f"{text!r} is not a size such as 65536, 64K, 16M or 2G")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def format_option(*formats: str) -> Decorator:
    """Passes `output_format`: "table" or one of `formats`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", *formats]),
        default="table",
        show_default=True,
        help="How to print the results.",
    )


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _level(level: int, *aliases: str, help: str | None = None) -> Decorator:
    return click.option(
        f"-{level}", *aliases, "level", flag_value=level, type=int, help=help, hidden=not help
    )


files_argument = click.argument(
    "files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False, allow_dash=True)
)
recursive_option = click.option(
    "-r", "--recursive", is_flag=True, help="Take the files in folders, at any depth."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
model_options = _together(
    _level(1, "--fast", help="Fastest. -2 to -8 lie between; the default is -5."),
    *map(_level, range(2, 9)),
    _level(9, "--best", help="Smallest."),
    click.option(
        "-m", "--model", metavar="MODEL", help="In place of a level: kt, markov:order=2, ctw, ..."
    ),
    click.option(
        "-B",
        "--block-size",
        type=size,
        help="From 1K to 1G. Smaller blocks seek faster and compress less.",
    ),
)
output_options = _together(
    click.option(
        "-o", "--output", metavar="OUT", type=click.Path(readable=False), help="Write to OUT."
    ),
    click.option("-c", "--stdout", "to_stdout", is_flag=True, help="Write to standard output."),
    click.option(
        "-f", "--force", is_flag=True, help="Overwrite files, follow links, accept a terminal."
    ),
    click.option(
        "--rm/--keep",
        " /-k",
        "remove",
        help="Remove each source once its output is on disk, or keep it (the default).",
    ),
)
recover_option = click.option(
    "--recover", is_flag=True, help="Write a damaged file's intact blocks, and list what is lost."
)
run_options = _together(
    recursive_option,
    threads_option,
    scheduler_option,
    click.option(
        "-M", "--memlimit", type=size, help="Refuse blocks that need more memory. Default: 2G."
    ),
    quiet_option,
    click.option("-v", "--verbose", is_flag=True, help="Report on each file."),
)
