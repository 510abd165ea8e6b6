"""What a short run pays: starting a command, a call on a few bytes, and compiling. Needs Linux.

    python benchmarks/fixed_costs.py start FILE...
    python benchmarks/fixed_costs.py calls FILE... --against OLD_VENV/bin/python
    python benchmarks/fixed_costs.py first FILE...

Rivals take turns, and each ratio is the median of those turns' ratios of CPU time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import KTC, command_cost

TURNS = 15
NUMBA = [sys.executable, "-c", "import numba"]

# For each line "size path", prints the bytes and the seconds of a call, over pieces of a file.
CALLER = """
import sys, time, kt_coder
for line in sys.stdin:
    size, path = line.strip().split(" ", 1)
    with open(path, "rb") as file:
        file.seek(file.seek(0, 2) // 4)
        pieces = [file.read(int(size)) for _ in range(50_000 // (int(size) + 150))]
    start = time.process_time()
    blobs = [kt_coder.compress(piece) for piece in pieces]
    middle = time.process_time()
    assert [kt_coder.decompress(blob) for blob in blobs] == pieces
    totals = sum(map(len, blobs)), middle - start, time.process_time() - middle
    print(*(total / len(pieces) for total in totals), flush=True)
"""


def start(path: Path) -> None:
    """On the file's first kilobyte."""
    with tempfile.TemporaryDirectory() as scratch:
        source, packed = Path(scratch, "data"), Path(scratch, "data.ktc")
        source.write_bytes(path.read_bytes()[:1000])
        command_cost([KTC, "compress", source])
        commands = NUMBA, [KTC, "compress", "-c", source], [KTC, "decompress", "-c", packed]
        turns = [[command_cost(each).cpu_seconds for each in commands] for _ in range(TURNS)]
    for index, name in enumerate(("import numba", "compress", "decompress")):
        ratio = statistics.median(turn[index] / turn[0] for turn in turns)
        print(f"{path.name}, {name}: {1000 * min(t[index] for t in turns):.0f} ms, {ratio:.3f}")


def calls(path: Path, against: str) -> None:
    def ask(caller: subprocess.Popen[str], size: int) -> list[float]:
        print(size, path, file=caller.stdin, flush=True)
        return list(map(float, caller.stdout.readline().split()))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-P", "-c", CALLER], **pipes) as ours,
        subprocess.Popen([against, "-P", "-c", CALLER], **pipes) as theirs,
    ):
        for size in 100, 1000, 10_000:
            turns = [(ask(ours, size), ask(theirs, size)) for _ in range(TURNS)]
            line = f"{path.name}, {size:,}: {turns[0][0][0]:.1f} bytes against {turns[0][1][0]:.1f}"
            for index, name in (1, "compress"), (2, "decompress"):
                ratio = statistics.median(new[index] / old[index] for new, old in turns)
                line += f"; {name} {1e6 * min(new[index] for new, _ in turns):.0f} µs, {ratio:.2f}"
            print(line)


def first(path: Path) -> None:
    """Compressing with an empty cache, less the same with a full one, between two `NUMBA`s."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["KT_CODER_CACHE"] = cache
        command = [KTC, "compress", "-T1", "-c", path]
        before, cold, after, warm = (command_cost(c).cpu_seconds for c in [NUMBA, command] * 2)
        kernels = len(os.listdir(cache))
    ratio = 2 * (cold - warm) / (before + after)
    print(f"{path.name}: {kernels} kernels, {cold - warm:.1f} s, {ratio:.0f} imports of Numba")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=("start", "calls", "first"))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--against", default=sys.executable)
    given = parser.parse_args()
    for file in given.files:
        if given.job == "calls":
            calls(file, given.against)
        else:
            {"start": start, "first": first}[given.job](file)
