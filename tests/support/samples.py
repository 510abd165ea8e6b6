"""Seeded inputs that several test modules share."""

import itertools
import random
import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from kt_coder.models import registry

# The source of a module whose kernel compiles quickly.
KERNEL = """
from kt_coder.native.kernel import kernel

@kernel
def add(value: int) -> int:
    return value + {}
"""


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def prose(size, seed=0):
    """Made-up words with Zipf frequencies, in lines."""
    rng = random.Random(seed)
    letters = "eeeetttaaooiinnsshhrrdlcumwfgypb"
    words = ["".join(rng.choices(letters, k=rng.randint(1, 9))) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    chosen = rng.choices(words, weights, k=size // 2 + 1)
    return "".join(w + rng.choice("       ,.\n") for w in chosen).encode()[:size]


def every_model():
    """Each registered model with its defaults, and with each option at its two extremes."""
    specs = []
    for name in registry.MODELS:
        specs.append(str(registry.parse(name)))
        for option, end in itertools.product(registry.model_class(name).options, (0, -1)):
            specs.append(str(registry.parse(f"{name}:{option.name}={option.choices[end]}")))
    return list(dict.fromkeys(specs))


def table(size, seed=0):
    rng = random.Random(seed)
    cities = ["Oslo", "Lima", "Pune", "Kobe", "Accra"]
    rows = (f"{n},{rng.choice(cities)},{rng.randrange(900) / 10}\n" for n in range(size // 10 + 1))
    return "".join(rows).encode()[:size]


def wide_prose(size, seed=0):
    return prose(size, seed).decode().encode("utf-16-le")[:size]


def dna(size, seed=0):
    return bytes(random.Random(seed).choices(b"ACGT", (3, 2, 2, 3), k=size))


def tagged_values(size, seed=0):
    """A binary format whose entries vary in length."""
    rng = random.Random(seed)
    entries = [bytes([n % 7, n % 11 + 1]) + rng.randbytes(n % 11 + 1) for n in range(300)]
    return b"".join(rng.choices(entries, k=size // 3 + 1))[:size]


def machine_code(size, seed=0, is_64_bit=False):
    """Made-up instructions among calls to, and loads from, a few fixed addresses."""
    rng = random.Random(seed)
    plain = [rng.randbytes(rng.randint(1, 5)) for _ in range(60)]
    targets = [rng.randrange(size + 1) for _ in range(30)]
    code = bytearray()
    while len(code) < size:
        code += b"".join(rng.choices(plain, k=rng.randint(1, 9)))
        code += b"\x48\x8d\x05" if is_64_bit and rng.random() < 0.4 else b"\xe8"
        code += struct.pack("<i", rng.choice(targets) - len(code) - 4)
    return bytes(code[:size])


def arm64_code(size):
    """Made-up instructions among calls to, and pages of, a few fixed addresses."""
    rng, words = random.Random(0), []
    tops = [0xF9, 0xB9, 0xA9, 0x91, 0xAA, 0x52]
    plain = [rng.choice(tops) << 24 | rng.getrandbits(24) for _ in range(60)]
    targets = [rng.randrange(size) for _ in range(30)]
    while 4 * len(words) < size:
        words += rng.choices(plain, k=rng.randint(1, 9))
        words.append(0x94000000 | (rng.choice(targets) // 4 - len(words)) % 2**26)
        page = (rng.choice(targets) >> 12) - (4 * len(words) >> 12)
        words.append(0x90000000 | page % 4 << 29 | page % 2**21 // 4 << 5)
    return struct.pack(f"<{len(words)}I", *words)


def records(size, seed=0):
    """Rows of 40 bytes, in which each column drifts by itself."""
    rng = random.Random(seed)
    data = bytearray(rng.randbytes(40))
    while len(data) < size:
        data.append((data[-40] + rng.choice((0, 0, 0, 1, -1))) % 256)
    return bytes(data[:size])


def sound(size, seed=0):
    """Two channels of 16-bit resonances driven by noise, after a header of one byte."""
    rng = random.Random(seed)
    samples = [0, 0, 0, 0]
    while 2 * len(samples) < size:
        samples.append((31 * samples[-2] - 15 * samples[-4]) // 17 + rng.randrange(-300, 301))
    return b"H" + struct.pack(f"<{len(samples)}h", *samples)[: size - 1]


def image(size, seed=0):
    """Rows of 100 16-bit pixels, each near the plane through its neighbours, with sensor noise."""
    rng = random.Random(seed)
    pixels = [0] * 101
    while 2 * len(pixels) < size:
        plane = 12 * pixels[-1] + 15 * pixels[-100] - 12 * pixels[-101]
        pixels.append(plane // 16 + rng.randrange(-12, 13))
    return struct.pack(
        f"<{len(pixels)}H", *(pixel + rng.randrange(5000, 5040) for pixel in pixels)
    )[:size]


class BlockKind(NamedTuple):
    make: Callable[[int], bytes]
    plan: tuple  # what the mixer should find: the kind's name, element, row and origin


BLOCK_KINDS = {
    "prose": BlockKind(prose, ("PROSE", 1, 0, 0)),
    "table": BlockKind(table, ("TEXT", 1, 0, 0)),
    "utf-16": BlockKind(wide_prose, ("WIDE_TEXT", 1, 0, 0)),
    "dna": BlockKind(dna, ("DNA", 1, 0, 0)),
    "tagged": BlockKind(tagged_values, ("BINARY", 1, 0, 0)),
    "x86": BlockKind(machine_code, ("X86", 1, 0, 0)),
    "x86-64": BlockKind(partial(machine_code, is_64_bit=True), ("X86_64", 1, 0, 0)),
    "records": BlockKind(records, ("RECORDS", 1, 40, 0)),
    "sound": BlockKind(sound, ("SAMPLES", 4, 0, 1)),
    "image": BlockKind(image, ("SAMPLES", 2, 200, 0)),
}
