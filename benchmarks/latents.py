"""Time each distribution on a learned codec's latents, and find the memory that it takes.

    python benchmarks/latents.py

The latents are 192 x 32 x 48 float32, drawn from the distribution, with parameters for each
channel. Memory is the peak of what Python and NumPy allocate in a call, its result included.
"""

import functools
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from timing import call_seconds

from kt_coder import Decoder, Encoder
from kt_coder.distributions import Gaussian, Laplace, Logistic, Logits, Mixture, Tables

SHAPE = 192, 32, 48
ROUNDS = 60
rng = np.random.default_rng(0)


def jobs() -> Iterator[tuple[str, Any, Callable[[], Any]]]:
    """A name, the latents before rounding, and what makes their distribution."""
    mean = rng.uniform(-3, 3, (SHAPE[0], 1, 1, 3)).astype(np.float32)
    scale = (10 ** rng.uniform(-0.7, 1, mean.shape)).astype(np.float32)
    first = mean[..., 0], scale[..., 0]
    for family, draw in (Gaussian, rng.normal), (Laplace, rng.laplace), (Logistic, rng.logistic):
        yield family.__name__, draw(*first, SHAPE), functools.partial(family, *first)

    weights = np.float32([0.5, 0.3, 0.2])
    picks = rng.choice(3, (*SHAPE, 1), p=weights)
    mixed = np.take_along_axis(rng.normal(mean, scale, (*SHAPE, 3)), picks, axis=-1)[..., 0]
    yield "Mixture of 3 Gaussians", mixed, lambda: Mixture(weights, Gaussian(mean, scale))

    logits = -0.5 * ((np.arange(-64, 64, dtype=np.float32) - mean[..., :1]) / scale[..., :1]) ** 2
    tables, channels = np.exp(logits[:, 0, 0]) + 1e-9, np.arange(SHAPE[0]).reshape(-1, 1, 1)
    latents = rng.normal(*first, SHAPE)
    yield "Tables of 128", latents, lambda: Tables(tables, channels, offset=-64)
    yield "Logits of 128", latents + 64, lambda: Logits(logits)


def calls(latents: Any, distribution: Callable[[], Any]) -> list[Callable[[], Any]]:
    """One that encodes, and one that decodes."""
    symbols = latents.round().astype(np.float32)

    def encode() -> bytes:
        encoder = Encoder()
        encoder.encode(symbols, distribution())
        return encoder.finish()

    def decode() -> Any:
        return Decoder(blob).decode(distribution(), SHAPE)

    blob = encode()
    assert np.array_equal(decode(), symbols)
    return [encode, decode]


def peak_megabytes(call: Callable[[], Any]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    pairs = {name: calls(*job) for name, *job in jobs()}
    # Taking turns keeps a busy spell on the machine from landing on one job alone.
    rounds = [
        [[call_seconds(call, repeats=1) for call in pair] for pair in pairs.values()]
        for _ in range(ROUNDS)
    ]
    speeds = np.prod(SHAPE) / np.min(rounds, axis=0) / 1e6
    print("| distribution | speed | against Gaussian | MB |\n|---|--:|--:|--:|")
    for (name, pair), speed in zip(pairs.items(), speeds, strict=True):
        ratio, memory = speed / speeds[0], [peak_megabytes(call) for call in pair]
        print(
            f"| {name} | {speed[0]:.3g} / {speed[1]:.3g} | {ratio[0]:.2f} / {ratio[1]:.2f} "
            f"| {memory[0]:.1f} / {memory[1]:.1f} |"
        )


if __name__ == "__main__":
    main()
