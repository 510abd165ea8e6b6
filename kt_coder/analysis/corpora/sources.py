"""Seeded random sources whose entropy is known, to try models and bounds on.

A seed gives the same symbols on every machine and NumPy release: only the raw output of PCG64,
which NumPy keeps fixed, is used.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from kt_coder.errors import OptionError
from kt_coder.models.base import BITS, BYTES
from kt_coder.models.registry import options_in
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import F64s, U8s

MAX_ORDER = 10  # the entropy solves 2**order equations
_CHUNK = 1 << 20  # symbols; a multiple of 8, so that chunks of bits pack into whole bytes


class Source(ABC):
    """The constructor takes the text of each setting in `defaults`."""

    defaults: ClassVar[dict[str, str]]
    alphabet = BITS
    entropy: float  # bits per symbol, in the long run

    @abstractmethod
    def generate(self, length: int, seed: int) -> Iterator[Any]:
        """`length` symbols, as consecutive uint8 arrays."""


class Chain(Source):
    """Bits; p is P(1) after each context of k bits, in the order 0..00, 0..01, ..., 1..11."""

    defaults: ClassVar = {"p": "0.125/0.875"}

    def __init__(self, p: str) -> None:
        self.p_one = _probabilities("p", p)
        contexts = len(self.p_one)
        if contexts.bit_count() != 1 or contexts > 1 << MAX_ORDER:
            raise OptionError(f"p has 1, 2, 4, ... or {1 << MAX_ORDER} values, not {contexts}")
        by_context = _entropy(np.stack([self.p_one, 1 - self.p_one]))
        self.entropy = float(self._stationary() @ by_context)

    def _stationary(self) -> Any:
        contexts = np.arange(len(self.p_one))
        balance = -np.eye(len(contexts))
        balance[2 * contexts % len(contexts), contexts] += 1 - self.p_one
        balance[(2 * contexts + 1) % len(contexts), contexts] += self.p_one
        balance[0] = 1  # one equation is redundant; in its place, the shares sum to 1
        return np.linalg.solve(balance, contexts == 0)

    def generate(self, length: int, seed: int) -> Iterator[Any]:
        context = 0
        for _, draws in _uniform_draws(length, seed):
            bits = np.empty(len(draws), np.uint8)
            context = _walk(self.p_one, len(self.p_one) - 1, context, draws, bits, len(bits))
            yield bits


class Coin(Chain):
    """Independent bits that are 1 with probability p."""

    defaults: ClassVar = {"p": "0.125"}

    def __init__(self, p: str) -> None:
        super().__init__(str(_probability("p", p)))


class Pattern(Source):
    """The given bits repeated, each flipped with probability noise."""

    defaults: ClassVar = {"bits": "0010111", "noise": "0.0625"}

    def __init__(self, bits: str, noise: str) -> None:
        if not bits or bits.strip("01"):
            raise OptionError(f"bits is a row of 0s and 1s, not {bits!r}")
        self.bits = np.array(list(bits), np.uint8)
        self.noise = _probability("noise", noise)
        self.entropy = float(_entropy(np.array([self.noise, 1 - self.noise])))

    def generate(self, length: int, seed: int) -> Iterator[Any]:
        for start, draws in _uniform_draws(length, seed):
            phases = np.arange(start, start + len(draws)) % len(self.bits)
            yield self.bits[phases] ^ (draws < self.noise)


class Die(Source):
    """Independent bytes a, b, c, ... with probabilities in proportion to p."""

    defaults: ClassVar = {"p": "0.5/0.25/0.125/0.125"}
    alphabet = BYTES

    def __init__(self, p: str) -> None:
        weights = _probabilities("p", p)
        if len(weights) > BYTES:
            raise OptionError(f"p has at most {BYTES} values, not {len(weights)}")
        self.edges = weights.cumsum() / weights.cumsum()[-1]
        self.entropy = float(_entropy(weights / weights.sum()))

    def generate(self, length: int, seed: int) -> Iterator[Any]:
        for _, draws in _uniform_draws(length, seed):
            yield (self.edges.searchsorted(draws, "right") + ord("a")).astype(np.uint8)


SOURCES: dict[str, type[Source]] = {"coin": Coin, "chain": Chain, "pattern": Pattern, "die": Die}


def parse_source(text: str) -> Source:
    """The source written as `name` or `name:setting=value,setting=value`."""
    name, _, rest = text.partition(":")
    if name not in SOURCES:
        raise OptionError(f"unknown source {name!r}; choose from {', '.join(SOURCES)}")
    settings = dict(SOURCES[name].defaults)
    for key, value in options_in(rest).items():
        if key not in settings:
            raise OptionError(f"{name} has no setting {key!r}; its settings: {', '.join(settings)}")
        settings[key] = value
    return SOURCES[name](**settings)


def _probability(name: str, text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise OptionError(f"{name} is a decimal number above 0 and below 1, not {text!r}")


def _probabilities(name: str, text: str) -> Any:
    return np.array([_probability(name, part) for part in text.split("/")])


def _entropy(probabilities: Any) -> Any:
    return -(probabilities * np.log2(probabilities)).sum(axis=0)


def _uniform_draws(length: int, seed: int) -> Iterator[tuple[int, Any]]:
    generator = np.random.PCG64(seed)
    for start in range(0, length, _CHUNK):
        yield start, (generator.random_raw(min(_CHUNK, length - start)) >> 11) * 2.0**-53


@kernel
def _walk(p_one: F64s, mask: int, context: int, draws: F64s, bits: U8s, count: int) -> int:
    for index in range(count):
        bit = int(draws[index] < p_one[context])
        bits[index] = bit
        context = (context << 1 | bit) & mask
    return context
