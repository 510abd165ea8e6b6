"""Hold raw streams of 10**8 symbols against the bound of 9 bits over their ideal length.

python benchmarks/library_length.py
"""

import math
import time

import numpy as np

from kt_coder import Decoder, Encoder

COUNT = 10**8


def report(name: str, call: str, symbols: np.ndarray, parameter: object, ideal: float) -> None:
    start = time.process_time()
    encoder = Encoder(raw=True)
    getattr(encoder, f"encode{call}")(symbols, parameter)
    blob = encoder.finish()
    nanoseconds = (time.process_time() - start) / COUNT * 1e9
    decoder = Decoder(blob, raw=True)
    for part in np.split(symbols, 10):
        assert np.array_equal(getattr(decoder, f"decode{call}")(parameter, len(part)), part)
    print(f"| {name} | {ideal:,.2f} | {8 * len(blob) - ideal:.2f} | {nanoseconds:.1f} |")
    assert 8 * len(blob) <= ideal + 9


def main() -> None:
    rng = np.random.default_rng(0)
    print("| input | ideal bits | bits over | encoding, ns a symbol |\n|---|--:|--:|--:|")

    ones, p_one = np.ones(COUNT, np.uint8), 1 - 1e-9
    report("ones at P(1) = 1 - 1e-9", "_bits", ones, p_one, -COUNT * math.log2(p_one))

    table, symbols = rng.random(256), rng.integers(0, 256, COUNT, np.uint8)
    uses = sum(np.bincount(part, minlength=256) for part in np.split(symbols, 100))
    ideal = math.fsum(uses * np.log2(table.sum() / table))
    report("uniform symbols under a random table of 256", "", symbols, table, ideal)

    masked = np.zeros(1 << 23, np.float32)
    masked[1] = 1
    report("the only possible symbol of 2^23", "", ones, masked, 0.0)


if __name__ == "__main__":
    main()
