"""How often and how fast `identify` is right.

    python benchmarks/identification.py trials
    python benchmarks/identification.py identify FILE...    files of 10 MB or more; needs zpaq

Times are whole-process CPU time on one thread, with kernels already compiled.
"""

import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from timing import KTC, command_cost

TRIALS = 100


def trials() -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from support.planted import random_machine, sample, table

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


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["trials"]:
            trials()
        case ["identify", *names] if names:
            with tempfile.TemporaryDirectory() as folder:
                time_identify([*map(Path, names)], Path(folder))
        case _:
            sys.exit(__doc__)
