"""How often `identify` names a planted machine or row length.

python benchmarks/identification.py
"""

import random
import sys
from pathlib import Path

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


if __name__ == "__main__":
    trials()
