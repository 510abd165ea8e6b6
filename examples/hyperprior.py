"""Code a picture's latents as a learned codec with a scale hyperprior does, then restore them.

    pip install pillow
    python examples/hyperprior.py PICTURE

Each of three layers gives the probabilities of the next. A block cosine transform stands in for the
analysis network, and the local size of each channel for the hyper-analysis. The coding is the same
with trained networks, provided that both sides compute the same parameters to the last bit. That is
why the scales here come from a table, by an integer.
"""

import sys

import numpy as np
lazy from PIL import Image

import kt_coder
from kt_coder.distributions import Laplace, Logistic, Tables

BLOCK = 8  # pixels; a block has one latent in each of BLOCK * BLOCK channels
TILE = 4  # blocks that share a scale, in each direction
CHANNELS = BLOCK * BLOCK
STEP = 12.0  # of the quantiser
SCALES = np.cumprod([0.06] + [2.0] * 11)
SIDES = Logistic(0, 100)  # a broad prior for the number of tiles down and across
COUNTS = Laplace(0, 30)


def analyse(pixels):
    """Latents with the axes channel, tile down, block down, tile across and block across."""
    down, across = (side // (BLOCK * TILE) for side in pixels.shape)
    blocks = pixels[: down * TILE * BLOCK, : across * TILE * BLOCK] - 128.0
    blocks = blocks.reshape(down * TILE, BLOCK, across * TILE, BLOCK)
    basis = np.cos(np.outer(np.arange(BLOCK), np.arange(BLOCK) + 0.5) * np.pi / BLOCK)
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    latents = np.einsum("ui,vj,yixj->uvyx", basis, basis, blocks, optimize=True)
    return (latents / STEP).round().reshape(CHANNELS, down, TILE, across, TILE)


def nearest_scale(sizes):
    return np.searchsorted(SCALES[:-1] * 1.5, sizes)


def hyperprior(counts):
    """A table for each channel. Its index broadcasts over the channel's tiles."""
    return Tables(counts, np.arange(CHANNELS).reshape(-1, 1, 1, 1, 1))


def encode(latents):
    _, down, _, across, _ = latents.shape
    levels = nearest_scale(np.abs(latents).mean(axis=(2, 4), keepdims=True))
    counts = np.array([np.bincount(each.ravel(), minlength=len(SCALES)) for each in levels])
    encoder = kt_coder.Encoder()
    encoder.encode([down, across], SIDES)
    encoder.encode(counts, COUNTS)
    encoder.encode(levels, hyperprior(counts))
    encoder.encode(latents, Laplace(0, SCALES[levels]))  # a scale broadcasts over its tile
    return encoder.finish()


def decode(blob):
    decoder = kt_coder.Decoder(blob)
    down, across = decoder.decode(SIDES, 2)
    counts = decoder.decode(COUNTS, (CHANNELS, len(SCALES)))
    levels = decoder.decode(hyperprior(counts), (CHANNELS, down, 1, across, 1))
    return decoder.decode(Laplace(0, SCALES[levels]), (CHANNELS, down, TILE, across, TILE))


def bits_without_hyperprior(latents):
    """With one scale for each channel, and those free of charge."""
    levels = nearest_scale(np.abs(latents).mean(axis=(1, 2, 3, 4), keepdims=True))
    encoder = kt_coder.Encoder()
    encoder.encode(latents, Laplace(0, SCALES[levels]))
    return encoder.coded_bits


def main(path: str) -> None:
    latents = analyse(np.asarray(Image.open(path).convert("L")))
    if not latents.size:
        sys.exit(f"the picture must be at least {BLOCK * TILE} pixels each way")
    blob = encode(latents)
    if not np.array_equal(decode(blob), latents):
        sys.exit("the latents were not restored")
    print(f"restored {latents.size:,} latents")
    print(f"with the hyperprior:   {len(blob):,} bytes")
    print(f"a scale for a channel: {bits_without_hyperprior(latents) // 8:,} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
