"""The golden files: what each holds, and how it is written.

    cd tests && python -m support.golden_cases

writes those that are missing. A released file is never written again, so neither may the
generators in `samples.py` change what they give.
"""

from pathlib import Path
from typing import NamedTuple

import kt_coder
from support.samples import BLOCK_KINDS, noise, prose

FOLDER = Path(__file__).parents[1] / "golden"
RELEASE_1_MODELS = [
    *("stored", "kt", "nml", "xie-barron", "stubborn:class=kt", "stubborn:class=binary"),
    *(f"mix:level={level}" for level in (1, 5, 9)),
    *(f"markov:order={order}" for order in (0, 1, 8)),
    *(f"ctw:depth={depth}" for depth in (0, 6, 7)),
]


class Case(NamedTuple):
    data: bytes
    options: dict


def file_cases():
    cases = {}
    for spec in RELEASE_1_MODELS:
        name = spec.replace(":", "-").replace("=", "-").replace(",", "-")
        cases[f"model-{name}"] = Case(prose(600), {"model": spec})
    # One block of each kind, so that each level's file uses its every description and filter.
    kinds = b"".join(kind.make(8192) for kind in BLOCK_KINDS.values())
    for level in range(1, 10):
        cases[f"level-{level}"] = Case(kinds, {"level": level, "block_size": 8192})
    shortcuts = noise(12_000) + prose(2000) * 70 + noise(12_000)
    cases["byte-code-and-shortcuts"] = Case(shortcuts, {})
    cases["empty"] = Case(b"", {})
    return cases


BITS, P_ONE = [1, 0, 0, 1, 1, 1, 0, 1], 0.7
SYMBOLS, TABLE = [2, 0, 1, 2, 2, 3], [0.1, 0.2, 0.6, 0.1]
ROWS = [[1 + (row + column) % 5 for column in range(20)] for row in range(len(SYMBOLS))]
SAMPLES, MEAN, STD = [3, -2, 0, 1000], 0.5, 2.0


def encoder_stream(raw):
    encoder = kt_coder.Encoder(raw=raw)
    encoder.encode_bits(BITS, P_ONE)
    encoder.encode(SYMBOLS, TABLE)
    encoder.encode(SYMBOLS, ROWS)
    encoder.encode_gaussian(SAMPLES, MEAN, STD)
    return encoder.finish()


if __name__ == "__main__":
    streams = {
        f"{name}.ktc": kt_coder.compress(c.data, **c.options) for name, c in file_cases().items()
    }
    streams |= {
        "encoder-framed.bin": encoder_stream(False),
        "encoder-raw.bin": encoder_stream(True),
    }
    for name, stream in streams.items():
        if not (FOLDER / name).exists():
            (FOLDER / name).write_bytes(stream)
