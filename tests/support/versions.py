"""Dictionaries, and data that has something to gain from them."""

import random

from support.samples import prose


def log_lines(count, seed=0):
    rng, paths = random.Random(seed), prose(300).split()
    line = b'10.0.%d.%d "GET /%s HTTP/1.1" 200 %d "-" "Mozilla/5.0 (X11; Linux x86_64)"\n'
    return [
        line % (rng.randrange(4), rng.randrange(256), rng.choice(paths), rng.randrange(999))
        for _ in range(count)
    ]


def edited(data, edits, seed=0):
    """With some stretches cut out, put in or replaced."""
    rng, data = random.Random(seed), bytearray(data)
    for _ in range(edits):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 5, 90])] = prose(rng.choice([0, 5, 90]), rng.randrange(99))
    return bytes(data)
