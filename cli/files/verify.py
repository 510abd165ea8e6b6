"""`ktc verify`."""

import contextlib
from typing import Any

import click

from kt_coder.container.reader import BlockReader, decode_blocks
from kt_coder.container.settings import ReadSettings

from .. import options
from ..scheduler import workers
from ..terminal.progress import ProgressBar
from ..terminal.reporting import tell
from .request import Request
from .sources import for_each, known_size, label, open_compressed


@click.command()
@options.files_argument
@options.run_options
def verify(**given: Any) -> None:
    """Decode each FILE and check it, writing nothing.

    Success is silent. Damage is one line that gives its offset, and exit status 1.

    \b
    Examples:
      ktc verify notes.txt.ktc
      ktc verify -rv backups/
    """
    verify_files(Request.of(**given))


def verify_files(request: Request) -> None:
    def check(name: str) -> None:
        with (
            open_compressed(name, request.force) as source,
            ProgressBar(label(name), known_size(source), request.quiet) as bar,
        ):
            blocks = decode_blocks(BlockReader(source), settings, bar.advance)
            with contextlib.closing(blocks):
                size = sum(map(len, blocks))
        if request.verbose:
            tell(f"{label(name)}: intact, {size:,} bytes")

    with workers(request.threads, request.scheduler, request.memlimit) as resources:
        settings = ReadSettings(resources, request.dictionary)
        for_each(request.files, check, request.suffix_of if request.recursive else None)
