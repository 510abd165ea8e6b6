"""Seeded sequences with a known source, for the tests and the benchmark of `identify`."""

import bisect
import random

import numpy as np

from kt_coder.analysis.corpora.sources import parse_source
from kt_coder.models.stubborn.race import Chain, Periodic


def random_machine(kind, size, seed):
    """A machine of the binary class whose order, or period, is `size` and no less."""
    rng = random.Random(seed)
    while True:
        if kind == "chain":
            grid = 2 << rng.randint(1, 3)
            p_one = tuple(rng.randrange(1, grid, 2) / grid for _ in range(1 << size))
            if p_one != p_one[: len(p_one) // 2] * 2:
                return Chain(size, p_one)
        else:
            pattern = "".join(rng.choices("01", k=size))
            if (pattern * 2).find(pattern, 1) == size:
                return Periodic(pattern, 2 ** -rng.randint(2, 6))


def sample(machine, length, seed):
    if isinstance(machine, Chain):
        source = f"chain:p={'/'.join(map(str, machine.p_one))}"
    else:
        source = f"pattern:bits={machine.pattern},noise={machine.flip}"
    return np.concatenate([*parse_source(source).generate(length, seed)])


def chain(alphabet, order, length, seed, rows=None):
    """Symbols from a Markov chain, by default one whose rows are drawn evenly from the simplex."""
    rng = np.random.default_rng(seed)
    rows = random_rows(alphabet, order, seed) if rows is None else rows
    edges, context, symbols = np.cumsum(rows, axis=1)[:, :-1].tolist(), 0, []
    for draw in rng.random(length).tolist():
        symbols.append(bisect.bisect(edges[context], draw))
        context = (context * alphabet + symbols[-1]) % len(edges)
    return symbols


def random_rows(alphabet, order, seed, concentration=1.0):
    rng = np.random.default_rng([seed, 1])
    return rng.dirichlet(np.full(alphabet, concentration), alphabet**order)


def conditional_entropy(symbols, rows):
    """The mean along the sequence, in bits a symbol."""
    entropies, context, total = (-(rows * np.log2(rows)).sum(axis=1)).tolist(), 0, 0.0
    for symbol in symbols:
        total += entropies[context]
        context = (context * rows.shape[1] + symbol) % len(rows)
    return total / len(symbols)


def outside_the_class(length, seed):
    """Four sources on bits that no short chain is."""
    rng = np.random.default_rng(seed)
    states = np.cumsum(rng.random(length) < 0.05) % 2
    after_zeros = np.full((2**12, 2), (7 / 8, 1 / 8))
    after_zeros[0] = 1 / 8, 7 / 8
    return {
        "drift": rng.random(length) < np.repeat([0.45, 0.55], length // 2),
        "jump": rng.random(length) < np.repeat([0.1, 0.9], length // 2),
        "hidden": rng.random(length) < np.where(states, 0.8, 0.2),
        "deep": np.array(chain(2, 12, length, seed, after_zeros), bool),
    }


def table(width, rows, seed):
    """Records whose fields are counters, words, numbers, flags, cycles, noise and constants."""
    rng, fields = random.Random(seed), []
    makers = [_counter, _words, _numbers, _flags, _integers, _cycle, _noise, _constant]
    while left := width - sum(len(field[0]) for field in fields):
        maker = rng.choice(makers if fields else makers[:5])
        fields.append(maker(rng, rng.randint(1, min(left, 8)), rows))
    return b"".join(b"".join(record) for record in zip(*fields, strict=True))


def _counter(rng, size, rows):
    return [(row % 256**size).to_bytes(size, "little") for row in range(rows)]


def _words(rng, size, rows):
    words = [bytes(rng.choices(b"etaoinshrdlu", k=rng.randint(1, size))) for _ in range(20)]
    return [word.ljust(size) for word in rng.choices(words, k=rows)]


def _numbers(rng, size, rows):
    return [b"%*d" % (size, rng.randrange(10 ** rng.randint(1, size))) for _ in range(rows)]


def _flags(rng, size, rows):
    return rng.choices([rng.randbytes(size) for _ in range(4)], k=rows)


def _integers(rng, size, rows):
    limit = 256 ** rng.randint(1, min(size, 2))
    return [rng.randrange(limit).to_bytes(size, "little") for _ in range(rows)]


def _cycle(rng, size, rows):
    values = _words(rng, size, rng.randint(2, 5))
    return [values[row % len(values)] for row in range(rows)]


def _noise(rng, size, rows):
    return [rng.randbytes(size) for _ in range(rows)]


def _constant(rng, size, rows):
    return [rng.randbytes(size)] * rows
