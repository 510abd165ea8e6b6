"""`ktc compress`."""

import contextlib
from typing import IO, Any

import click

from kt_coder.container.settings import WriteSettings
from kt_coder.container.writer import StreamWriter
from kt_coder.jobs.job import Progress
from kt_coder.jobs.limits import memory_to_write_data

from .. import options
from ..scheduler import workers
from .batch import Batch, OnlyBlock
from .request import Request
from .sources import known_size

_READ_SIZE = 1 << 16  # what a pipe holds


@click.command(cls=options.LevelCommand)
@options.files_argument
@options.model_options
@options.output_options
@options.run_options
def compress(**given: Any) -> None:
    """Compress each FILE to FILE.ktc.

    With no FILE, or with -, compress standard input to standard output.

    \b
    Examples:
      ktc compress notes.txt
      ktc compress -9 --rm -r logs/
      ktc compress -m markov:order=2 -o genome.ktc genome.fa
      ktc compress --patch-from monday.tar tuesday.tar
      tar cf - src | ktc compress -1 > src.tar.ktc
    """
    compress_files(Request.of(**given))


def compress_files(request: Request) -> None:
    request.require_one_input(
        "to keep files and their names in one archive, run: tar -I ktzip -cf NAME.tar.ktc FILE..."
    )

    def convert(source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        with contextlib.closing(StreamWriter(sink.write, settings, progress)) as writer:
            while data := source.read(_READ_SIZE):
                writer.write(data)
            writer.finish()
        return writer.totals

    def only_block(source: IO[bytes]) -> OnlyBlock | None:
        size = known_size(source)
        # Files under /proc have content, but a size of 0.
        if not size or size > settings.block_size:
            return None
        return OnlyBlock(size, memory_to_write_data(settings.model, source.read()))

    with workers(request.threads, request.scheduler, request.memlimit) as resources:
        settings = WriteSettings(
            resources, request.level, request.model, request.dictionary, request.block_size
        )
        Batch(request, resources, convert, only_block, compressing=True).run()
