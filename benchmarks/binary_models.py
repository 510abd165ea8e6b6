"""Time the models on bits, modelling included, beside constriction's range coder.

    python benchmarks/binary_models.py PEER_PYTHON

PEER_PYTHON is an interpreter that has constriction; see peer.py.

constriction gets its fastest options and ready-made probabilities: KT's, one for each bit, in
whichever of its two forms is faster. It is also timed on one fixed coin, which learns nothing.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from peer import Peer
from timing import KTC, call_seconds, command_cost

from kt_coder.models import KT, NML, XieBarron
from kt_coder.models.base import Model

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


def peer_speeds(peer: Peer, job: str, bits: Any, parameter: Any) -> Any:
    peer.load(job, bits, parameter)
    rounds = [[peer.seconds("encode"), peer.seconds("decode")] for _ in range(3)]
    return LENGTH / 1e6 / np.min(rounds, axis=0)


def pair(values: Any, digits: int) -> str:
    return f"{values[0]:>12.{digits}f} /{values[1]:5.{digits}f}"


def compare(peer: Peer) -> None:
    for coin in (0.5, 0.05):
        bits = (np.random.default_rng(0).random(LENGTH) < coin).astype(np.int32)
        p_one = ((bits.cumsum() - bits + 0.5) / np.arange(1, LENGTH + 1)).astype(np.float32)
        each = np.maximum(
            peer_speeds(peer, "coin_each", bits, p_one),
            peer_speeds(peer, "row_each", bits, np.stack([1 - p_one, p_one], 1)),
        )
        fixed = peer_speeds(peer, "one_coin", bits, coin)
        print(f"\nP(1) = {coin}; encode / decode")
        print(f"{'':34}{'Mbit/s':>19}{'x a probability each':>22}{'x one fixed coin':>19}")
        print(f"{'constriction, a probability each':34}{pair(each, 0)}")
        print(f"{'constriction, one fixed coin':34}{pair(fixed, 0)}")
        for model in (KT(), NML(), XieBarron()):
            for label, speeds in ((f"{model}", our_speeds), (f"ktc -m {model}", command_speeds)):
                ours = speeds(model, bits)
                print(f"{label:34}{pair(ours, 0)}   {pair(ours / each, 1)}{pair(ours / fixed, 1)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    with Peer(parser.parse_args().peer_python) as constriction:
        compare(constriction)
