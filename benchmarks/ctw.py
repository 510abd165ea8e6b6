"""Size and speed of `ktc compress -m ctw` beside zpaq -m5, on each file of a folder.

    python benchmarks/ctw.py FOLDER

Times are whole-process CPU time on one thread. Sizes include each program's container.
"""

import filecmp
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import KTC, Cost, command_cost


class Result(NamedTuple):
    size: int
    compress: Cost
    decompress: Cost


def run_ctw(source: Path, scratch: Path) -> Result:
    packed, restored = scratch / "packed", scratch / "restored"
    compress = command_cost([KTC, "compress", "-m", "ctw", "-T1"], source, packed)
    decompress = command_cost([KTC, "decompress", "-T1"], packed, restored)
    assert filecmp.cmp(source, restored, shallow=False)
    return Result(packed.stat().st_size, compress, decompress)


def run_zpaq(source: Path, scratch: Path) -> Result:
    packed, restored = scratch / "packed.zpaq", scratch / "restored"
    compress = command_cost(["zpaq", "a", packed, source, "-m5", "-t1", "-noattributes"])
    decompress = command_cost(["zpaq", "x", packed, source, "-to", restored, "-t1"])
    assert filecmp.cmp(source, restored, shallow=False)
    return Result(packed.stat().st_size, compress, decompress)


def main(folder: str) -> None:
    sources = sorted(path for path in Path(folder).resolve().iterdir() if path.stat().st_size)
    programs = {"ctw": run_ctw, "zpaq -m5": run_zpaq}
    results: dict[str, list[Result]] = {name: [] for name in programs}
    with tempfile.TemporaryDirectory() as scratch:
        run_ctw(sources[0], Path(scratch))  # compiles the kernels
    for source in sources:
        for name, run in programs.items():
            with tempfile.TemporaryDirectory() as scratch:
                results[name].append(run(source, Path(scratch)))
    sizes = [source.stat().st_size for source in sources]
    print(
        f"{'':10}{'bytes':>11}{'mean bits a byte':>18}{'MB/s in':>9}{'MB/s out':>10}{'peak MB':>9}"
    )
    for name, rows in results.items():
        rate = statistics.mean(8 * row.size / size for row, size in zip(rows, sizes, strict=True))
        speed_in = sum(sizes) / 1e6 / sum(row.compress.cpu_seconds for row in rows)
        speed_out = sum(sizes) / 1e6 / sum(row.decompress.cpu_seconds for row in rows)
        peak = max(row.compress.peak_bytes for row in rows) / 1e6
        total = sum(row.size for row in rows)
        print(f"{name:10}{total:>11,}{rate:>18.4f}{speed_in:>9.2f}{speed_out:>10.2f}{peak:>9.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
