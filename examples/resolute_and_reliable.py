"""Stubborn settles where Max wavers, and both soon guess as well as the source does.

Each trial draws bits from a coin of the class. Two of the coins are nearly alike and equally
simple, so their scores cross again and again: Max follows every crossing, Stubborn does not.

    python examples/resolute_and_reliable.py [TRIALS]
"""

import random
import sys
from collections import defaultdict
from statistics import fmean

from kt_coder.theory.stubborn import Max, Stubborn
from kt_coder.theory.stubborn_bounds import excess_mistakes_bound, switches_bound
from kt_coder.theory.stubborn_rule import machine_size

BIASES = [0.1, 0.9, 0.49, 0.51]
SOURCE = 3
LENGTHS = [30, 100, 300, 1000, 3000, 10_000]


class Coin:
    def __init__(self, p_one: float) -> None:
        self.p_one = p_one

    def predict(self) -> float:
        return self.p_one

    def update(self, bit: int) -> None:
        """A coin has no memory."""


def simulate(rule_class: type[Stubborn], trials: int) -> dict[int, tuple[float, float]]:
    """Mean switches and mean excess mistakes at each of `LENGTHS`."""
    p_one = BIASES[SOURCE]
    switches, excesses = defaultdict(list), defaultdict(list)
    for seed in range(trials):
        rng, rule, excess = random.Random(seed), rule_class([Coin(p) for p in BIASES]), 0.0
        for length in range(1, LENGTHS[-1] + 1):
            # What disagreeing with the source costs on average: the same mean, with less noise.
            excess += abs(2 * p_one - 1) * (rule.guess() != (p_one >= 0.5))
            rule.update(rng.random() < p_one)
            if length in LENGTHS:
                switches[length].append(len(rule.switches))
                excesses[length].append(excess)
    return {length: (fmean(switches[length]), fmean(excesses[length])) for length in LENGTHS}


def main(trials: int = 25) -> None:
    stubborn, eager = simulate(Stubborn, trials), simulate(Max, trials)
    size = machine_size(SOURCE)
    print(f"Coins {BIASES}, data from {BIASES[SOURCE]}, means of {trials} seeded trials\n")
    print(f"{'':6}{'switches':>26}{'excess mistakes':>34}")
    print(f"{'bits':>6}" + f"{'Stubborn':>14}{'bound':>8}{'Max':>8}" * 2)
    for length in LENGTHS:
        bounds = switches_bound(size), excess_mistakes_bound(length, size)
        columns = zip(stubborn[length], bounds, eager[length], strict=True)
        print(f"{length:6}" + "".join(f"{s:14.2f}{bound:8.0f}{m:8.2f}" for s, bound, m in columns))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
