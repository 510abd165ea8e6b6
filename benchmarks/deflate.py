"""What looking inside deflate gains and costs, and whether every encoder's streams come back."""

import importlib
import random
import shutil
import subprocess
import tempfile
import zlib
from collections import Counter
from collections.abc import Buffer, Callable, Iterable
from functools import partial
from pathlib import Path
from unittest import mock

import click
from timing import call_seconds

import kt_coder
from kt_coder.container.blocks import header_for
from kt_coder.models.base import Model
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.unpacked import Unpacked
from kt_coder.unpacking import unpack

EXISTING = click.Path(exists=True, path_type=Path)
SMALLEST, LARGEST = 2_000, 300_000
RUNS = 3
LEAVES_ALONE = Mix().limited_to(0)
HEADINGS = (
    "| from | files | rebuilt | larger | bytes | records | left alone | level 5 |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|"
)

type Encoder = Callable[[bytes, random.Random], bytes]


def by_command(*words: str, levels: str = "") -> Encoder:
    def encode(data: bytes, rng: random.Random) -> bytes:
        if not shutil.which(words[0]):
            raise click.ClickException(f"install {words[0]}, or choose encoders with --encoder")
        line = [word.format(rng.choice(levels.split() or [""])) for word in words]
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(data)
            return subprocess.run([*line, file.name], capture_output=True, check=True).stdout

    return encode


def by_module(name: str, levels: range) -> Encoder:
    def encode(data: bytes, rng: random.Random) -> bytes:
        return importlib.import_module(name).compress(data, rng.choice(levels))

    return encode


def by_odd_zlib(data: bytes, rng: random.Random) -> bytes:
    """Any window, memory level and strategy, with a few flushes."""
    settings = rng.randint(1, 9), zlib.DEFLATED, rng.randint(25, 31), rng.randint(1, 9)
    encoder, cut = zlib.compressobj(*settings, rng.randrange(5)), rng.randrange(len(data))
    flush = rng.choice([zlib.Z_NO_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH])
    parts = encoder.compress(data[:cut]), encoder.flush(flush), encoder.compress(data[cut:])
    return b"".join(parts) + encoder.flush()


ONE_TO_NINE = "1 2 3 4 5 6 7 8 9"
ENCODERS = {
    "zlib": by_module("gzip", range(1, 10)),
    "zlib, any settings": by_odd_zlib,
    "GNU gzip": by_command("gzip", "-nc", "-{}", levels=ONE_TO_NINE),
    "zlib-ng": by_module("zlib_ng.gzip_ng", range(1, 10)),
    "ISA-L": by_module("isal.igzip", range(4)),
    "libdeflate": by_command("libdeflate-gzip", "-c", "-{}", levels=f"{ONE_TO_NINE} 10 11 12"),
    "zopfli": by_command("zopfli", "-c", "--i3"),
    "7-Zip": by_command("7zz", "a", "-tgzip", "-mmt1", "-mx{}", "-so", "-an", levels="1 5 9"),
}


def unpacked(data: bytes) -> unpack.Unpacking | None:
    return unpack.unpack(data, Unpacked().most_unpacked(len(data)), (), lambda: None)


def restored_size(data: bytes) -> int:
    blob = kt_coder.compress(data, threads=1)
    if kt_coder.decompress(blob, threads=1) != data:
        raise click.ClickException("a round trip failed")
    return len(blob)


def size_left_alone(data: bytes) -> int:
    coded = LEAVES_ALONE.encode(data, len(data))
    return len(header_for(coded.model, data, coded.payload, True).pack() + coded.payload)


def both_ways(model: Model, data: Buffer) -> tuple[float, float]:
    """The CPU time to encode, and to decode."""
    coded = model.encode(data, len(data))
    encode = partial(model.encode, data, len(data))
    decode = partial(coded.model.decode, coded.payload, len(data))
    return call_seconds(encode, RUNS), call_seconds(decode, RUNS)


def files_in(paths: Iterable[Path]) -> list[Path]:
    found = (each for path in paths for each in (path.rglob("*") if path.is_dir() else [path]))
    return sorted(each for each in found if each.is_file() and not each.is_symlink())


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("sources", nargs=-1, type=EXISTING)
def containers(sources: tuple[Path, ...]) -> None:
    """Each file at level 5: its time over that of its unpacked contents."""
    click.echo("| file | bytes | contents | records | compress | decompress |")
    click.echo("|---|--:|--:|--:|--:|--:|")
    for path in files_in(sources):
        data = path.read_bytes()
        if not (found := unpacked(data)):
            click.echo(f"| {path.name} | {len(data):,} | nothing to unpack |")
            continue
        sizes = len(data), len(found.data), sum(len(layer.record) for layer in found.layers)
        contents = both_ways(LEAVES_ALONE.told_of(found.arrays), found.data)
        ratios = (own / other for own, other in zip(both_ways(Mix(), data), contents, strict=True))
        cells = *(f"{size:,}" for size in sizes), *(f"{ratio:.2f}" for ratio in ratios)
        click.echo(f"| {path.name} | {' | '.join(cells)} |")


def summarise(name: str, files: Iterable[bytes]) -> None:
    """A file counts as rebuilt if it is when forced to be, whether or not that pays."""
    total: Counter[str] = Counter()
    for data in files:
        size, alone = restored_size(data), size_left_alone(data)
        total.update(files=1, bytes=len(data), size=size, alone=alone, larger=size > alone)
        with mock.patch.object(unpack, "_HOPEFUL", unpack._Terms(0, 1000)):
            if found := unpacked(data):
                total.update(rebuilt=1, records=len(found.layers[0].record))
    counts = (f"{total[key]:,}" for key in ("files", "rebuilt", "larger", "bytes"))
    shares = (f"{total[key] / total['bytes']:.1%}" for key in ("records", "alone", "size"))
    click.echo(f"| {name} | {' | '.join([*counts, *shares])} |")


@main.command()
@click.argument("sources", nargs=-1, type=EXISTING, required=True)
@click.option("--count", default=100, help="Streams from each encoder.")
@click.option("--encoder", "names", multiple=True, type=click.Choice(ENCODERS))
def encoders(sources: tuple[Path, ...], count: int, names: tuple[str, ...]) -> None:
    """Round-trip files drawn from SOURCES, after each encoder has deflated them at any level."""
    paths = [path for path in files_in(sources) if SMALLEST <= path.stat().st_size <= LARGEST]
    click.echo(HEADINGS)
    for name in names or ENCODERS:
        rng = random.Random(name)
        drawn = rng.sample(paths, min(count, len(paths)))
        summarise(name, (ENCODERS[name](path.read_bytes(), rng) for path in drawn))


if __name__ == "__main__":
    main()
