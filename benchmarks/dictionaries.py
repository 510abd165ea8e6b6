"""Dictionaries against zstd's: on the lines of files, and on new versions. Needs Linux and `zstd`.

    python benchmarks/dictionaries.py messages FILE... [--level N]
    python benchmarks/dictionaries.py patch OLD NEW [--level N]

Rivals take turns, and each ratio of times is the median of those turns' ratios of CPU time.
"""

import argparse
import itertools
import statistics
import tempfile
from collections.abc import Callable
from compression import zstd
from pathlib import Path

from timing import KTC, call_seconds, command_cost

import kt_coder

SAMPLE, MESSAGE = 300_000, 200  # bytes
ZSTD_SIZES = 16 << 10, 48 << 10, 110 << 10, SAMPLE  # it gets the best of these dictionaries
TURNS = 7


def ratio(ours: Callable[[], object], theirs: Callable[[], object]) -> float:
    return statistics.median(call_seconds(ours, 1) / call_seconds(theirs, 1) for _ in range(TURNS))


def zstd_bytes(sample: list[bytes], lines: list[bytes], size: int) -> int:
    trained = zstd.train_dict(sample, size).as_digested_dict
    compressor = zstd.ZstdCompressor(19, zstd_dict=trained)
    return sum(len(compressor.compress(line, compressor.FLUSH_FRAME)) for line in lines)


def messages(path: Path, level: int) -> float:
    """The first lines are the sample, and the rest are the messages."""
    lines = path.read_bytes().splitlines(keepends=True)
    count = sum(end <= SAMPLE for end in itertools.accumulate(map(len, lines)))
    sample, lines = lines[:count], lines[count:]
    words, joined = kt_coder.Dictionary(b"".join(sample), level), b"".join(lines)
    blobs = list(map(words.pack, lines))
    assert list(map(words.unpack, blobs)) == lines
    ours, theirs = sum(map(len, blobs)), min(zstd_bytes(sample, lines, n) for n in ZSTD_SIZES)

    pieces = [joined[start : start + MESSAGE] for start in range(0, len(joined), MESSAGE)]
    blobs, whole = list(map(words.pack, pieces)), kt_coder.compress(joined)
    pack = ratio(
        lambda: list(map(words.pack, pieces)), lambda: kt_coder.compress(joined, threads=1)
    )
    unpack = ratio(lambda: list(map(words.unpack, blobs)), lambda: kt_coder.decompress(whole, 1))
    each = call_seconds(lambda: list(map(words.pack, pieces)), 2) / len(pieces)
    sizes = (f"{size / len(lines):,.1f}" for size in (len(joined), theirs, ours))
    figures = *sizes, f"{ours / theirs:.2f}", f"{1e6 * each:.0f}", f"{pack:.1f}", f"{unpack:.1f}"
    print("|", " | ".join((path.name, *figures)), "|", flush=True)
    return ours / theirs


def patch(old: Path, new: Path, level: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs, alone, restored = (Path(scratch, name) for name in "abcd")
        compress = [KTC, "compress", f"-{level}", "-T1", "-c", new]
        decompress = [KTC, "decompress", "-T1", "-c", "--patch-from", old, ours]
        turns = [
            (
                command_cost([*compress, "--patch-from", old], stdout=ours).cpu_seconds,
                command_cost(decompress, stdout=restored).cpu_seconds,
                command_cost(compress, stdout=alone).cpu_seconds,
            )
            for _ in range(3)
        ]
        assert restored.read_bytes() == new.read_bytes()
        rival = command_cost(["zstd", "-19", "-c", f"--patch-from={old}", new], stdout=theirs)
        sizes = (f"{path.stat().st_size:,}" for path in (new, alone, theirs, ours))
        times = (
            f"{seconds:.2f}" for seconds in (rival.cpu_seconds, *map(min, zip(*turns, strict=True)))
        )
        share = statistics.median(turn[0] / turn[2] for turn in turns)
        print("|", " | ".join((new.name, *sizes, *times, f"{share:.2f}")), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=("messages", "patch"))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--level", type=int, default=5)
    given = parser.parse_args()
    if given.job == "messages":
        print("| lines of | plain | zstd | pack | ratio | µs | packing | unpacking |")
        ratios = [messages(file, given.level) for file in given.files]
        print(f"geometric mean: {statistics.geometric_mean(ratios):.3f}")
    else:
        print("| new | plain | alone | zstd | patch | s: zstd | patch | restore | alone | ratio |")
        patch(*given.files, given.level)
