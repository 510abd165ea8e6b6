"""`ktc corpus`: public corpora, and seeded sources of known entropy."""

from collections.abc import Iterator
from pathlib import Path

import click
lazy import numpy as np

lazy from kt_coder.analysis.corpora import public as corpora
lazy from kt_coder.analysis.corpora.hashes import SHA256
lazy from kt_coder.analysis.corpora.public import CORPORA, corpus_folder, missing_files
lazy from kt_coder.analysis.corpora.sources import parse_source
lazy from kt_coder.models.base import BITS

from ..files.destination import open_destination, through_link
from ..files.sources import STDIN
from ..options import format_option
from ..terminal.output import print_json, print_table
from ..terminal.reporting import tell
from .options import check_folder

DIGITS_IN_LINE = 64


@click.group(short_help="Fetch public corpora, or generate test data.")
def corpus() -> None:
    """List and fetch public corpora, or generate data of known entropy.

    \b
    Examples:
      ktc corpus list
      ktc corpus fetch calgary
      ktc corpus generate chain:p=0.1/0.7 -o chain.bin
    """


@corpus.command("list")
@format_option("json")
def list_corpora(output_format: str) -> None:
    """Name the public corpora, and say which have been fetched."""
    records = [
        {
            "name": name,
            "files": len(SHA256[name]),
            "bytes": entry.size,
            "fetched": not missing_files(name),
            "folder": str(corpus_folder(name)),
            "credit": entry.credit,
            "url": entry.url,
        }
        for name, entry in CORPORA.items()
    ]
    if output_format == "json":
        print_json(records)
        return
    cells = ("{name}", "{credit}", "{files}", "{bytes:,}")
    print_table(
        ["corpus", "credit", "files", "bytes", "fetched"],
        [[*(c.format(**r) for c in cells), "yes" if r["fetched"] else "no"] for r in records],
        left=2,
    )


@corpus.command(short_help="Download a corpus, and print its folder.")
@click.argument("name")
@click.option("--url", help="A mirror of the corpus's zip, in place of the official one.")
def fetch(name: str, url: str | None) -> None:
    """Download the corpus NAME, check each file's hash, and print its folder.

    Corpora are kept in the user's cache, or in $KT_CODER_CORPORA.
    """
    click.echo(fetched(name, url))


def fetched(name: str, url: str | None = None) -> Path:
    """The folder of a corpus, downloaded first if it has to be."""
    if not corpora.missing_files(name):
        return corpora.corpus_folder(name)
    tell(f"Fetching {name} from {url or corpora.CORPORA[name].url}")
    return corpora.fetch(name, url)


@corpus.command()
@click.argument("source")
@click.option(
    "-n",
    "--length",
    type=click.IntRange(0),
    default=100_000,
    show_default=True,
    help="The number of symbols: bits, or bytes for a die.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Picks the data."
)
@click.option("--digits", is_flag=True, help="Type bits as 0s and 1s, not packed into bytes.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=check_folder,
    help="Write to this file, not to standard output.",
)
@click.option("-f", "--force", is_flag=True, help="Replace a file, or write bytes to a terminal.")
def generate(
    source: str, length: int, seed: int, digits: bool, output: Path | None, force: bool
) -> None:
    """Write a sample from SOURCE, and its entropy to standard error.

    \b
    SOURCE is one of these; the settings shown are the defaults.
      coin:p=0.125                       bits that are 1 with probability p
      chain:p=0.125/0.875                P(1) after 0, 1; or 00, 01, 10, 11; ...
      pattern:bits=0010111,noise=0.0625  repeated bits, each flipped at random
      die:p=0.5/0.25/0.125/0.125         the bytes a, b, c, ...

    \b
    Example:
      ktc corpus generate coin:p=0.25 -n 80000 -o coin.bin
    """
    sampler = parse_source(source)
    binary = sampler.alphabet == BITS
    if digits and not binary:
        raise click.UsageError("--digits is for sources of bits")
    if binary and not digits and length % 8:
        raise click.UsageError("bits are packed, so give a multiple of 8 as --length, or --digits")

    def pieces() -> Iterator[bytes]:
        for symbols in sampler.generate(length, seed):
            if digits:
                line_ends = [*range(DIGITS_IN_LINE, len(symbols), DIGITS_IN_LINE), len(symbols)]
                yield np.insert(symbols + ord("0"), line_ends, ord("\n")).tobytes()
            else:
                yield (np.packbits(symbols) if binary else symbols).tobytes()

    path = None if output is None or str(output) == STDIN else through_link(str(output))
    with open_destination(path, force=force) if path else click.open_file(STDIN, "wb") as stream:
        if stream.isatty() and not (digits or force):
            raise click.UsageError("bytes are not written to a terminal; use -o, --digits or -f")
        stream.writelines(pieces())
        stream.flush()  # or a failure would show only as Python exits
    total = sampler.entropy * length
    tell(f"entropy: {sampler.entropy:.6f} bits a symbol, {total:,.1f} in all")
