"""Turn a kernel's name into the address of its machine code, compiling it if need be.

Importing Numba costs more than compressing a small file, so a child process compiles and this
one only maps or links the result. The child also keeps our compiler settings and the user's apart.
"""

import functools
import os
import threading
from typing import Any

lazy import llvmlite.binding as llvm

from kt_coder.native import cache, forking, images, target
from kt_coder.native.forking import no_fork
lazy from kt_coder.native.children import Order, compile_in_child

_turns: dict[tuple[int, str], threading.Lock] = {}
_loaded: dict[str, tuple[int, object]] = {}  # each address, and what keeps its code mapped


def load(name: str, order: Order | None = None) -> int:
    """Without an `order`, the name says where the kernel is. With one, it must identify that."""
    # One thread compiles while the others wait. A forked child must not wait for its parent's.
    with _turns.setdefault((forking.process, name), threading.Lock()):
        if name not in _loaded:
            code = _compiled(name, order)
            with no_fork:
                _loaded[name] = images.map_image(code) if images.is_image(code) else _link(code)
    return _loaded[name][0]


def loaded() -> list[str]:
    return list(_loaded)


def cache_key(name: str) -> cache.Key:
    return name, *target.identity()


def _compiled(name: str, order: Order | None) -> bytes:
    """From the cache, or else compiled and put there."""
    with no_fork:
        key = cache_key(name)
        if entry := cache.read(key):
            return entry.code
        compile_kernel = compile_in_child  # its first use imports it
    sources, code = compile_kernel(name, order)
    with no_fork:
        cache.write(key, sources, code)
    return code


def _link(code: bytes) -> tuple[int, object]:
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    library = builder.export_symbol(target.ENTRY_SYMBOL).link(_jit(), os.urandom(8).hex())
    return library[target.ENTRY_SYMBOL], library


@functools.cache
def _jit() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler(use_jit_link=target.USES_JITLINK)
