"""What context trees cost: the `tree` model, `identify`, and the bound on `mix`.

    python benchmarks/trees.py genome FILE    beside ctw and xz, and at ten times the length
    python benchmarks/trees.py bound FILE...  the share of level 5's time

FILE of the first is a genome with no header or line ends, such as the Large corpus's E.coli. The
longer one is ten copies, each with a tenth of its letters changed.
Times are CPU time on one thread.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import KTC, command_cost

import kt_coder
from kt_coder.models.mix import fallback

ROUNDS = 3
TREE, CTW = ([KTC, "compress", "-T1", "-m", name] for name in ("tree:depth=10", "ctw"))


def genome(source: Path, scratch: Path) -> None:
    letters, rng = np.fromfile(source, np.uint8), np.random.default_rng(0)
    with (longer := scratch / "longer").open("wb") as file:
        for _ in range(10):
            changed = np.where(rng.random(len(letters)) < 0.1, rng.permutation(letters), letters)
            file.write(changed.tobytes())
    restore = [KTC, "decompress", "-T1"]
    jobs = {  # each with the file that it reads, if not the genome
        "tree": (TREE, None),
        "ctw": (CTW, None),
        "tree, decompress": (restore, scratch / "tree"),
        "ctw, decompress": (restore, scratch / "ctw"),
        "identify": ([KTC, "identify", "-"], None),
        "xz -6": (["xz", "-6", "-T1"], None),
        "level 5": ([KTC, "compress", "-T1"], None),
    }
    for path, rounds in (source, 1 + ROUNDS), (longer, 1):
        runs = [
            [
                command_cost(job, given or path, scratch / name)
                for name, (job, given) in jobs.items()
            ]
            for _ in range(rounds)
        ]
        print(f"{path.stat().st_size:,} letters")
        for name, costs in zip(jobs, zip(*runs[-ROUNDS:], strict=True), strict=True):
            seconds = statistics.median(cost.cpu_seconds for cost in costs)
            size = (scratch / name).stat().st_size
            print(f"| {name} | {seconds:.2f} s | {costs[0].peak_bytes / 1e6:.0f} MB | {size:,} |")


def bound(paths: list[Path]) -> None:
    """Counting is timed inside the run. Where the tree wins, coding with it is not counted."""
    counting, count = [0.0], fallback._tree_lengths

    def timed(*arguments: object) -> tuple[float, float]:
        start = time.process_time()
        lengths = count(*arguments)
        counting[0] += time.process_time() - start
        return lengths

    fallback._tree_lengths, whole = timed, 0.0
    for path in paths:
        data, before = path.read_bytes(), counting[0]
        kt_coder.compress(data[: 1 << 20], threads=1)
        counting[0], start = before, time.process_time()
        kt_coder.compress(data, threads=1)
        whole += (spent := time.process_time() - start)
        added = counting[0] - before
        print(f"| {path.name} | {len(data):,} | {added / (spent - added):.1%} |", flush=True)
    print(f"| all | | {counting[0] / (whole - counting[0]):.1%} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["genome", name]:
            with tempfile.TemporaryDirectory() as folder:
                genome(Path(name), Path(folder))
        case ["bound", *names] if names:
            bound([*map(Path, names)])
        case _:
            sys.exit(__doc__)
