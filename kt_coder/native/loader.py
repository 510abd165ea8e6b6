"""Turn a kernel's name into the address of its machine code, compiling it if need be.

Importing Numba costs more than compressing a small file, so a child process compiles and this
one only links object code. The child also keeps our compiler settings and the user's apart.
"""

import functools
import os
import sys
import threading
from typing import Any
lazy import json
lazy import subprocess

import llvmlite
import llvmlite.binding as llvm

from kt_coder.errors import KTError
from kt_coder.native import cache, forking
from kt_coder.native.forking import no_fork

ENTRY_SYMBOL = "kt_coder_entry"
RESULT_MARK = b"\0kt-coder compiled\0"  # start-up scripts may print to the child's output too

# LLVM's older linker aborts the process if it maps code and constants over 2 GiB apart, as it may
# beside a large array. JITLink keeps them together, but llvmlite lacks it on Windows. There the
# code holds full 64-bit addresses instead.
USES_JITLINK = os.name != "nt"

_turns: dict[tuple[int, str], threading.Lock] = {}
_libraries: dict[str, Any] = {}  # dropping one would unmap its code


def load(name: str) -> int:
    # One thread compiles while the others wait. A forked child must not wait for its parent's.
    with _turns.setdefault((forking.process, name), threading.Lock()):
        if name not in _libraries:
            _link(name, _object_code(name))
    return _libraries[name][ENTRY_SYMBOL]


def loaded() -> list[str]:
    return list(_libraries)


def _object_code(name: str) -> bytes:
    """From the cache, or else compiled and put there."""
    with no_fork:
        key = cache_key(name)
        if entry := cache.read(key):
            return entry.code
    sources, code = _compile(name)
    with no_fork:
        cache.write(key, sources, code)
    return code


def cache_key(name: str) -> cache.Key:
    return name, llvmlite.__version__, llvm.get_process_triple(), *target_cpu()


@functools.cache
def target_cpu() -> tuple[str, str]:
    """The CPU name and features to compile for: the host's, unless KT_CODER_CPU names one."""
    if named := os.environ.get("KT_CODER_CPU"):
        return named, "+avx2" if named in ("x86-64-v3", "x86-64-v4") else ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _link(name: str, code: bytes) -> None:
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    with no_fork:
        _libraries[name] = builder.export_symbol(ENTRY_SYMBOL).link(_jit(), os.urandom(8).hex())


@functools.cache
def _jit() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=USES_JITLINK)


def _compile(name: str) -> tuple[list[str], bytes]:
    """The source files that the kernel depends on, and its object code."""
    if sys.stderr is not None and sys.stderr.isatty():
        module = name.partition("-")[0].removeprefix("kt_coder.")
        sys.stderr.write(f"kt-coder: compiling {module} for this CPU; later runs reuse it\n")
    with _start_compiler(name) as child:
        try:
            output, messages = child.communicate()
        finally:
            child.kill()
    result = output.partition(RESULT_MARK)[2].partition(b"\n")[0]
    if child.returncode or not result:
        cause = messages.decode(errors="replace").strip() or f"exit {child.returncode}"
        raise KTError(f"{sys.executable} could not compile {name}: {cause}")
    with no_fork:
        sources, code = json.loads(result)
    return sources, bytes.fromhex(code)


def _start_compiler(name: str) -> subprocess.Popen[bytes]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    try:
        with no_fork:  # a forked child would hold the pipes open
            return subprocess.Popen(
                [sys.executable or "", "-P", "-m", "kt_coder.native.compiler", name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
            )
    except OSError as error:
        cause = error.strerror if sys.executable else "it names no program"
        raise KTError(
            f"cannot start Python to compile a kernel: sys.executable is {sys.executable!r} "
            f"({cause}); `ktc compile` fills the cache ahead of time"
        ) from None
