"""Time Encoder and Decoder beside constriction's range coder with its fastest options.

    python benchmarks/library.py PEER_PYTHON [main] [shapes] [float64] [steps]

PEER_PYTHON is an interpreter that has constriction; see peer.py.

Both sides go through their public API, from arrays to a finished stream and back; ours has its
input checks and its frame on. Every round trip is checked.
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from peer import Peer
from timing import call_seconds

from kt_coder import Decoder, Encoder
from kt_coder.distributions import Gaussian, Laplace

ROUNDS = 15
rng = np.random.default_rng(0)
SAMPLERS = {Gaussian: rng.normal, Laplace: rng.laplace}


class Job(NamedTuple):
    name: str
    symbols: Any
    encode: Callable[[Encoder], Any]
    decode: Callable[[Decoder], Any]
    peer_job: str  # in constriction_jobs.py
    peer_parameters: tuple[Any, ...]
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
    return Job(
        f"10^7 bits, a {dtype.__name__} each",
        symbols,
        lambda encoder: encoder.encode_bits(symbols, p_one),
        lambda decoder: decoder.decode_bits(p_one),
        "row_each",
        (np.stack([1 - p_one, p_one], axis=1),),
    )


def one_coin() -> Job:
    symbols = (rng.random(10**7) < 0.3).astype(np.int32)
    return Job(
        "10^7 bits, one probability",
        symbols,
        lambda encoder: encoder.encode_bits(symbols, 0.3),
        lambda decoder: decoder.decode_bits(0.3, len(symbols)),
        "one_coin",
        (0.3,),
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
        "one_table",
        (table,),
        messages,
    )


def row_each(alphabet: int, dtype: Any) -> Job:
    rows = weights(min(25_600_000 // alphabet, 10**6), alphabet, dtype)
    symbols = draw(rows)
    return Job(
        f"{len(rows):,} symbols, a {dtype.__name__} row of {alphabet:,} each",
        symbols,
        lambda encoder: encoder.encode(symbols, rows),
        lambda decoder: decoder.decode(rows),
        "row_each",
        (rows,),
    )


def call_each(alphabet: int, dtype: Any, calls: int = 500) -> Job:
    rows = weights(calls, alphabet, dtype)
    symbols = draw(rows).tolist()
    return Job(
        f"{calls:,} calls, a {dtype.__name__} row of {alphabet:,} each",
        symbols,
        lambda encoder: [encoder.encode(s, row) for s, row in zip(symbols, rows, strict=True)],
        lambda decoder: [decoder.decode(row) for row in rows],
        "call_each",
        (rows,),
    )


def rounded(family: Any, dtype: Any, scales: tuple[float, float] = (0.5, 20)) -> Job:
    mean, scale = (rng.uniform(*limits, 10**6).astype(dtype) for limits in ((-50, 50), scales))
    symbols = SAMPLERS[family](mean, scale).round().clip(-200, 200).astype(np.int32)
    return Job(
        f"10^6 {family.__name__}, {dtype.__name__} scales of {scales[0]} to {scales[1]}",
        symbols,
        lambda encoder: encoder.encode(symbols, family(mean, scale)),
        lambda decoder: decoder.decode(family(mean, scale)),
        "rounded",
        (family.__name__, mean, scale),
    )


def python_kt() -> Job:
    symbols = (rng.random(10**5) < 0.3).astype(int).tolist()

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

    return Job("one Python call a bit, KT in Python", symbols, encode, decode, "python_kt", ())


def of_each_kind(dtype: Any) -> Iterator[Job]:
    yield bits(dtype)
    yield one_table(256, dtype)
    yield from (row_each(alphabet, dtype) for alphabet in (37, 256))
    yield call_each(50_257, dtype)
    yield from (rounded(family, dtype) for family in (Gaussian, Laplace))


def other_shapes() -> Iterator[Job]:
    yield one_coin()
    yield from (one_table(alphabet, np.float32) for alphabet in (4, 32, 1000, 65_536))
    yield from (row_each(alphabet, np.float32) for alphabet in (2, 4, 10, 17, 100, 130, 4096))
    yield call_each(250_000, np.float32, 100)
    yield from (rounded(family, np.float32, (0.1, 1)) for family in (Gaussian, Laplace))


def small_steps() -> Iterator[Job]:
    yield python_kt()
    yield from (call_each(alphabet, np.float32, 2000) for alphabet in (256, 4096))
    yield one_table(256, np.float32, count=20, messages=1000)


SUITES = {
    "main": lambda: of_each_kind(np.float32),
    "float64": lambda: of_each_kind(np.float64),
    "shapes": other_shapes,
    "steps": small_steps,
}


def compare(job: Job, peer: Peer) -> list[float]:
    """Print the job's row, and return our speed over the peer's in each direction."""

    def encode() -> bytes:
        encoder = Encoder()
        job.encode(encoder)
        return encoder.finish()

    def decode() -> Any:
        return job.decode(Decoder(blob))

    job.encode(encoder := Encoder())
    blob = encoder.finish()
    assert np.array_equal(decode(), job.symbols)
    peer_bits = peer.load(job.peer_job, job.symbols, *job.peer_parameters)
    # Taking turns keeps a busy spell on the machine from landing on one side alone.
    rounds = [
        [
            _seconds(encode, job.messages),
            peer.seconds("encode", job.messages),
            _seconds(decode, job.messages),
            peer.seconds("decode", job.messages),
        ]
        for _ in range(ROUNDS)
    ]
    speeds = len(job.symbols) / np.min(rounds, axis=0) / 1e6
    ratios = list(speeds[::2] / speeds[1::2])
    ideal = encoder.log_loss_bits
    print(
        f"| {job.name} | {speeds[0]:.3g} / {speeds[2]:.3g} | {speeds[1]:.3g} / {speeds[3]:.3g} "
        f"| {ratios[0]:.2f} / {ratios[1]:.2f} "
        f"| {8 * -(-encoder.coded_bits // 8) - ideal:.0f} | {peer_bits - ideal:,.0f} |",
        flush=True,
    )
    return ratios


def _seconds(run: Callable[[], Any], messages: int) -> float:
    return call_seconds(lambda: [run() for _ in range(messages)], repeats=1) / messages


def run_suite(suite: str, peer: Peer) -> None:
    print(f"\n{suite}: million symbols a second, encode / decode; bits over ideal, raw\n")
    print("| job | kt-coder | constriction | ratio | our bits | its bits |")
    print("|---|--:|--:|--:|--:|--:|")
    encoding, decoding = zip(*(compare(job, peer) for job in SUITES[suite]()), strict=True)
    means = statistics.geometric_mean(encoding), statistics.geometric_mean(decoding)
    print(f"| geometric mean | | | {means[0]:.1f} / {means[1]:.1f} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("suites", nargs="*", choices=SUITES)
    arguments = parser.parse_args()
    with Peer(arguments.peer_python) as peer:
        for suite in arguments.suites or SUITES:
            run_suite(suite, peer)


if __name__ == "__main__":
    main()
