"""Numba's part of compiling: a kernel becomes unoptimised LLVM IR.

Left to itself, Numba links, optimises and emits machine code for every function that it meets,
with all of its callees each time. Here it only keeps their IR, which later kernels share.
"""

from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen, rewrites
from numba.core.typing import npydecl
from numba.extending import register_jitable

from kt_coder.native.kernel import INLINE_FUNCTIONS, Kernel
from kt_coder.native.lowering import lanes, scalars  # noqa: F401  (they register themselves)
from kt_coder.native.lowering.memory import numba_type

_OPTIONS = {"error_model": "numpy", "_nrt": False}


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The IR of one function. Nothing in it is ever run."""

    def add_ir_module(self, module: Any) -> None:
        # Numba marks signed overflow as undefined, but the coder's carry and every hash must wrap.
        self._final_module.link_in(llvm.parse_assembly(str(module).replace(" nsw ", " ")))

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def with_callees(self) -> Any:
        module, libraries = self._final_module.clone(), [self]
        for library in libraries:  # which grows
            for callee in library._linking_libraries:
                if callee not in libraries:
                    libraries.append(callee)
                    module.link_in(callee._get_module_for_linking(), preserve=True)
        return module


codegen.JITCPUCodegen._library_class = _Library
codegen.JITCPUCodegen.set_env = lambda *_: None  # it would write into the machine code
# Kernels hold no arrays, and looking for them takes a tenth of the time.
npydecl.NumpyRulesArrayOperator.generic = lambda *_: None
npydecl.NumpyRulesInplaceArrayOperator.generic = lambda *_: None
rewrites.rewrite_registry.rewrites["after-inference"].clear()


def translate(kernel: Kernel) -> tuple[Any, str]:
    """An LLVM module, and the name of the kernel's entry there."""
    register_inline_functions()
    # Numba's C entry points cannot take *args, so spell the parameters out.
    parameters = [f"p{index}" for index in range(len(kernel.parameters))]
    arguments = [*map(str, kernel.constants), *parameters]
    source = f"lambda {', '.join(parameters)}: body({', '.join(arguments)})"
    signature = numba_type(kernel.result)(*map(numba_type, kernel.parameters))
    return translate_entry(eval(source, {"body": kernel.function}), signature)


def register_inline_functions() -> None:
    while INLINE_FUNCTIONS:
        register = register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)
        register(INLINE_FUNCTIONS.pop())


def translate_entry(function: Any, signature: Any) -> tuple[Any, str]:
    entry = numba.cfunc(signature, **_OPTIONS)(function)
    return entry._library.with_callees(), entry.native_name
