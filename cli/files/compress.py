"""`ktc compress`."""

import contextlib
from typing import IO, Any

import click

from kt_coder.container.settings import choose_block_size, choose_writer
from kt_coder.container.writer import StreamWriter
from kt_coder.jobs.limits import memory_to_write_data
from kt_coder.jobs.queue import Progress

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
    model, sample = choose_writer(
        request.level, request.model, request.memlimit, request.dictionary
    )
    block_size = choose_block_size(model, request.block_size, request.memlimit)

    def convert(source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        writer = StreamWriter(
            sink.write, model, block_size, request.memlimit, threads, executor, progress, (), sample
        )
        with contextlib.closing(writer):
            while data := source.read(_READ_SIZE):
                writer.write(data)
            writer.finish()
        return writer.totals

    def only_block(source: IO[bytes]) -> OnlyBlock | None:
        size = known_size(source)
        if not size or size > block_size:  # files under /proc have content, but a size of 0
            return None
        return OnlyBlock(size, memory_to_write_data(model, source.read()))

    with workers(request.threads, request.scheduler) as (threads, executor):
        Batch(request, convert, only_block, compressing=True).run(threads)
