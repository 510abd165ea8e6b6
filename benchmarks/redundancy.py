"""What `ktc redundancy` costs: beside `ktc compress`, and at ten times the size.

python benchmarks/redundancy.py CORPUS_FOLDER [--scale-from MB]
"""

import argparse
import bz2
import gzip
import json
import lzma
import tempfile
from compression import zstd
from functools import partial
from pathlib import Path

from timing import KTC, call_seconds, command_cost

MEMLIMIT_MIB = 512


def warm_up(files: list[Path], scratch: Path) -> None:
    """Each kind of file may need a kernel of its own, and compiling is not to be timed."""
    excerpts = [scratch / str(number) for number in range(len(files))]
    for file, excerpt in zip(files, excerpts, strict=True):
        excerpt.write_bytes(head(file, 200_000))
    command_cost([KTC, "compress", "-c", *excerpts])
    command_cost([KTC, "redundancy", *excerpts])


def head(file: Path, size: int) -> bytes:
    with file.open("rb") as source:
        return source.read(size)


def compare_with_compress(files: list[Path]) -> None:
    compress = command_cost([KTC, "compress", "-T1", "-c", *files]).cpu_seconds
    measure = command_cost([KTC, "redundancy", "-T1", *files]).cpu_seconds
    peers = sum(map(peer_seconds, files))
    print(f"{len(files)} files, {sum(file.stat().st_size for file in files):,} bytes; CPU seconds")
    print(f"  ktc compress             {compress:8.2f}")
    print(f"  gzip, bzip2, xz and zstd {peers:8.2f}")
    print(f"  ktc redundancy           {measure:8.2f}")
    print(f"  less the peers, that is {(measure - peers) / compress:.2f} x ktc compress")


def peer_seconds(file: Path) -> float:
    data = file.read_bytes()
    peers = gzip.compress, bz2.compress, lzma.compress, partial(zstd.compress, level=19)
    return call_seconds(lambda: [compress(data) for compress in peers], repeats=1)


def scale(files: list[Path], size: int, scratch: Path) -> None:
    print(f"one file, --memlimit {MEMLIMIT_MIB}M")
    print("         bytes  CPU s  CPU s/MB  peak MiB  most blocks")
    shares = [min(size // len(files), file.stat().st_size // 10) for file in files]
    for factor in 1, 10:
        sample, results = scratch / "sample", scratch / "results"
        with sample.open("wb") as sink:  # some of each file, so both sizes hold the same kinds
            for file, share in zip(files, shares, strict=True):
                sink.write(head(file, factor * share))
        options = ["-T1", "--memlimit", f"{MEMLIMIT_MIB}M", "--format", "json"]
        seconds, peak = command_cost([KTC, "redundancy", sample, *options], stdout=results)
        blocks = max(row["blocks"] for row in json.loads(results.read_text())["rows"])
        length = sample.stat().st_size
        print(f"{length:14,}{seconds:7.1f}{seconds / length * 1e6:10.2f}{peak >> 20:10}{blocks:13}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scale-from", type=float, metavar="MB", help="time this size, then 10 x")
    arguments = parser.parse_args()
    files = sorted(path for path in arguments.corpus.rglob("*") if path.is_file())
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(files, Path(scratch))
        if arguments.scale_from:
            scale(files, int(arguments.scale_from * 1e6), Path(scratch))
        else:
            compare_with_compress(files)


if __name__ == "__main__":
    main()
