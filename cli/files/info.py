"""`ktc info`."""

from typing import Any, NamedTuple

import click

from kt_coder.container.blocks import block_memory, list_block, require_dictionary
from kt_coder.container.reader import BlockReader
from kt_coder.container.settings import choose_sample
lazy from kt_coder.dictionaries.sample import Sample

from .. import options
from ..terminal.reporting import printable
from .request import Request
from .sources import for_each, label, open_compressed
lazy from ..terminal.output import print_json, print_table

_HEADINGS = [
    *("file", "models", "format", "streams", "blocks"),
    *("compressed", "original", "bits/byte", "memory"),
]
_SEGMENT_HEADINGS = ["taken for", "recipe", "offset", "original", "coded", "bits/byte"]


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
    dictionaries: list[str]  # the start of each one's SHA-256
    segments: list[dict[str, Any]]  # only if asked for


@click.command()
@options.files_argument
@options.recursive_option
@options.format_option("json")
@click.option("-v", "--verbose", "by_segment", is_flag=True, help="Also list each segment.")
@options.memlimit_option
@options.dictionary_option
def info(output_format: str, by_segment: bool, **given: Any) -> None:
    """Show each FILE's models, blocks, sizes and memory need.

    Only headers are read; `ktc verify` checks the contents. Memory is what each thread needs
    to decompress. A dictionary is shown by the start of its SHA-256, and -D checks one against it.

    With -v it also shows each segment: where it lies, what it was taken for, and what it cost.
    That can take as long as decompressing.

    \b
    Examples:
      ktc info *.ktc
      ktc info -v backup.tar.ktc
      ktc info --format json notes.txt.ktc
    """
    list_files(Request.of(**given), output_format, by_segment)


def list_files(request: Request, output_format: str = "table", by_segment: bool = False) -> None:
    summaries: list[Summary] = []
    sample = choose_sample(request.dictionary)
    try:
        for_each(
            request.files,
            lambda name: summaries.append(_summarise(name, request, sample, by_segment)),
            request.suffix_of if request.recursive else None,
        )
    finally:  # the good files are shown even if a bad one sets the exit status
        if output_format == "json":
            print_json({"files": [_record(summary) for summary in summaries]})
        elif summaries:
            headings = _HEADINGS + ["dictionary"] * any(each.dictionaries for each in summaries)
            print_table(headings, (_row(each)[: len(headings)] for each in summaries), left=2)
            for summary in summaries if by_segment else ():
                click.echo(f"\n{printable(summary.file)}")
                print_table(_SEGMENT_HEADINGS, map(_segment_row, summary.segments), left=2)


def _summarise(name: str, request: Request, sample: Sample | None, by_segment: bool) -> Summary:
    models, dictionaries = {}, {}  # sets that keep their order
    segments = []
    version = streams = blocks = size = largest = memory = 0
    with open_compressed(name, request.force) as file:
        reader = BlockReader(file)
        for block in reader:
            if sample:
                require_dictionary(block, sample)
            if by_segment:
                entries = list_block(block, reader.payload(block, request.memlimit))
                segments += [each._replace(offset=size + each.offset)._asdict() for each in entries]
            reader.skip(block)
            models[str(block.header.model)] = True
            if block.header.dictionary:
                dictionaries[block.header.dictionary.hex()] = True
            version = max(version, block.header.version)
            streams += block.header.last
            blocks += 1
            size += block.header.size
            largest = max(largest, block.header.size)
            memory = max(memory, block_memory(block))
    counts = streams, blocks, reader.position, size, largest, memory
    return Summary(label(name), version, list(models), *counts, list(dictionaries), segments)


def _record(summary: Summary) -> dict[str, Any]:
    return {key: value for key, value in summary._asdict().items() if value != []}


def _row(summary: Summary) -> list[str]:
    compressed, original = summary.compressed_bytes, summary.original_bytes
    counts = (summary.format_version, summary.streams, summary.blocks, compressed, original)
    return [
        summary.file,
        " ".join(summary.models),
        *(f"{count:,}" for count in counts),
        _rate(compressed, original),
        f"{-(-summary.memory_bytes >> 20):,} MiB",
        " ".join(summary.dictionaries) or "-",
    ]


def _segment_row(segment: dict[str, Any]) -> list[str]:
    offset, original, coded, kind, recipe = segment.values()
    return [kind, recipe, *(f"{n:,}" for n in (offset, original, coded)), _rate(coded, original)]


def _rate(compressed: int, original: int) -> str:
    return f"{8 * compressed / original:.3f}" if original else "-"
