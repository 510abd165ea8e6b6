"""constriction's side of each benchmark. `peer.py` runs this in a second interpreter.

A job is a function of the symbols and their parameters. It returns one call that drives a range
encoder and one that drives a decoder, each with constriction's fastest options.
"""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import constriction
import numpy as np
from timing import call_seconds

queue, models = constriction.stream.queue, constriction.stream.model

type Calls = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def _in_bulk(symbols: Any, model: Any, *parameters: Any) -> Calls:
    return (
        lambda encoder: encoder.encode(symbols, model, *parameters),
        lambda decoder: decoder.decode(model, *(parameters or [len(symbols)])),
    )


def one_coin(bits: Any, p_one: float) -> Calls:
    return _in_bulk(bits, models.Bernoulli(p_one, perfect=False))


def coin_each(bits: Any, p_one: Any) -> Calls:
    return _in_bulk(bits, models.Bernoulli(perfect=False), p_one)


def row_each(symbols: Any, rows: Any) -> Calls:
    return _in_bulk(symbols, models.Categorical(perfect=False), rows)


def rounded(symbols: Any, family: str, mean: Any, scale: Any) -> Calls:
    return _in_bulk(symbols, getattr(models, f"Quantized{family}")(-200, 200), mean, scale)


def one_table(symbols: Any, table: Any) -> Calls:
    return (
        lambda encoder: encoder.encode(symbols, models.Categorical(table, perfect=False)),
        lambda decoder: decoder.decode(models.Categorical(table, perfect=False), len(symbols)),
    )


def call_each(symbols: list[int], rows: Any) -> Calls:
    def model(row: Any) -> Any:
        return models.Categorical(row, lazy=True, perfect=False)

    return (
        lambda coder: [coder.encode(s, model(row)) for s, row in zip(symbols, rows, strict=True)],
        lambda decoder: [decoder.decode(model(row)) for row in rows],
    )


def python_kt(bits: list[int]) -> Calls:
    bernoulli = models.Bernoulli

    def encode(encoder: Any) -> None:
        ones = 0
        for seen, bit in enumerate(bits):
            encoder.encode(bit, bernoulli((ones + 0.5) / (seen + 1), perfect=False))
            ones += bit

    def decode(decoder: Any) -> list[int]:
        ones, decoded = 0, []
        for seen in range(len(bits)):
            p_one = (ones + 0.5) / (seen + 1)
            decoded.append(bit := decoder.decode(bernoulli(p_one, perfect=False)))
            ones += bit
        return decoded

    return encode, decode


class Server:
    """Answers the methods of `peer.Peer`."""

    def load(self, job: str, symbols: Any, *parameters: Any) -> int:
        self._encode, self._decode = globals()[job](symbols, *parameters)
        self._words = self.encode()
        assert np.array_equal(self.decode(), symbols)
        return 32 * len(self._words)

    def seconds(self, direction: str, messages: int) -> float:
        run = getattr(self, direction)
        return call_seconds(lambda: [run() for _ in range(messages)], repeats=1) / messages

    def encode(self) -> Any:
        encoder = queue.RangeEncoder()
        self._encode(encoder)
        return encoder.get_compressed()

    def decode(self) -> Any:
        return self._decode(queue.RangeDecoder(self._words))


if __name__ == "__main__":
    server = Server()
    while sys.stdin.buffer.peek(1):
        method, *arguments = pickle.load(sys.stdin.buffer)
        print(getattr(server, method)(*arguments), flush=True)
