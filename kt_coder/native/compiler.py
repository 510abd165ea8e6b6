"""The child process that compiles one kernel, and the only place that sets compile options.

It prints a marked JSON line: the source files involved, and the object code. Fast-math and fused
multiply-add stay off, so every CPU computes the same bits.
"""

import gc
import importlib
import json
import os
import sys
from typing import Any

import llvmlite.binding as llvm

from kt_coder.native.kernel import INLINE_FUNCTIONS, Kernel
from kt_coder.native.loader import ENTRY_SYMBOL, RESULT_MARK, USES_JITLINK, target_cpu

_OPTIONS = {"error_model": "numpy", "_nrt": False}


def main(name: str) -> None:
    gc.disable()  # short-lived, and collections are a fifth of Numba's time
    module, function, *constants = name.split("-")
    kernel = getattr(importlib.import_module(module), function)[tuple(map(int, constants))]
    code = _object_code(*_translate(kernel))
    result = json.dumps([_sources(module), code.hex()]).encode()
    sys.stdout.buffer.write(RESULT_MARK + result + b"\n")


def _translate(kernel: Kernel) -> tuple[str, str]:
    """The kernel as unoptimised LLVM IR, and the name of its entry there."""
    os.environ["NUMBA_OPT"] = "0"  # optimising once, after inlining, is far quicker
    import numba
    from numba.extending import register_jitable

    from kt_coder.native.lowering import lanes, scalars  # noqa: F401  (they register themselves)
    from kt_coder.native.lowering.memory import numba_type

    for function in INLINE_FUNCTIONS:
        register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    # Numba's C entry points cannot take *args, so spell the parameters out.
    parameters = [f"p{index}" for index in range(len(kernel.parameters))]
    arguments = [*map(str, kernel.constants), *parameters]
    source = f"lambda {', '.join(parameters)}: body({', '.join(arguments)})"
    signature = numba_type(kernel.result)(*map(numba_type, kernel.parameters))
    entry = numba.cfunc(signature, **_OPTIONS)(eval(source, {"body": kernel.function}))
    # Numba marks signed overflow as undefined, but the coder's carry and every hash must wrap.
    return entry.inspect_llvm().replace(" nsw ", " "), entry.native_name


def _object_code(ir: str, entry: str) -> bytes:
    if llvm.get_process_triple().startswith("x86"):
        # Coded bits are unpredictable by design: keep LLVM from turning selects into branches.
        llvm.set_option("kt-coder", "--x86-cmov-converter=false")
    module = llvm.parse_assembly(ir)
    for function in module.functions:
        if function.name == entry:
            function.name = ENTRY_SYMBOL
        elif not function.is_declaration:
            function.linkage = "internal"
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    machine = _target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def _target_machine() -> Any:
    cpu, features = target_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc, code_model = ("pic", "small") if USES_JITLINK else ("static", "jitdefault")
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, codemodel=code_model)


def _sources(kernel_module: str) -> list[str]:
    """Every file that could have shaped the code. Packages' `__init__` files hold none of it."""
    ours = [name for name in sys.modules if name.startswith("kt_coder.")]
    names = [*ours, kernel_module, "numba._version", __name__]
    paths = {str(sys.modules[name].__file__) for name in names}
    return sorted(path for path in paths if os.path.basename(path) != "__init__.py")


if __name__ == "__main__":
    main(sys.argv[1])
