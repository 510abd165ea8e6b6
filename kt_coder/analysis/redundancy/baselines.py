"""What models are compared with: empirical entropies, and the usual compressors."""

import bz2
import lzma
import zlib
from collections.abc import Callable
from compression import zstd
from typing import Any, NamedTuple

import numpy as np

from kt_coder.analysis.redundancy.splitting import block_jobs
from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.jobs.job import Job, Tick
from kt_coder.models.base import BITS
from kt_coder.models.census import take_census
from kt_coder.models.context_counts import counts_memory
from kt_coder.theory.code_lengths import best_bits, kt_bits

ORDERS = range(4)


class Peer(NamedTuple):
    level: int
    memory: int  # from its manual, or measured
    compressor: Callable[[int, int], Any]  # given the level and the input's size


def _zstd_compressor(level: int, size: int) -> Any:
    compressor = zstd.ZstdCompressor(level)
    compressor.set_pledged_input_size(size)  # as the command does; small files get small tables
    return compressor


PEERS = {
    "gzip": Peer(9, 1 << 20, lambda level, _: zlib.compressobj(level, wbits=16 + zlib.MAX_WBITS)),
    "bzip2": Peer(9, 8 << 20, lambda level, _: bz2.BZ2Compressor(level)),
    "xz": Peer(6, 94 << 20, lambda level, _: lzma.LZMACompressor(preset=level)),
    "zstd": Peer(19, 90 << 20, _zstd_compressor),
}

_SLICE_BYTES = 1 << 18  # between chances for Ctrl-C


class Entropy(NamedTuple):
    """One order's figures for a whole sequence. Their sum is what KT in each context spends."""

    entropy_bits: float
    learning_bits: float


def peer_job(name: str, sequence: Symbols) -> Job:
    return Job(_peer_bytes, (name, sequence), memory=PEERS[name].memory + 2 * len(sequence.data))


def entropy_jobs(sequence: Symbols, memlimit: int) -> list[Job]:
    """Every order is counted on the same blocks, so that the orders can be compared."""

    def memory(size: int) -> int:
        tables = max(counts_memory(order, size, sequence.alphabet) for order in ORDERS)
        return size + (0 if sequence.alphabet == BITS else size + tables)

    return block_jobs(_entropies, sequence, memory, memlimit, "counting contexts")


def _peer_bytes(name: str, block: Symbols, tick: Tick | None) -> int:
    """The size of the file that one of `PEERS` makes, its frame included."""
    data, size = block.compact(), 0
    compressor = PEERS[name].compressor(PEERS[name].level, len(data))
    for start in range(0, len(data), _SLICE_BYTES):
        size += len(compressor.compress(data[start : start + _SLICE_BYTES]))
        if tick:
            tick(start / len(data))
    return size + len(compressor.flush())


def _entropies(block: Symbols, tick: Tick | None) -> list[Entropy]:
    """One for each of `ORDERS`, with the first symbol of the alphabet before the start."""
    if block.alphabet == BITS:
        runs = _count_runs_of_bits(block)
        tables = [runs.reshape(-1, 1 << order, BITS).sum(axis=0) for order in ORDERS]
        return [Entropy(best_bits(t), kt_bits(t, BITS) - best_bits(t)) for t in tables]
    found, block = [], block.numbered()
    for order in ORDERS:
        census = take_census(block.data, len(block.data), order, alphabet=block.alphabet)
        found.append(Entropy(census.entropy_bits(), census.learning_bits(block.alphabet)))
        if tick:
            tick(len(found) / len(ORDERS))
    return found


def _count_runs_of_bits(block: Symbols) -> Any:
    """How often each value of the last four bits occurs, counted a byte at a time."""
    length = ORDERS[-1] + 1
    packed = np.frombuffer(block.packed(), np.uint8)
    pairs = np.zeros(1 << 16, np.int64)  # of the byte before, above each byte
    last_pair = 0
    for start in range(0, len(packed), _SLICE_BYTES):
        values = packed[start : start + _SLICE_BYTES].astype(np.intp)
        values |= np.append(last_pair & 0xFF, values[:-1]) << 8
        pairs += np.bincount(values, minlength=len(pairs))
        last_pair = values[-1]
    seen = np.flatnonzero(pairs)
    runs = np.zeros(1 << length, np.int64)
    for shift in range(8):
        np.add.at(runs, (seen >> shift) % len(runs), pairs[seen])
    for shift in range(-block.count % 8):  # the padding is not part of the sequence
        runs[(last_pair >> shift) % len(runs)] -= 1
    return runs
