"""Long streams of format 2 that are too large to commit, had as those of `long_cases.py` are.

    cd tests && python -m support.format_2_long_cases

notes the SHA-256 of each case that lacks one. A hash is never taken again. The plans are stated
here, and the data comes from `random` and exact arithmetic, which give the same everywhere.
"""

import json
import random
from functools import partial

import numpy as np

import kt_coder
from kt_coder import distributions as d
from kt_coder import models
from kt_coder.models.mix import features as f
from kt_coder.models.mix.description import Bits, Grid, Rates, Selector, Tables
from kt_coder.models.mix.presets import Kind, last
from kt_coder.models.numbers.layout import Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers
from kt_coder.models.sorting.model import Sorted, Sorting
from kt_coder.models.stored import Stored
from kt_coder.segments.plan import COPY, Plan, Recipe, Segment
from kt_coder.transforms.registry import Step
from support.format_2_files import FOLDER, block_of
from support.long_cases import MIB, depths_for, digest, mix_data, model_data
from support.plans import recipe, whole
from support.samples import BLOCK_KINDS, arm64_code, dna, noise, prose

HASHES = FOLDER / "long.json"


def _one_strand(data, one_recipe, level=5):
    return data, block_of(data, whole(data, one_recipe), level)


def _unrolled(kind, level):
    data = mix_data(kind, level)
    changes = {"match_orders": (12,), "gate_mask": 0x1E1F0, "rates": Rates(count_limit=10)}
    return _one_strand(data, recipe(level=level, depths=depths_for(data[:9999]), **changes), level)


def _fine(kind, level, features, *steps):
    contexts = tuple((Bits(each, 0xFFFFFF), last(n % 2)) for n, each in enumerate(features))
    parts = {
        "contexts": (*contexts, (last(2),), (last(4),)),
        "selectors": tuple(Selector(Bits(each, 0x3F), each % 2) for each in features[:4]),
        "tables": Tables(24, 4, 24, 8),
    }
    data = mix_data(kind, level)
    return _one_strand(data, recipe(Kind.TEXT, *steps, level=level, is_fine=True, **parts), level)


