"""Run the commands as real processes, in the current folder."""

import os
import subprocess
import sys
import time

import pytest

FAST = ("-m", "stored")  # needs no kernel

posix_only = pytest.mark.skipif(os.name != "posix", reason="relies on POSIX")


def command_line(program, *arguments, prelude=""):
    """`prelude` is Python that runs first in that process, to set a limit or fake a fault."""
    code = f"{prelude}\nfrom kt_coder_cli import start; start.{program}()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def run(program, *arguments, prelude="", **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if "input" not in options:
        streams["stdin"] = subprocess.DEVNULL
    line = command_line(program, *arguments, prelude=prelude)
    return subprocess.run(line, **{"timeout": 120} | streams | options)


def succeeds(*arguments, **options):
    """The standard output of a command that exits 0 and has nothing to say."""
    result = run(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def fails(*arguments, **options):
    """The message of a command that exits 1."""
    result = run(*arguments, **options)
    assert result.returncode == 1
    assert b"Traceback" not in result.stderr
    return result.stderr.decode()


def listing():
    return sorted(os.listdir())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value
