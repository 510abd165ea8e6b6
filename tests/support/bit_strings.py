"""Sequences of bits for the tests of prediction, and ways to run a predictor over them."""

import itertools
import math
import random

import numpy as np


def all_sequences(length):
    return itertools.product((0, 1), repeat=length)


def packed(bits):
    """The `data` and `count` that a binary model takes."""
    return np.packbits(np.array(bits, np.uint8)).tobytes(), len(bits)


def hard_sequences(length):
    """Long sequences at the extremes where bounds are tight and probabilities are small."""
    rng, half = random.Random(length), length // 2
    return {
        "zeros": [0] * length,
        "ones": [1] * length,
        "late surprise": [1] * (length - 1) + [0],
        "early ones": [1] * 4 + [0] * (length - 4),
        "half and half": [0] * half + [1] * (length - half),
        "alternating": [index & 1 for index in range(length)],
        "sparse": [int(rng.random() < 70 / length) for _ in range(length)],
        "fair": [rng.getrandbits(1) for _ in range(length)],
    }


def contrary_bits(predictor, length):
    """Feed `predictor` whichever bit it expects less, and return those bits."""
    bits = []
    for _ in range(length):
        bits.append(int(predictor.predict() < 0.5))
        predictor.update(bits[-1])
    return bits


def fed(predictor, symbols):
    for symbol in symbols:
        predictor.update(symbol)
    return predictor


def stepwise_bits(predictor, symbols):
    """The log loss through `predict` and `update`."""
    losses = []
    for symbol in symbols:
        p = predictor.predict()
        losses.append(-math.log2(p[symbol] if np.ndim(p) else p if symbol else 1 - p))
        predictor.update(symbol)
    return math.fsum(losses)
