"""Time Encoder and Decoder beside constriction's range coder with its fastest options.

    pip install constriction
    python benchmarks/library.py [main] [alphabets] [float64] [steps]

Both sides go through their public API, from arrays to a finished stream and back; ours has its
input checks and its frame on. Every round trip is checked.
"""

import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import constriction
import numpy as np
from timing import call_seconds

from kt_coder import Decoder, Encoder

RangeEncoder = constriction.stream.queue.RangeEncoder
RangeDecoder = constriction.stream.queue.RangeDecoder
models = constriction.stream.model

ROUNDS = 7
rng = np.random.default_rng(0)


class Job(NamedTuple):
    name: str
    symbols: Any
    encode: Callable[[Encoder], Any]
    decode: Callable[[Decoder], Any]
    peer_encode: Callable[[Any], Any]
    peer_decode: Callable[[Any], Any]
    messages: int = 1  # how many times to code the symbols, each time as a stream of its own


def weights(rows: int, alphabet: int, dtype: Any) -> Any:
    """Skewed rows, with the likely symbols anywhere."""
    values = rng.standard_exponential((rows, alphabet), np.float32) ** 2 + np.float32(1e-6)
    return (values / values.sum(axis=1, keepdims=True)).astype(dtype)


def draw(rows: Any) -> Any:
    picks = (rows.cumsum(axis=1) < rng.random((len(rows), 1), np.float32)).sum(axis=1)
    return np.minimum(picks, rows.shape[1] - 1).astype(np.int32)


def bits(dtype: Any) -> Job:
    p_one = rng.uniform(0.01, 0.99, 10**7).astype(dtype)
    symbols = (rng.random(len(p_one)) < p_one).astype(np.int32)
    rows, family = np.stack([1 - p_one, p_one], axis=1), models.Categorical(perfect=False)
    return Job(
        f"10^7 bits, a {dtype.__name__} each",
        symbols,
        lambda encoder: encoder.encode_bits(symbols, p_one),
        lambda decoder: decoder.decode_bits(p_one),
        lambda encoder: encoder.encode(symbols, family, rows),
        lambda decoder: decoder.decode(family, rows),
    )


def one_table(alphabet: int, dtype: Any, count: int = 10**7, messages: int = 1) -> Job:
    table = weights(1, alphabet, dtype)[0]
    exact = table.astype(np.float64)
    symbols = rng.choice(alphabet, count, p=exact / exact.sum()).astype(np.int32)
    return Job(
        f"{count:,} symbols, one {dtype.__name__} table of {alphabet:,}",
        symbols,
        lambda encoder: encoder.encode(symbols, table),
        lambda decoder: decoder.decode(table, count),
        lambda encoder: encoder.encode(symbols, models.Categorical(table, perfect=False)),
        lambda decoder: decoder.decode(models.Categorical(table, perfect=False), count),
        messages,
    )


