"""What planning gains on archives and repeats, and what it costs."""

import io
import lzma
import random
import statistics
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
from timing import call_seconds

import kt_coder
from kt_coder.planning.planner import plan_block

EXISTING = click.Path(exists=True, path_type=Path)


def size_of(data: bytes) -> int:
    blob = kt_coder.compress(data)
    if kt_coder.decompress(blob) != data:
        raise click.ClickException("a round trip failed")
    return len(blob)


def files_in(path: Path) -> list[Path]:
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("sources", nargs=-1, type=EXISTING)
def archives(sources: tuple[Path, ...]) -> None:
    """Each tar file or folder as one tar, and as its members joined, against them apart."""
    click.echo(
        "| archive | members apart | as a tar | joined, with no headers |\n|---|--:|--:|--:|"
    )
    for source in sources:
        packed = io.BytesIO() if source.is_dir() else io.BytesIO(source.read_bytes())
        if source.is_dir():
            with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
                archive.add(source, source.name)
        with tarfile.open(fileobj=io.BytesIO(packed.getvalue())) as archive:
            members = [archive.extractfile(each).read() for each in archive if each.isfile()]
        apart = sum(map(size_of, members))
        ratios = (size_of(data) / apart for data in (packed.getvalue(), b"".join(members)))
        click.echo(f"| {source.name} | {apart:,} | {' | '.join(f'{r:.3f}' for r in ratios)} |")


def shuffled_repeats(sources: tuple[Path, ...]) -> Iterator[tuple[str, bytes]]:
    rng = random.Random(0)
    for source in sources:
        data = source.read_bytes()
        data = data[len(data) // 24 * 6 :]  # past any header, and in step with the samples
        for count, size, times in (10, 61_440, 5), (40, 6144, 20):
            pieces = [data[start : start + size] for start in range(0, count * size, size)] * times
            rng.shuffle(pieces)
            yield f"{source.name}: {count} pieces of {size:,}, {times} times", b"".join(pieces)
    pool = [rng.randbytes(16) for _ in range(20_000)]
    for count in 20_000, 200_000, 2_000_000:
        yield f"{count:,} keys from a pool of 20,000", b"".join(rng.choices(pool, k=count))


@main.command()
@click.argument("sources", nargs=-1, type=EXISTING)
def repeats(sources: tuple[Path, ...]) -> None:
    """Shuffled repeats of pieces of each sound or image file, and of random 16-byte keys."""
    click.echo("| input | bytes | against xz -6 |\n|---|--:|--:|")
    for name, data in shuffled_repeats(sources):
        click.echo(
            f"| {name} | {(size := size_of(data)):,} | {size / len(lzma.compress(data)):.3f} |"
        )


@main.command()
@click.argument("sources", nargs=-1, type=EXISTING)
def time(sources: tuple[Path, ...]) -> None:
    """Planning as a share of `compress`, in a warm process, on each file of 1 MB or more."""
    paths = [path for source in sources for path in files_in(source) if path.stat().st_size >= 1e6]
    click.echo(f"{len(paths)} files\n\n| level | median | most | over a tenth |\n|--:|--:|--:|---|")
    for level in range(1, 6):
        shares = {}
        for path in paths:
            data = path.read_bytes()[: 16 << 20]  # one block
            whole = call_seconds(partial(kt_coder.compress, data, level=level, threads=1), 2)
            shares[path.name] = call_seconds(partial(plan_block, data, level), 3) / whole
        over = ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share > 0.1)
        median, most = statistics.median(shares.values()), max(shares.values())
        click.echo(f"| {level} | {median:.1%} | {most:.1%} | {over or 'none'} |")


if __name__ == "__main__":
    main()
