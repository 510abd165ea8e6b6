"""Size, speed and memory on a corpus folder, beside every peer that is installed.

    python benchmarks/compressors.py CORPUS [--only NAME]... [--chart FILE] [--per-file] [--worst N]

Each file is compressed alone, on one thread, and every round trip is checked. Speed is the whole
process's CPU time. The tools take turns file by file, so they share the machine's noise.
"""

import filecmp
import math
import shutil
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import click
from frontier_chart import draw_frontier
from timing import KTC, Cost, command_cost

ORIGINAL, PACKED, RESTORED = Path("file"), Path("packed.zpaq"), Path("restored")


class Tool(NamedTuple):
    program: str
    compress: Callable[[], Cost]  # ORIGINAL to PACKED
    decompress: Callable[[], Cost]  # PACKED to RESTORED


class Result(NamedTuple):
    size: int
    compress_seconds: float
    decompress_seconds: float
    peak_bytes: int


def filter_tool(program: str, compress: str, decompress: str) -> Tool:
    return Tool(
        program,
        lambda: command_cost([program, *compress.split()], ORIGINAL, PACKED),
        lambda: command_cost([program, *decompress.split()], PACKED, RESTORED),
    )


def ktc(options: str) -> Tool:
    return filter_tool(str(KTC), f"compress -T1 {options}", "decompress -T1")


TOOLS = {
    **{f"ktc -{level}": ktc(f"-{level}") for level in range(1, 10)},
    **{
        name: ktc(f"-m {name}")
        for name in ("kt", "nml", "markov", "stubborn", "tree", "piecewise", "ctw")
    },
    "zpaq -m5": Tool(
        "zpaq",
        lambda: command_cost(["zpaq", "a", PACKED, ORIGINAL, "-m5", "-t1", "-noattributes"]),
        lambda: command_cost(["zpaq", "x", PACKED, ORIGINAL, "-to", RESTORED, "-t1"]),
    ),
    "bzip3": filter_tool("bzip3", "-e -c", "-d -c"),
    "PPMd": Tool(
        "7zz",
        lambda: command_cost(
            ["7zz", "a", "-t7z", "-m0=PPMd:o=16:mem=256m", "-mmt=1", PACKED, ORIGINAL]
        ),
        lambda: command_cost(["7zz", "e", "-t7z", "-so", "-mmt=1", PACKED], stdout=RESTORED),
    ),
    "xz -6": filter_tool("xz", "-6 -T1", "-d -T1"),
    "xz -9e": filter_tool("xz", "-9e -T1", "-d -T1"),
    "zstd -19": filter_tool("zstd", "-19 --single-thread", "-d"),
    "gzip -9": filter_tool("gzip", "-9", "-d"),
}
USUAL = [
    *(f"ktc -{level}" for level in (1, 2, 5, 9)),
    *("zpaq -m5", "bzip3", "PPMd", "xz -6", "zstd -19", "gzip -9"),
]


def round_trip(name: str, path: Path) -> Result:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copyfile(path, ORIGINAL)
        forth, back = TOOLS[name].compress(), TOOLS[name].decompress()
        if not filecmp.cmp(ORIGINAL, RESTORED, shallow=False):
            raise click.ClickException(f"{name} did not restore {path}")
        peak = max(forth.peak_bytes, back.peak_bytes)
        return Result(PACKED.stat().st_size, forth.cpu_seconds, back.cpu_seconds, peak)


def summed(results: list[Result]) -> Result:
    sizes, forth, back, peaks = zip(*results, strict=True)
    return Result(sum(sizes), sum(forth), sum(back), max(peaks))


def print_table(title: str, sizes: list[int], results: dict[str, list[Result]]) -> None:
    click.echo(f"\n{title}: {sum(sizes):,} bytes\n")
    click.echo("| tool | bytes | geometric mean | compress MB/s | decompress MB/s | peak MB |")
    click.echo("|---|--:|--:|--:|--:|--:|")
    for name, each in results.items():
        total, megabytes = summed(each), sum(sizes) / 1e6
        mean = math.exp(sum(math.log(result.size) for result in each) / len(each))
        click.echo(
            f"| {name} | {total.size:,} | {mean:,.0f} | {megabytes / total.compress_seconds:.3f} "
            f"| {megabytes / total.decompress_seconds:.3f} | {total.peak_bytes / 1e6:.0f} |"
        )


def print_worst(paths: list[Path], results: dict[str, list[Result]], count: int) -> None:
    sizes = zip(*([result.size for result in each] for each in results.values()), strict=True)
    ratios = [own / min(others) for own, *others in sizes]
    click.echo("\n| file | against the smallest of the others |\n|---|--:|")
    for ratio, path in sorted(zip(ratios, paths, strict=True), reverse=True)[:count]:
        click.echo(f"| {path.name} | {ratio:.3f} |")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(list(TOOLS)), help="Run just this tool.")
@click.option("--chart", type=click.Path(path_type=Path), help="Draw size against speed.")
@click.option("--per-file", is_flag=True, help="Print a table for each file too.")
@click.option("--worst", default=0, help="List so many files on which the first tool does worst.")
def main(
    corpus: Path, only: tuple[str, ...], chart: Path | None, per_file: bool, worst: int
) -> None:
    names = [name for name in only or USUAL if shutil.which(TOOLS[name].program)]
    paths = sorted(path for path in corpus.rglob("*") if path.is_file())
    if not paths or not names:
        raise click.ClickException("there is no file to compress, or no tool to do it")
    command_cost([KTC, "compile", "--all"])
    sizes = [path.stat().st_size for path in paths]
    results: dict[str, list[Result]] = {name: [] for name in names}
    for path, size in zip(paths, sizes, strict=True):
        for name in names:
            results[name].append(round_trip(name, path))
        if per_file:
            print_table(path.name, [size], {name: each[-1:] for name, each in results.items()})
    print_table(corpus.name, sizes, results)
    if worst:
        print_worst(paths, results, worst)
    if chart:
        totals = {name: summed(each)[:3] for name, each in results.items()}
        draw_frontier(chart, corpus.name, sum(sizes), totals)


if __name__ == "__main__":
    main()
