"""Fit the byte code to a part, so that its frequent bytes take one step."""

import heapq
from collections.abc import Sequence

from kt_coder.models.mix.byte_code import MAX_DEPTH
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, I32s, U8s, zeros


def depths_for(excerpt: Buffer) -> tuple[int, ...]:
    return fitted_depths(byte_counts(excerpt))


def byte_counts(excerpt: Buffer) -> Buffer:
    counts = zeros(4 * 256).cast("i")
    count_bytes(excerpt, len(excerpt), counts)
    return counts


def fitted_depths(counts: Sequence[int]) -> tuple[int, ...]:
    """Huffman depths for a byte histogram. 256 leaves fill a 16-way tree exactly."""
    floor = 1
    while True:
        trees = [(max(count, floor), [byte]) for byte, count in enumerate(counts)]
        heapq.heapify(trees)
        depths = [0] * 256
        while len(trees) > 1:
            joined = [heapq.heappop(trees) for _ in range(16)]
            members = [byte for _, group in joined for byte in group]
            for byte in members:
                depths[byte] += 1
            heapq.heappush(trees, (sum(weight for weight, _ in joined), members))
        if max(depths) <= MAX_DEPTH:
            return tuple(depths)
        floor = 2 * floor  # flatten the rare bytes until the tree is shallow enough


@kernel
def count_bytes(data: U8s, size: int, counts: I32s) -> None:
    for index in range(size):
        counts[data[index]] += 1
