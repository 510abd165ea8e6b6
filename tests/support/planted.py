"""Seeded sequences with a known source, for the tests and the benchmark of `identify`."""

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
