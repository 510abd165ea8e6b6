"""Cut a sequence into blocks only where memory, or the likeness to a file, requires."""

import bisect
from collections.abc import Callable, Iterable
from typing import Any

from kt_coder.analysis.symbols.sequences import Symbols
from kt_coder.container.header import MAX_BLOCK_SIZE
from kt_coder.container.settings import MIN_BLOCK_SIZE
from kt_coder.jobs.job import Job, Tick
from kt_coder.jobs.limits import require_memory


def block_jobs(
    work: Callable[[Symbols, Tick | None], Any],
    sequence: Symbols,
    memory: Callable[[int], int],
    memlimit: int,
    subject: str,
    block_size: int | None = None,
) -> list[Job]:
    """A job for each of the fewest equal blocks whose `memory(size)` fits beside the sequence.

    If blocks of `block_size` fit, it is cut into those instead, as a file would be.
    """
    size = len(sequence.data)
    least, most = min(size, MIN_BLOCK_SIZE), min(size, MAX_BLOCK_SIZE)
    require_memory(size + memory(least), memlimit, subject)
    largest = bisect.bisect_right(range(most + 1), memlimit - size, least, key=memory) - 1
    blocks: Iterable[Symbols] = [sequence]
    if block_size and block_size < size and block_size <= largest:
        blocks = sequence.cut_at([*range(0, size, block_size), size])
    elif size > largest:
        blocks = sequence.split(-(-size // largest))
    return [Job(work, (block,), memory=memory(len(block.data))) for block in blocks]
