"""Turn a kernel's name into the address of its machine code, compiling it if need be.

Importing Numba costs more than compressing a small file, so a child process compiles and this
one only links object code. The child also keeps our compiler settings and the user's apart.
"""

import functools
import itertools
import os
import sys
import threading
from typing import Any
lazy import json
lazy import subprocess

import llvmlite
import llvmlite.binding as llvm

from kt_coder.errors import KTError
from kt_coder.native import cache

ENTRY_SYMBOL = "kt_coder_entry"

_linking = threading.Lock()
_numbers = itertools.count()
_libraries: list[Any] = []  # dropping one would unmap its code


def load(name: str) -> int:
    key = (name, llvmlite.__version__, *target_cpu())
    code = cache.read(key)
    if code is None:
        sources, code = _compile(name)
        cache.write(key, sources, code)
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    with _linking:
        library = builder.export_symbol(ENTRY_SYMBOL).link(_jit(), f"kernel{next(_numbers)}")
        _libraries.append(library)
    return library[ENTRY_SYMBOL]


@functools.cache
def target_cpu() -> tuple[str, str]:
    """The CPU name and features to compile for: the host's, unless KT_CODER_CPU names one."""
    if named := os.environ.get("KT_CODER_CPU"):
        return named, ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@functools.cache
def _jit() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler()


def _compile(name: str) -> tuple[list[str], bytes]:
    """The source files that the kernel depends on, and its object code."""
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
