"""The processes that run `compiler.py`. Each serves one kernel at a time, and waits for more."""

import atexit
import contextlib
import json
import os
import subprocess
import sys

from kt_coder.errors import KTError, ModelError
from kt_coder.native.cache import Sources
from kt_coder.native.forking import no_fork
from kt_coder.native.target import named_cpu

RESULT_MARK = b"\0kt-coder compiled\0"  # start-up scripts may print to the child's output too

type Order = tuple[str, bytes]  # a module whose `translate` makes a kernel, and what to give that
type _Child = subprocess.Popen[bytes]

_idle: list[_Child] = []


def compile_in_child(name: str, order: Order | None = None) -> tuple[Sources, bytes]:
    """What the kernel depends on, and its image or object code."""
    if sys.stderr is not None and sys.stderr.isatty():
        module = name.partition("-")[0].removeprefix("kt_coder.")
        sys.stderr.write(f"kt-coder: compiling {module} for this CPU; later runs reuse it\n")
    request = f"{name} {order[0]} {order[1].hex()}" if order else name
    answer = None
    if child := _take_idle():
        with contextlib.suppress(KTError):  # it may have just left, or have an old `sys.path`
            answer = _ask(child, name, request)
    sources, code = answer or _ask(_start(), name, request)
    if not sources:
        raise ModelError(code.decode())
    return sources, code


def _take_idle() -> _Child | None:
    with no_fork:
        while _idle:
            # After a fork, the parent's children count as having ended.
            if (child := _idle.pop()).poll() is None:
                return child
            _stop(child)
    return None


def _start() -> _Child:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    environment["KT_CODER_CPU"] = named_cpu()
    environment["OPENBLAS_NUM_THREADS"] = "1"  # or importing NumPy starts threads that spin
    try:
        with no_fork:  # a forked child would hold the pipes open
            return subprocess.Popen(
                [sys.executable or "", "-P", "-m", "kt_coder.native.compiler"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
            )
    except OSError as error:
        cause = error.strerror if sys.executable else "it names no program"
        raise KTError(
            f"cannot start Python to compile a kernel: sys.executable is {sys.executable!r} "
            f"({cause}); `ktc compile` fills the cache ahead of time"
        ) from None


def _ask(child: _Child, name: str, request: str) -> tuple[Sources, bytes]:
    assert child.stdin and child.stdout
    messages = b""
    try:
        with contextlib.suppress(OSError):  # if it has ended, its output says why
            os.write(child.stdin.fileno(), f"{request}\n".encode())
        for line in child.stdout:
            if (result := line.partition(RESULT_MARK)[2]).endswith(b"\n"):
                with no_fork:
                    sources, code = json.loads(result)
                    _idle.append(child)
                return sources, bytes.fromhex(code)
            messages += line
        cause = messages.decode(errors="replace").strip() or f"exit {child.wait()}"
        raise KTError(f"{sys.executable} could not compile {name}: {cause}")
    except BaseException:
        _stop(child)
        raise


def _stop(child: _Child) -> None:
    with child:
        child.kill()


@atexit.register
def _stop_idle() -> None:
    while child := _take_idle():
        _stop(child)
