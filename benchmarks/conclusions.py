"""How often `identify` is right about a sequence's order, its fit and its entropy.

    python benchmarks/conclusions.py order    beside BIC
    python benchmarks/conclusions.py fit      on sources inside and outside its classes

The seeds are apart from those that the tests use.
"""

import math
import sys
from pathlib import Path

from kt_coder import identify
from kt_coder.theory.code_lengths import best_bits
from kt_coder.theory.pieces import chain_counts

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import planted

SEEDS = range(1000, 1100)
LENGTH = 20_000
MOST_BIC_ORDER = 5


def bic_order(symbols: list[int], alphabet: int) -> int:
    def score(order: int) -> float:
        data = bytes(symbols[MOST_BIC_ORDER - order :])  # every order scores the same symbols
        loss_bits = best_bits(chain_counts(data, len(data), alphabet, order))
        return loss_bits + alphabet**order * (alphabet - 1) / 2 * math.log2(len(symbols))

    return min(range(MOST_BIC_ORDER + 1), key=score)


def orders() -> None:
    print("| rows | letters | order 0 | order 1 | order 2 | order 3 |   (identify / BIC)")
    for name, concentration in ("even", 1.0), ("faint", 30.0):
        for alphabet in range(3, 7):
            cells = []
            for order in range(4):
                ours = theirs = 0
                for seed in SEEDS:
                    rows = planted.random_rows(alphabet, order, seed, concentration)
                    symbols = planted.chain(alphabet, order, LENGTH, seed, rows)
                    ours += identify(symbols).hypothesis.machine[:2] == (order, 1)
                    theirs += bic_order(symbols, alphabet) == order
                cells.append(f"{ours} / {theirs}")
            print(f"| {name} | {alphabet} | {' | '.join(cells)} |", flush=True)


def fit() -> None:
    rejected = changed = failed = 0
    for seed in range(1000, 2000):
        alphabet, order, length = 2 + seed % 5, seed // 5 % 4, (500, 5000, 20_000)[seed // 20 % 3]
        symbols = planted.chain(alphabet, order, length, seed)
        result = identify(symbols, alphabet=alphabet)
        entropy = planted.conditional_entropy(symbols, planted.random_rows(alphabet, order, seed))
        failed += result.entropy_rate_at_most < entropy
        changed += bool(result.change_points)
        if result.fit.rejected:
            rejected += 1
            print(f"  order {order} on {alphabet} symbols, {length:,} long: {result.conclusion}")
    print(f"of 1,000 chains: {rejected} rejected, {changed} cut, {failed} over the entropy bound")
    outside = [planted.outside_the_class(100_000, seed) for seed in SEEDS[:25]]
    for name in outside[0]:
        caught = sum(identify(sources[name]).fit.rejected for sources in outside)
        print(f"{name}: {caught} of {len(outside)} rejected")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["order"]:
            orders()
        case ["fit"]:
            fit()
        case _:
            sys.exit(__doc__)
