"""CPU time and peak memory, measured the same way for every benchmark. Needs Linux."""

import os
import subprocess
import sysconfig
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

KTC, KTZIP = (Path(sysconfig.get_path("scripts")) / name for name in ("ktc", "ktzip"))


class Cost(NamedTuple):
    cpu_seconds: float  # user and system, of the whole process
    peak_bytes: int


def command_cost(
    command: Sequence[str | Path], stdin: Path | None = None, stdout: Path | None = None
) -> Cost:
    """Run a command to its end; a failure raises. Peak memory is never below the caller's own."""
    with open(stdin or os.devnull, "rb") as source, open(stdout or os.devnull, "wb") as sink:
        process = subprocess.Popen(command, stdin=source, stdout=sink, stderr=subprocess.PIPE)
        assert process.stderr
        with process.stderr:
            messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed: {messages.decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def command_seconds(command: Sequence[str | Path], repeats: int = 10) -> float:
    """The least CPU time of several runs."""
    return min(command_cost(command).cpu_seconds for _ in range(repeats))


def call_seconds(function: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time of several calls, which leaves out compiling and most noise."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)
