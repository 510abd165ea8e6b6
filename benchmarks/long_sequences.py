"""Check on long sequences that a code is at most 2 bits over its log loss, and within its bound.

    python benchmarks/long_sequences.py [--bits N] [--model NAME]... [--input NAME]...

Every sequence is decoded again. The exit status is 1 if any check fails.
"""

import argparse
import math
import random
import sys

from kt_coder.models import registry

TOLERANCE_BITS = 1e-6  # for bounds that are met exactly


def random_bytes(size: int) -> bytes:
    rng, piece = random.Random(0), 1 << 24
    return b"".join(rng.randbytes(min(piece, size - start)) for start in range(0, size, piece))


INPUTS = {
    "zeros": bytes,
    "ones": lambda size: b"\xff" * size,
    "random": random_bytes,
    "half-and-half": lambda size: bytes(size // 2).ljust(size, b"\xff"),
}


def check(name: str, kind: str, data: bytes) -> bool:
    model, count = registry.parse(name), 8 * len(data)
    coded, guarantee = model.measure(data, count)
    assert guarantee and coded.log_loss_bits is not None
    excess = coded.coded_bits - coded.log_loss_bits
    slack = guarantee.bound_bits - (coded.log_loss_bits - guarantee.best_in_class_bits)
    restored = model.decode(coded.payload, count) == data
    passed = (
        restored and excess <= 2 and slack >= -TOLERANCE_BITS - 2 * math.ulp(coded.log_loss_bits)
    )
    figures = f"{coded.coded_bits:>15,}{excess:>15.4f}{slack:>17.2e}"
    print(f"{name:12}{kind:14}{figures}  {'ok' if passed else 'FAILED'}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, default=10**9, help="rounded down to whole bytes")
    parser.add_argument("--model", action="append", choices=["kt", "nml", "xie-barron"])
    parser.add_argument("--input", action="append", choices=INPUTS)
    options = parser.parse_args()
    print(f"{'model':12}{'input':14}{'coded bits':>15}{'over log loss':>15}{'under the bound':>17}")
    results = []
    for kind in options.input or INPUTS:
        data = INPUTS[kind](options.bits // 8)
        results += [check(name, kind, data) for name in options.model or ["kt", "nml"]]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
