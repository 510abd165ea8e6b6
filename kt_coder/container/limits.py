"""How much memory a block needs, how much is allowed, and how much the machine has."""

import contextlib
import functools
import os

lazy import psutil

from kt_coder.errors import LimitError, OptionError
from kt_coder.models.base import Model

DEFAULT_MEMLIMIT = 2 << 30  # for one block; twice what level 9 needs

_CGROUP_LIMITS = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]


@functools.lru_cache  # the answer for the mixer takes as long as coding a few bytes
def memory_needed(model: Model, size: int, payload_size: int) -> int:
    """Tables, the original bytes, the payload and the coder's padded copy of it."""
    return model.memory(size) + size + 2 * payload_size


def require_memory(need: int, memlimit: int, subject: str) -> None:
    if not hasattr(memlimit, "__float__"):
        raise OptionError(f"memlimit is a number of bytes, not {memlimit!r}")
    if need > memlimit:
        raise LimitError(
            f"{subject} needs {-(-need >> 20)} MiB of memory, over the limit of "
            f"{int(memlimit) >> 20} MiB; raise it with --memlimit (memlimit= in Python)"
        )


def available_memory() -> int:
    available = psutil.virtual_memory().available
    for path in _CGROUP_LIMITS:  # inside a Linux container, psutil reports on the host
        with contextlib.suppress(OSError, ValueError), open(path) as limit:
            available = min(available, int(limit.read()) - psutil.Process().memory_info().rss)
    return available


def available_cores() -> int:
    return os.process_cpu_count() or 1
