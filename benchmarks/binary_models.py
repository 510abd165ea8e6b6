"""Time the models on bits, modelling included, beside constriction's range coder.

    pip install constriction
    python benchmarks/binary_models.py

constriction gets its fastest options and ready-made probabilities: KT's, one for each bit, in
whichever of its two forms is faster. It is also timed on one fixed coin, which learns nothing.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import constriction
import numpy as np
from timing import KTC, call_seconds, command_cost

from kt_coder.models import KT, NML, XieBarron
from kt_coder.models.base import Model

queue, models = constriction.stream.queue, constriction.stream.model

LENGTH = 20_000_000
COPIES = 10  # of those bits in the file that the commands get


def our_speeds(model: Model, bits: Any) -> Any:
    data = np.packbits(bits).tobytes()
    encode = partial(model.encode, data, LENGTH)
    decode = partial(model.decode, encode().payload, LENGTH)
    assert decode() == data
    return LENGTH / 1e6 / np.array([call_seconds(encode), call_seconds(decode)])


def command_speeds(model: Model, bits: Any) -> Any:
    """Whole-process CPU time, with start-up, checksums and files."""
    with tempfile.TemporaryDirectory() as scratch:
        source, packed, restored = (Path(scratch, name) for name in ("in", "packed", "out"))
        source.write_bytes(np.packbits(bits).tobytes() * COPIES)
        compress = command_cost([KTC, "compress", "-m", str(model), "-T1"], source, packed)
        decompress = command_cost([KTC, "decompress", "-T1"], packed, restored)
        assert restored.read_bytes() == source.read_bytes()
    return COPIES * LENGTH / 1e6 / np.array([compress.cpu_seconds, decompress.cpu_seconds])


def peer_speeds(bits: Any, model: Any, *parameters: Any) -> Any:
    def encode() -> Any:
        encoder = queue.RangeEncoder()
        encoder.encode(bits, model, *parameters)
        return encoder.get_compressed()

    def decode() -> Any:
        return queue.RangeDecoder(code).decode(model, *(parameters or [LENGTH]))

    code = encode()
    assert np.array_equal(decode(), bits)
    return LENGTH / 1e6 / np.array([call_seconds(encode, 3), call_seconds(decode, 3)])


def pair(values: Any, digits: int) -> str:
    return f"{values[0]:>12.{digits}f} /{values[1]:5.{digits}f}"


def main() -> None:
    for coin in (0.5, 0.05):
        bits = (np.random.default_rng(0).random(LENGTH) < coin).astype(np.int32)
        p_one = ((bits.cumsum() - bits + 0.5) / np.arange(1, LENGTH + 1)).astype(np.float32)
        each = np.maximum(
            peer_speeds(bits, models.Bernoulli(perfect=False), p_one),
            peer_speeds(bits, models.Categorical(perfect=False), np.stack([1 - p_one, p_one], 1)),
        )
        fixed = peer_speeds(bits, models.Bernoulli(coin, perfect=False))
        print(f"\nP(1) = {coin}; encode / decode")
        print(f"{'':34}{'Mbit/s':>19}{'x a probability each':>22}{'x one fixed coin':>19}")
        print(f"{'constriction, a probability each':34}{pair(each, 0)}")
        print(f"{'constriction, one fixed coin':34}{pair(fixed, 0)}")
        for model in (KT(), NML(), XieBarron()):
            for label, speeds in ((f"{model}", our_speeds), (f"ktc -m {model}", command_speeds)):
                ours = speeds(model, bits)
                print(f"{label:34}{pair(ours, 0)}   {pair(ours / each, 1)}{pair(ours / fixed, 1)}")


if __name__ == "__main__":
    main()