def _segments():
    """Strands take turns with far copies, and their transforms carry on across segments."""
    keys = noise(13 * MIB)  # more than `recurring` keeps
    values = np.frombuffer(noise(MIB // 4), np.uint8).astype("<i8")
    strands = [
        (arm64_code(MIB), recipe(Kind.BINARY, Step("arm64"), level=3)),
        (BLOCK_KINDS["records"].make(MIB), recipe(Kind.RECORDS, level=3, grid=Grid(1, 40))),
        (keys + keys[-2 * MIB :], Recipe(None, (Step("recurring", (32, 0)),), Stored())),
        ((values * 977).cumsum().tobytes(), Recipe(None, (Step("palette", (1, 1)),), Stored())),
        (noise(MIB, 1), Recipe(None, (Step("padding", (1503, 1)),), Stored())),
    ]
    data, segments = bytearray(), []
    for half in range(2):
        for index, (strand, _) in enumerate(strands):
            size = len(strand) // 2
            data += strand[half * size :][:size]
            segments += [Segment(size, index), Segment(4096, COPY, len(data))]
            data += data[:4096]
    return bytes(data), block_of(bytes(data), Plan([each for _, each in strands], segments), 3)


def _sorted(kind, level, mixes, least):
    data = mix_data(kind, level)
    sorting = Sorting(mixes, least, least and ord("q"), depths_for(data[:9999]))
    return _one_strand(data, Recipe(None, (), Sorted(sorting)))


def _numbers(layout, *effort):
    """Rough terrain with no lattice and no fill value, which leaves the encoder no choice."""
    rng, count = random.Random(0), 2 * MIB // layout.value_size
    steps = np.frombuffer(rng.randbytes(count), np.uint8).astype(np.int64) - 128
    values = np.convolve(steps, np.arange(40))[:count] // 9
    values[600:] += values[:-600]
    if layout.is_float:
        values = values / (1000 + np.frombuffer(rng.randbytes(2 * count), "<u2").astype(float))
    model = Numbers(layout, Effort(*effort))
    return _one_strand(values.astype(layout.dtype).tobytes(), Recipe(None, (), model))


def _model(name, make):
    return (data := make()), kt_coder.compress(data, model=name)


def _letters():
    return dna(MIB) + b"ACGTTAGCA" * 99_999 + dna(MIB, 1).replace(b"AC", b"T")


_OF_TEXT = f.CLASSES, f.FIELD, f.RUN, f.LETTERS, f.POSITION, f.LINE, f.NUMBERS
_OF_X86 = f.INSTRUCTION, f.OPCODES, f.JUMPS, f.INSTRUCTIONS, f.OFFSETS

# Each gives its contents and its stream.
FILES = {
    "mixer-1": partial(_unrolled, "prose", 1),
    "mixer-5": partial(_unrolled, "table", 5),
    "fine-text": partial(_fine, "table", 9, _OF_TEXT),
    "fine-x86": partial(_fine, "x86-64", 6, _OF_X86, Step("x86", (1,))),
    "segments": _segments,
    "averaged": partial(_sorted, "prose", 1, False, 0),
    "averaged-in-pieces": partial(_sorted, "table", 2, False, 20),
    "blended": partial(_sorted, "tagged", 2, True, 40),
    "shaped": partial(_numbers, Layout("<i2", 2), Method.SHAPED, 4, 3, 4, 4),
    "counted": partial(_numbers, Layout("<f4", 1, 600), Method.COUNTED, 2, 15, 6, 3),
    "scattered": partial(_numbers, Layout("<f4", 1, 600), Method.SCATTERED),
    "neural": partial(_numbers, Layout(">i4", 3, 200, 50), Method.NEURAL, 8, 1, 5, 6),
    **{name: partial(_model, name, _letters) for name in ("markov:order=8", "piecewise")},
    **{name: partial(_model, name, _letters) for name in ("stubborn", "tree", "tree:depth=20")},
    **{name: partial(_model, name, model_data) for name in ("markov:order=2", "tree:depth=2")},
}


def encoder_calls():
    """Symbols, and a function that makes their distribution or a fresh model."""
    rng, count = random.Random(0), MIB // 2

    def draw(*shape):
        return np.frombuffer(rng.randbytes(np.prod(shape)), np.uint8).reshape(shape).astype(float)

    mean, scale, mixed = draw(count) - 128, (draw(count) + 1) / 8, (count // 8, 3)
    near = mean + (draw(count) - 128) // 16 + 2**40 * (draw(count) == 0)
    text, letters = np.frombuffer(prose(50_000), np.uint8), draw(200_000) % 5 % 3
    return [
        (near, partial(d.Laplace, mean, scale)),
        (near, partial(d.Logistic, mean, scale)),
        (near[::8], partial(d.Mixture, draw(*mixed) + 1, d.Gaussian(draw(*mixed), 40.0))),
        (near, partial(d.Tables, draw(9, 300) + 1, (draw(count) % 9).astype(int), -150)),
        (draw(9999), partial(d.Logits, draw(9999, 300) / 16)),
        *((text, model) for model in (models.Mix, models.Tree, models.Piecewise, models.CTW)),
        *((letters, partial(model, alphabet=3)) for model in (models.Markov, models.Stubborn)),
        *((letters, partial(model, alphabet=3)) for model in (models.Tree, models.Piecewise)),
    ]


def is_model(source):
    return hasattr(source, "predict")


def encoder_stream(calls):
    encoder = kt_coder.Encoder()
    for symbols, make in calls:
        (encoder.encode_with if is_model(source := make()) else encoder.encode)(symbols, source)
    return encoder.finish()


if __name__ == "__main__":
    hashes = json.loads(HASHES.read_bytes())
    for name, make in (
        FILES | {"encoder": lambda: (None, encoder_stream(encoder_calls()))}
    ).items():
        if name not in hashes:
            hashes[name] = digest(make()[1])
    HASHES.write_text(json.dumps(hashes, indent=1) + "\n")
