"""How often and how fast `identify` is right, and how fast the exact-count models code.

    python benchmarks/identification.py trials
    python benchmarks/identification.py identify FILE...    files of 10 MB or more; needs zpaq
    python benchmarks/identification.py models FILE...

Times are whole-process CPU time on one thread, with kernels already compiled.
"""

import filecmp
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from timing import KTC, command_cost

TRIALS = 100
MODELS = ["markov:order=1", "markov:order=2", "markov:order=3", "stubborn", "mix"]


def trials() -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from planted import random_machine, sample, table

    from kt_coder import identify

    def named(kind: str, size: int, seed: int) -> bool:
        machine = random_machine(kind, size, seed)
        return identify(sample(machine, 100_000, seed)).hypothesis.machine == machine

    seeds = range(1000, 1000 + TRIALS)  # apart from those that the tests use
    for order in range(5):
        print(f"chain of order {order}:", sum(named("chain", order, seed) for seed in seeds))
    print("period 2 to 16:", sum(named("pattern", 2 + seed % 15, seed) for seed in seeds))
    for widest in (16, 256):
        widths = {seed: random.Random(seed).randint(2, widest) for seed in seeds}
        found = (
            identify(table(width, 50_000 // width, seed), "bytes").row_length == width
            for seed, width in widths.items()
        )
        print(f"row length 2 to {widest}:", sum(found))


def time_identify(files: Sequence[Path], scratch: Path) -> None:
    print("| file | zpaq -m5, 1 MB | identify, 1 MB | ratio | identify, 10 MB | its peak memory |")
    for path in files:
        small, large = scratch / "small", scratch / "large"
        with path.open("rb") as source:
            large.write_bytes(source.read(10**7))
        small.write_bytes(large.read_bytes()[: 10**6])
        command_cost([KTC, "identify", __file__])
        peer = command_cost(["zpaq", "a", scratch / f"{path.name}.zpaq", small, "-m5", "-t1"])
        short, long = (command_cost([KTC, "identify", sample]) for sample in (small, large))
        print(
            f"| {path.name} | {peer.cpu_seconds:.2f} s | {short.cpu_seconds:.2f} s "
            f"| {short.cpu_seconds / peer.cpu_seconds:.2f} | {long.cpu_seconds:.1f} s "
            f"| {long.peak_bytes / 1e6:.0f} MB |"
        )


def time_models(files: Sequence[Path], scratch: Path) -> None:
    packed, restored = scratch / "packed", scratch / "restored"

    def round_trip(model: str, path: Path) -> tuple[int, float, float, int]:
        there = command_cost([KTC, "compress", "-T1", "-m", model], path, packed)
        back = command_cost([KTC, "decompress", "-T1"], packed, restored)
        if not filecmp.cmp(path, restored, shallow=False):
            sys.exit(f"{model} did not restore {path}")
        peak = max(there.peak_bytes, back.peak_bytes)
        return packed.stat().st_size, there.cpu_seconds, back.cpu_seconds, peak

    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print("| model | bytes | compress MB/s | decompress MB/s | peak memory |")
    for model in MODELS:
        round_trip(model, Path(__file__))
        sizes, there, back, peaks = zip(*(round_trip(model, path) for path in files), strict=True)
        print(
            f"| `{model}` | {sum(sizes):,} | {megabytes / sum(there):.1f} "
            f"| {megabytes / sum(back):.1f} | {max(peaks) / 1e6:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    jobs = {"identify": time_identify, "models": time_models}
    match sys.argv[1:]:
        case ["trials"]:
            trials()
        case [job, *names] if job in jobs and names:
            with tempfile.TemporaryDirectory() as folder:
                jobs[job]([*map(Path, names)], Path(folder))
        case _:
            sys.exit(__doc__)
