"""The child process that compiles kernels, and the only place that sets LLVM's options.

For each request that it reads, it prints a marked JSON line: the sources involved, and the code.
Fast-math and fused multiply-add stay off, so every CPU computes the same bits.
"""

import functools
import gc
import importlib
import json
import os
import sys
import threading
from typing import Any

import llvmlite.binding as llvm

from kt_coder.errors import ModelError
from kt_coder.native import elf
from kt_coder.native.cache import Sources, source_hash
from kt_coder.native.children import RESULT_MARK
from kt_coder.native.target import ENTRY_SYMBOL, USES_JITLINK, target_cpu
lazy from kt_coder.native import translation

_IDLE_SECONDS = 10  # it holds a few hundred MB
_TOOLS = "numba._version", "llvmlite._version", __name__
_NEED_INTERPRETER = "numba_", "NRT_", "Py", "_Py"  # how such symbols start


def main() -> None:
    gc.disable()  # collections are a fifth of Numba's time
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba loads it, to look for BLAS
    translate, machine = translation.translate, _target_machine()
    own_sources = _sources_so_far()
    while request := _next_request():
        name, *order = request.split()
        if order:
            sources, code = _compile_to_order(*order, machine=machine)
        else:
            module, function, *constants = name.split("-")
            kernel = getattr(importlib.import_module(module), function)[tuple(map(int, constants))]
            sources = _sources(module) | own_sources
            code = _machine_code(*translate(kernel), machine)
        result = json.dumps([sources, code.hex()])
        sys.stdout.buffer.write(RESULT_MARK + result.encode() + b"\n")
        sys.stdout.buffer.flush()


def _compile_to_order(builder: str, details: str, *, machine: Any) -> tuple[Sources, bytes]:
    """A fault in the user's code comes back as its message, with no sources."""
    try:
        module, entry = importlib.import_module(builder).translate(bytes.fromhex(details))
        code = _machine_code(module, entry, machine)
        for symbol in *module.functions, *module.global_variables:
            if symbol.is_declaration and symbol.name.startswith(_NEED_INTERPRETER):
                raise ModelError(
                    f"it uses a part of NumPy or Python that cannot be compiled ({symbol.name})"
                )
    except ModelError as error:
        return {}, str(error).encode()
    return _sources_so_far(), code


def _sources_so_far() -> Sources:
    ours = [name for name in sys.modules if name.startswith("kt_coder.")]
    return _hashed([sys.modules[name] for name in (*ours, *_TOOLS)])


def _next_request() -> str:
    leaving = threading.Timer(_IDLE_SECONDS, os._exit, [0])
    leaving.daemon = True
    leaving.start()
    request = sys.stdin.buffer.readline().decode().strip()
    leaving.cancel()
    return request


def _machine_code(module: Any, entry: str, machine: Any) -> bytes:
    for function in module.functions:
        if function.name == entry:
            function.name = ENTRY_SYMBOL
        elif not function.is_declaration:
            function.linkage = "internal"
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    for level in 0, 3:  # the first only inlines
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(level))
        passes.getModulePassManager().run(module, passes)
    code = machine.emit_object(module)
    return elf.linked(code) or code


def _target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if llvm.get_process_triple().startswith("x86"):
        # Coded bits are unpredictable by design: keep LLVM from turning selects into branches.
        llvm.set_option("kt-coder", "--x86-cmov-converter=false")
    cpu, features = target_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc, code_model = ("pic", "small") if USES_JITLINK else ("static", "jitdefault")
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, codemodel=code_model)


@functools.cache
def _sources(module: str) -> Sources:
    """It and all of ours that it imports. Earlier kernels' modules are hidden, to find out."""

    def is_ours(name: str) -> bool:
        return name == module or name.partition(".")[0] == "kt_coder"

    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if is_ours(name)}
    importlib.import_module(module)
    found = [sys.modules.pop(name) for name in list(sys.modules) if is_ours(name)]
    sys.modules.update(hidden)
    return _hashed(found)


def _hashed(modules: list[Any]) -> Sources:
    """Packages' `__init__` files hold nothing that shapes code."""
    paths = sorted(module.__file__ for module in modules)
    return {path: source_hash(path) for path in paths if os.path.basename(path) != "__init__.py"}


if __name__ == "__main__":
    main()
