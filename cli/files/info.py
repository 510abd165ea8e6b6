"""`ktc info`."""

from typing import Any, NamedTuple

import click

from kt_coder.container.blocks import block_memory
from kt_coder.container.header import VERSION
from kt_coder.container.reader import BlockReader

from .. import options
from .request import Request
from .sources import for_each, label, open_compressed
lazy from ..terminal.output import print_json, print_table

_HEADINGS = [
    *("file", "models", "format", "streams", "blocks"),
    *("compressed", "original", "bits/byte", "memory"),
]


class Summary(NamedTuple):
    file: str
    format_version: int
    models: list[str]
    streams: int
    blocks: int
    compressed_bytes: int
    original_bytes: int
    largest_block_bytes: int
    memory_bytes: int  # to decode, on each thread


@click.command()
@options.files_argument
@options.recursive_option
@options.format_option("json")
def info(output_format: str, **given: Any) -> None:
    """Show each FILE's models, blocks, sizes and memory need.

    Only headers are read; `ktc verify` checks the contents. Memory is what each thread needs
    to decompress.

    \b
    Examples:
      ktc info *.ktc
      ktc info --format json notes.txt.ktc
    """
    list_files(Request.of(**given), output_format)


def list_files(request: Request, output_format: str = "table") -> None:
    summaries: list[Summary] = []
    try:
        for_each(
            request.files,
            lambda name: summaries.append(_summarise(name, request.force)),
            request.suffix_of if request.recursive else None,
        )
    finally:  # the good files are shown even if a bad one sets the exit status
        if output_format == "json":
            print_json({"files": [summary._asdict() for summary in summaries]})
        elif summaries:
            print_table(_HEADINGS, map(_row, summaries), left=2)


def _summarise(name: str, force: bool) -> Summary:
    models = {}  # a set that keeps its order
    streams = blocks = size = largest = memory = 0
    with open_compressed(name, force) as file:
        reader = BlockReader(file)
        for block in reader:
            reader.skip(block)
            models[str(block.header.model)] = True
            streams += block.header.last
            blocks += 1
            size += block.header.size
            largest = max(largest, block.header.size)
            memory = max(memory, block_memory(block))
    return Summary(
        label(name), VERSION, list(models), streams, blocks, reader.position, size, largest, memory
    )


def _row(summary: Summary) -> list[str]:
    compressed, original = summary.compressed_bytes, summary.original_bytes
    counts = (summary.format_version, summary.streams, summary.blocks, compressed, original)
    return [
        summary.file,
        " ".join(summary.models),
        *(f"{count:,}" for count in counts),
        f"{8 * compressed / original:.3f}" if original else "-",
        f"{-(-summary.memory_bytes >> 20):,} MiB",
    ]
