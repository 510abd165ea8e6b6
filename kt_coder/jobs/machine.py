"""The cores and memory that this process may use.

Containers and Slurm limit both through Linux's control groups, which Python and psutil do not see.
"""

import contextlib
import functools
import os
from collections.abc import Iterator

lazy import psutil

_MEMBERSHIP, _GROUPS = "/proc/self/cgroup", "/sys/fs/cgroup"


def available_cores() -> int:
    return min([os.process_cpu_count() or 1, *_cpu_quotas()])


def available_memory() -> int:
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = [n for group in _groups("memory") for name in names for n in _numbers(group, name)]
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - used for limit in limits)])


@functools.cache
def _cpu_quotas() -> list[int]:
    """In cores, rounded up."""
    shares = (
        _numbers(group, "cpu.max")
        or _numbers(group, "cpu.cfs_quota_us") + _numbers(group, "cpu.cfs_period_us")
        for group in _groups("cpu")
    )
    return [-(-share[0] // share[1]) for share in shares if len(share) == 2 and min(share) > 0]


def _groups(controller: str) -> Iterator[str]:
    """The folder of our group and of each one above it, since any of them may hold a limit."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names none
            parts = path.rstrip("/").split("/")[1:]
            for depth in range(len(parts) + 1):
                yield os.path.join(_GROUPS, controllers, *parts[:depth])


def _numbers(group: str, name: str) -> list[int]:
    """None where the file is missing, or says that there is no limit."""
    words = _text(os.path.join(group, name)).split()
    return list(map(int, words)) if all(map(str.isdecimal, words)) else []


def _text(path: str) -> str:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""
