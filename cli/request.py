"""What the user asked of a file command. options.py has the flag for each field."""

from collections.abc import Sequence
from typing import NamedTuple

import click

from kt_coder.container.limits import DEFAULT_MEMLIMIT
from kt_coder.container.writer import DEFAULT_LEVEL

from .sources import STDIN


class Request(NamedTuple):
    files: Sequence[str] = ()
    recursive: bool = False
    threads: int | None = None
    scheduler: str | None = None
    memlimit: int = DEFAULT_MEMLIMIT
    quiet: bool = False
    verbose: bool = False
    output: str | None = None
    to_stdout: bool = False
    force: bool = False
    remove: bool = False
    level: int = DEFAULT_LEVEL
    model: str | None = None
    block_size: int | None = None
    recover: bool = False

    @classmethod
    def of(cls, **options: object) -> Request:
        """Check the options that click parsed against each other."""
        request = cls(**{k: v for k, v in options.items() if v is not None})  # type: ignore[arg-type]
        if request.output == STDIN:
            request = request._replace(output=None, to_stdout=True)
        if request.output == "":
            raise click.UsageError("-o needs a name")
        if request.output and request.to_stdout:
            raise click.UsageError("-o and -c name two outputs; choose one")
        if request.output and (len(request.files) > 1 or request.recursive):
            raise click.UsageError("-o takes one input; -c joins several")
        if request.remove and request.to_stdout:
            raise click.UsageError("--rm needs an output file, so it cannot go with -c")
        return request
