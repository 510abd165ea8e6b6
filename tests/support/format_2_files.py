"""The golden files of format 2, and how each was written.

    cd tests && python -m support.format_2_files

writes those that are missing, and notes the SHA-256 of their contents. One that exists is never
written again, so the encoder may change. The long ones shrink well, which keeps them small: they
hold what the encoder is free to choose, such as lattices, deflate records and copies.
"""

import functools
import hashlib
import json
import random

import numpy as np

import kt_coder
from kt_coder.container.blocks import header_for
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.presets import Kind
from kt_coder.models.numbers.layout import DTYPES, Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.segments.plan import Recipe
from support import containers, golden_cases, numbers
from support.plans import payload_of, random_plan, recipe, whole
from support.samples import BLOCK_KINDS, arm64_code, dna, noise, prose, table
from support.versions import edited, log_lines

FOLDER = golden_cases.FOLDER / "format-2"
DIGESTS = FOLDER / "contents.json"
LEVELS = range(1, 10)


@functools.cache
def sample_for(name):
    """The dictionary of a file, by its name. Only the last 4 MiB of a long one teach messages."""
    if "dictionary" not in name:
        return None
    lines = b"".join(log_lines(300)) + noise(3000) + prose(9000)
    return table(4 << 20) + prose(300_000) + lines if name.startswith("long") else lines


def restored(path):
    blob, sample = path.read_bytes(), sample_for(path.name)
    if path.suffix == ".pack":
        return kt_coder.Dictionary(sample).unpack(blob)
    return kt_coder.decompress(blob, dictionary=sample)


def block_of(data, plan, level=5):
    payload = payload_of(data, plan, level)
    return header_for(Mix(level), data, payload, last=True).pack() + payload


def _planned(level):
    """Each preset, and then plans drawn from all that a head can state."""
    rng, makers = random.Random(level), [each.make for each in BLOCK_KINDS.values()]
    for kind in Kind:
        if kind is not Kind.SAMPLES:
            data = prose(150, kind) + makers[kind % len(makers)](150)
            yield data, block_of(data, whole(data, recipe(kind, level=level)), level)
    for _ in range(6):
        pieces = [rng.choice([*makers, arm64_code])(rng.randint(50, 400)) for _ in range(3)]
        data, plan = random_plan(rng, pieces, level)
        yield data, block_of(data, plan, level)


def _as_numbers(data, layout, method, groups=2):
    effort = Effort(method) if method is Method.SCATTERED else Effort(method, groups, 3, 4, 4)
    return data, block_of(data, whole(data, Recipe(None, (), Numbers(layout, effort))))


def _numbers(method):
    """Every kind of lattice, and every dtype."""
    rng = np.random.default_rng(method)
    for number, (name, make) in enumerate(numbers.KINDS.items()):
        dtype = "<i8" if name == "multiples" else ("<f4", ">f8")[number % 2]
        if method in numbers.methods_for(layout := Layout(dtype, row=20 * (number % 3))):
            yield _as_numbers(numbers.stored_as(dtype, make(300, rng)), layout, method)
    for dtype in DTYPES:
        if method in numbers.methods_for(layout := Layout(dtype, 2, 5, 3)):
            yield _as_numbers(numbers.stored_as(dtype, 40 * numbers.field(90)), layout, method)


def _long_grid(method):
    """Planes with a hole, whose lattice changes half way."""
    z, y, x = np.ogrid[:16, :200, :200]
    waves = 9 * np.sin(x / 170 + z / 9) * np.cos(y / 130)
    values = np.where(z < 8, waves.round() / 10, 270.3 + waves.round() / 64)
    values = np.where((x - 70) ** 2 + (y - 90) ** 2 < 900, -9999, values)
    yield _as_numbers(numbers.stored_as("<f4", values), Layout("<f4", 1, 200, 200), method, 3)


def _compressed(pieces, **options):
    return ((data, kt_coder.compress(data, **options)) for data in pieces)


def _streams():
    text = prose(1500) + bytes(700) + table(800)
    yield from containers.containers(1500).values()
    yield containers.png_of(37, 11, 16, 6, is_interlaced=True, chunk_size=50)
    yield b"".join(containers.gzip_of(text, containers.deflated(text, each)) for each in LEVELS)
    yield containers.gzip_of(text * 3, containers.whimsically_deflated(text * 3))


def _long_streams():
    text = b"".join(random.Random(0).choices(log_lines(60), k=25_000))
    yield containers.gzip_of(text, containers.deflated(text, 9))
    yield containers.zip_of([text[at : at + 2000] for at in range(0, 1_500_000, 1000)])
    yield containers.png_of(700, 90, 16, 2, chunk_size=8192)


def _patches(name):
    sample = sample_for(name)
    new = edited(sample[len(sample) // 2 :] + sample[: len(sample) // 2], 40)
    new += b" ".join(sorted(sample[-9000:].split(b" "))) + bytes(1 << 16)
    pieces = log_lines(1, 1)[0], new, containers.gzip_of(sample[-9000:] * 9) + sample[-12000:]
    return _compressed(pieces, dictionary=sample)


def _packed(name, message, level=5):
    yield message, kt_coder.Dictionary(sample_for(name), level).pack(message)


def makers():
    """For each file, its streams and their contents."""
    message = b"".join(log_lines(3, 1))
    mixture = b"".join(kind.make(6000) for kind in BLOCK_KINDS.values())
    yield "empty.ktc", _compressed([b""])
    yield "blocks.ktc", _compressed([mixture], block_size=6000)
    for level in LEVELS:
        yield f"plans-level-{level}.ktc", _planned(level)
        yield (name := f"dictionary-level-{level}.pack"), _packed(name, message, level)
    for method in Method:
        yield f"numbers-{method.name.lower()}.ktc", _numbers(method)
        if method is not Method.SCATTERED:
            yield f"long-grid-{method.name.lower()}.ktc", _long_grid(method)
    for model in "markov", "markov:order=8", "stubborn", "tree", "tree:depth=63", "piecewise":
        name = model.replace(":", "-").replace("=", "-")
        yield f"model-{name}.ktc", _compressed([prose(600), dna(600), b"zzz"], model=model)
    yield "deflate.ktc", _compressed(_streams())
    yield "long-deflate.ktc", _compressed(_long_streams())
    yield (name := "dictionary-stored.pack"), _packed(name, noise(9, 1))
    yield (name := "dictionary-stream.pack"), _packed(name, message * 300)
    yield (name := "long-dictionary.pack"), _packed(name, message * 9)
    for name in "dictionary-patches.ktc", "long-dictionary-patches.ktc":
        yield name, _patches(name)


if __name__ == "__main__":
    digests = json.loads(DIGESTS.read_bytes())
    for name, streams in makers():
        if name not in digests:
            contents, blobs = zip(*streams, strict=True)
            (FOLDER / name).write_bytes(b"".join(blobs))
            digests[name] = hashlib.sha256(b"".join(contents)).hexdigest()
    DIGESTS.write_text(json.dumps(digests, indent=1, sort_keys=True) + "\n")
