"""Seeded inputs that several test modules share."""

import itertools
import random

from kt_coder.models import registry


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def prose(size, seed=0):
    """Made-up words with Zipf frequencies, in lines."""
    rng = random.Random(seed)
    letters = "eeeetttaaooiinnsshhrrdlcumwfgypb"
    words = ["".join(rng.choices(letters, k=rng.randint(1, 9))) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    chosen = rng.choices(words, weights, k=size // 2 + 1)
    return "".join(w + rng.choice("       ,.\n") for w in chosen).encode()[:size]


def every_model():
    """Each registered model with its defaults, and with each option at its two extremes."""
    specs = []
    for name in registry.MODELS:
        specs.append(str(registry.parse(name)))
        for option, end in itertools.product(registry.model_class(name).options, (0, -1)):
            specs.append(str(registry.parse(f"{name}:{option.name}={option.choices[end]}")))
    return list(dict.fromkeys(specs))
