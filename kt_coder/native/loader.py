"""Turn a kernel's name into the address of its machine code, compiling it if need be.

Importing Numba costs more than compressing a small file, so a child process compiles and this
one only links object code. The child also keeps our compiler settings and the user's apart.
"""

import contextlib
import functools
import itertools
import os
import sys
import threading
from typing import Any

import llvmlite

from kt_coder.errors import KTError
from kt_coder.native import cache, elf

ENTRY_SYMBOL = "kt_coder_entry"

_linking = threading.Lock()
_libraries: list[Any] = []  # dropping one would unmap its code


def load(name: str) -> int:
    key = (name, llvmlite.__version__, _cpu_identity())
    code = cache.read(key)
    if code is None:
        sources, code = _compile(name)
        cache.write(key, sources, code)
    with _linking:
        library, entry = elf.link(code, ENTRY_SYMBOL) or _link_with_llvm(code)
        _libraries.append(library)
    return entry


@functools.cache
def target_cpu() -> tuple[str, str]:
    """The CPU name and features to compile for: the host's, unless KT_CODER_CPU names one."""
    if named := os.environ.get("KT_CODER_CPU"):
        return named, ""
    import llvmlite.binding as llvm

    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@functools.cache
def _cpu_identity() -> str:
    """Text that changes whenever `target_cpu` would. Linux on x86 gives it without LLVM."""
    if not os.environ.get("KT_CODER_CPU"):
        with contextlib.suppress(OSError), open("/proc/cpuinfo") as lines:
            first_core = itertools.takewhile(str.strip, lines)
            facts = [line for line in first_core if line.startswith(("model", "flags"))]
            if facts and facts[-1].startswith("flags"):
                return "".join(facts)
    return " ".join(target_cpu())


def _link_with_llvm(code: bytes) -> tuple[Any, int]:
    import llvmlite.binding as llvm

    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    library = builder.export_symbol(ENTRY_SYMBOL).link(_jit(), f"kernel{len(_libraries)}")
    return library, library[ENTRY_SYMBOL]


@functools.cache
def _jit() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler()


def _compile(name: str) -> tuple[list[str], bytes]:
    """The source files that the kernel depends on, and its object code."""
    import json
    import subprocess

    if sys.stderr is not None and sys.stderr.isatty():
        module = name.partition("-")[0].removeprefix("kt_coder.")
        print(f"kt-coder: compiling {module} for this CPU; later runs reuse it", file=sys.stderr)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    child = subprocess.run(
        [sys.executable, "-P", "-m", "kt_coder.native.compiler", name],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=environment,
    )
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip() or f"exit {child.returncode}"
        raise KTError(f"could not compile {name}: {cause}")
    sources, _, code = child.stdout.partition(b"\n")
    return json.loads(sources), code
