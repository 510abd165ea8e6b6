"""`ktc decompress`."""

import contextlib
from typing import IO, Any

import click

from kt_coder.container.blocks import block_memory
from kt_coder.container.header import MAGIC
from kt_coder.container.reader import BlockReader, decode_blocks
from kt_coder.container.settings import ReadSettings
from kt_coder.jobs.job import Progress

from .. import options
from ..scheduler import workers
from .batch import Batch, OnlyBlock
from .request import Request
from .sources import known_size
lazy from .recover import recover_files


@click.command()
@options.files_argument
@options.output_options
@options.recover_option
@options.run_options
def decompress(**given: Any) -> None:
    """Restore each FILE.ktc to FILE.

    With no FILE, or with -, restore standard input to standard output.

    \b
    Examples:
      ktc decompress notes.txt.ktc
      ktc decompress -c src.tar.ktc | tar xf -
      ktc decompress --recover -o rescued.tar damaged.tar.ktc
    """
    decompress_files(Request.of(**given))


def decompress_files(request: Request) -> None:
    request.require_one_input("without it, each file is restored beside itself")

    def convert(source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        lead = source.read(len(MAGIC))
        if request.force and request.to_stdout and lead != MAGIC:
            return _pass_through(lead, source, sink)
        reader = BlockReader(source, lead)
        with contextlib.closing(decode_blocks(reader, settings, progress)) as blocks:
            written = sum(map(sink.write, blocks))  # holds no block while the next is decoded
        return reader.position, written

    with workers(request.threads, request.scheduler, request.memlimit) as resources:
        settings = ReadSettings(resources, request.dictionary)
        if request.recover:
            recover_files(request, settings)
        else:
            Batch(request, resources, convert, _only_block, compressing=False).run()


def _only_block(source: IO[bytes]) -> OnlyBlock | None:
    block = BlockReader(source).next_block()
    if not block or block.end != known_size(source):
        return None
    return OnlyBlock(block.header.size, block_memory(block))


def _pass_through(lead: bytes, source: IO[bytes], sink: IO[bytes]) -> tuple[int, int]:
    size = sink.write(lead) + sum(map(sink.write, iter(lambda: source.read(1 << 16), b"")))
    return size, size