def row_each(alphabet: int, dtype: Any) -> Job:
    rows = weights(min(25_600_000 // alphabet, 10**6), alphabet, dtype)
    symbols, family = draw(rows), models.Categorical(perfect=False)
    return Job(
        f"{len(rows):,} symbols, a {dtype.__name__} row of {alphabet:,} each",
        symbols,
        lambda encoder: encoder.encode(symbols, rows),
        lambda decoder: decoder.decode(rows),
        lambda encoder: encoder.encode(symbols, family, rows),
        lambda decoder: decoder.decode(family, rows),
    )


def call_each(alphabet: int, dtype: Any, calls: int = 500) -> Job:
    rows = weights(calls, alphabet, dtype)
    symbols = draw(rows).tolist()

    def model(row: Any) -> Any:
        return models.Categorical(row, lazy=True, perfect=False)

    return Job(
        f"{calls:,} calls, a {dtype.__name__} row of {alphabet:,} each",
        symbols,
        lambda encoder: [encoder.encode(s, row) for s, row in zip(symbols, rows, strict=True)],
        lambda decoder: [decoder.decode(row) for row in rows],
        lambda coder: [coder.encode(s, model(row)) for s, row in zip(symbols, rows, strict=True)],
        lambda decoder: [decoder.decode(model(row)) for row in rows],
    )


def gaussians(dtype: Any) -> Job:
    mean, std = rng.uniform(-50, 50, 10**6).astype(dtype), rng.uniform(0.5, 20, 10**6).astype(dtype)
    symbols = rng.normal(mean, std).round().astype(np.int32)
    family = models.QuantizedGaussian(-200, 200)
    return Job(
        f"10^6 Gaussians, {dtype.__name__}",
        symbols,
        lambda encoder: encoder.encode_gaussian(symbols, mean, std),
        lambda decoder: decoder.decode_gaussian(mean, std),
        lambda encoder: encoder.encode(symbols, family, mean, std),
        lambda decoder: decoder.decode(family, mean, std),
    )


def python_kt() -> Job:
    symbols = (rng.random(10**5) < 0.3).astype(int).tolist()
    bernoulli = models.Bernoulli

    def encode(encoder: Encoder) -> None:
        ones = 0
        for seen, bit in enumerate(symbols):
            encoder.encode_bits(bit, (ones + 0.5) / (seen + 1))
            ones += bit

    def decode(decoder: Decoder) -> list[int]:
        ones, decoded = 0, []
        for seen in range(len(symbols)):
            decoded.append(bit := decoder.decode_bits((ones + 0.5) / (seen + 1)))
            ones += bit
        return decoded

    def peer_encode(encoder: Any) -> None:
        ones = 0
        for seen, bit in enumerate(symbols):
            encoder.encode(bit, bernoulli((ones + 0.5) / (seen + 1), perfect=False))
            ones += bit

    def peer_decode(decoder: Any) -> list[int]:
        ones, decoded = 0, []
        for seen in range(len(symbols)):
            p_one = (ones + 0.5) / (seen + 1)
            decoded.append(bit := decoder.decode(bernoulli(p_one, perfect=False)))
            ones += bit
        return decoded

    name = "one Python call a bit, KT in Python"
    return Job(name, symbols, encode, decode, peer_encode, peer_decode)


def five_jobs(dtype: Any) -> Iterator[Job]:
    yield bits(dtype)
    yield one_table(256, dtype)
    yield row_each(256, dtype)
    yield call_each(50_257, dtype)
    yield gaussians(dtype)


def other_alphabets() -> Iterator[Job]:
    yield from (one_table(alphabet, np.float32) for alphabet in (4, 32, 4096, 65_536))
    yield from (row_each(alphabet, np.float32) for alphabet in (4, 10, 32, 100, 4096))
    yield from (call_each(alphabet, np.float32, 100) for alphabet in (32_000, 250_000))


def small_steps() -> Iterator[Job]:
    yield python_kt()
    yield from (call_each(alphabet, np.float32, 2000) for alphabet in (256, 4096))
    yield one_table(256, np.float32, count=20, messages=1000)


SUITES = {
    "main": lambda: five_jobs(np.float32),
    "float64": lambda: five_jobs(np.float64),
    "alphabets": other_alphabets,
    "steps": small_steps,
}


def compare(job: Job) -> list[float]:
    """Print the job's row, and return our speed over the peer's in each direction."""

    def encode() -> tuple[Encoder, bytes]:
        encoder = Encoder()
        job.encode(encoder)
        return encoder, encoder.finish()

    def peer_encode() -> Any:
        encoder = RangeEncoder()
        job.peer_encode(encoder)
        return encoder.get_compressed()

    (encoder, blob), words = encode(), peer_encode()
    runs = [
        encode,
        peer_encode,
        lambda: job.decode(Decoder(blob)),
        lambda: job.peer_decode(RangeDecoder(words)),
    ]
    assert all(np.array_equal(decode(), job.symbols) for decode in runs[2:])
    # Taking turns keeps a busy spell on the machine from landing on one side alone.
    rounds = [[_seconds(run, job.messages) for run in runs] for _ in range(ROUNDS)]
    speeds = len(job.symbols) / np.min(rounds, axis=0) / 1e6
    ratios = list(speeds[::2] / speeds[1::2])
    ideal = encoder.log_loss_bits
    print(
        f"| {job.name} | {speeds[0]:.3g} / {speeds[2]:.3g} | {speeds[1]:.3g} / {speeds[3]:.3g} "
        f"| {ratios[0]:.1f} / {ratios[1]:.1f} "
        f"| {8 * -(-encoder.coded_bits // 8) - ideal:.0f} | {32 * len(words) - ideal:,.0f} |",
        flush=True,
    )
    return ratios


def _seconds(run: Callable[[], Any], messages: int) -> float:
    return call_seconds(lambda: [run() for _ in range(messages)], repeats=1) / messages


def main() -> None:
    for suite in sys.argv[1:] or SUITES:
        print(f"\n{suite}: million symbols a second, encode / decode; bits over ideal, raw\n")
        print("| job | kt-coder | constriction | ratio | our bits | its bits |")
        print("|---|--:|--:|--:|--:|--:|")
        encoding, decoding = zip(*map(compare, SUITES[suite]()), strict=True)
        means = statistics.geometric_mean(encoding), statistics.geometric_mean(decoding)
        print(f"| geometric mean | | | {means[0]:.1f} / {means[1]:.1f} | | |")


if __name__ == "__main__":
    main()
