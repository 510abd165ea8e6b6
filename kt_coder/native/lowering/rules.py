"""One decorator that gives a function or operator both its type rule and its code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

type Emitter = Callable[..., Any]
I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class Call:
    """The call being compiled: Numba's context, the IR builder and the types involved."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder = context, builder
        self.types, self.result = signature.args, signature.return_type

    def ir_type(self, kind: Any) -> Any:
        return self.context.get_value_type(kind)

    def cast(self, value: Any, source: Any, target: Any) -> Any:
        return self.context.cast(self.builder, value, source, target)

    def llvm(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call an LLVM intrinsic."""
        prototype = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, prototype, name)
        return self.builder.call(function, arguments)


def lowers(
    function: Any, rule: Callable[..., Any], *patterns: tuple[Any, ...]
) -> Callable[[Emitter], Emitter]:
    """`rule` maps argument types to a result type, a signature, or None if it does not apply.

    An operator also names the `patterns` of argument types that it claims.
    """

    @infer_global(function)
    class Rule(AbstractTemplate):
        prefer_literal = True

        def generic(self, arguments: Any, _keywords: Any) -> Any:
            result = rule(*arguments)
            return result(*arguments) if isinstance(result, types.Type) else result

    def register(emit: Emitter) -> Emitter:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(Call(context, builder, signature), *values)
            return context.get_dummy_value() if value is None else value

        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(lower)
        return emit

    return register


def widened(element: Any) -> Any:
    """The type that a kernel sees when it reads one `element`."""
    return types.float64 if isinstance(element, types.Float) else types.int64
