"""The decorators that mark Python functions as compiled code.

They only record the function, so importing a module of kernels costs nothing. Kernels allocate
nothing and raise nothing; they release the GIL, and should return often enough for Ctrl-C.
"""

import ctypes
import functools
from collections.abc import Callable, Iterable
from typing import Any

from kt_coder.native.forking import no_fork
from kt_coder.native.memory import SCALAR_CTYPES, Struct, address, pointer_in
lazy from kt_coder.native.loader import load

type Constants = int | tuple[int, ...]

INLINE_FUNCTIONS: list[Callable[..., Any]] = []


def inline[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call `function`. It stays a plain function for Python callers."""
    INLINE_FUNCTIONS.append(function)
    return function


class Kernel:
    """A function that Python calls as machine code, compiled on first use. See `kernel`."""

    def __init__(
        self,
        function: Callable[..., Any],
        constants: tuple[int, ...] = (),
        variants: Iterable[Constants] = (),
    ) -> None:
        self.function = function
        self.constants = constants
        *parameters, self.result = function.__annotations__.values()
        self.parameters = parameters[len(constants) :]
        self._pointers = [i for i, kind in enumerate(self.parameters) if pointer_in(kind)]
        self._declared = [_as_tuple(each) for each in variants]
        self._variants: dict[tuple[int, ...], Kernel] = {}

    def __getitem__(self, constants: Constants) -> Kernel:
        """The variant whose leading parameters are fixed at compile time. See `kernel_for`."""
        key = _as_tuple(constants)
        if key not in self._variants:
            assert key in self._declared or not key, f"{self.name} does not declare {key}"
            self._variants.setdefault(key, Kernel(self.function, tuple(map(int, key))))
        return self._variants[key]

    def variants(self) -> list[Kernel]:
        """Every form that can be called."""
        return [self[constants] for constants in self._declared] or [self]

    @property
    def name(self) -> str:
        parts = (self.function.__module__, self.function.__name__, *map(str, self.constants))
        return "-".join(parts)

    @functools.cached_property
    def machine_code(self) -> Any:
        """The bare ctypes function, which takes addresses in place of buffers."""
        with no_fork:
            address_of = load  # its first use imports the loader
        return self._prototype()(address_of(self.name))

    def __call__(self, *arguments: Any) -> Any:
        raw = list(arguments)
        for index in self._pointers:
            raw[index] = address(raw[index])
        return self.machine_code(*raw)

    @functools.cached_property
    def quick(self) -> Any:
        """A call that costs a third as much, for a short kernel of pointers and a 32-bit result.

        It keeps the GIL and converts no argument: give it `bytes`, or ctypes' own pointers.
        """
        bare = ctypes.cast(self.machine_code, ctypes.PYFUNCTYPE(ctypes.c_int32))
        bare.argtypes = None  # type: ignore[assignment]
        return bare

    def bound(self, state: Struct) -> Callable[[], int]:
        """`quick`, for a kernel of one struct."""
        return functools.partial(self.quick, ctypes.byref(state))

    def _prototype(self) -> Any:
        def ctype(kind: Any) -> Any:
            if kind in SCALAR_CTYPES:
                return SCALAR_CTYPES[kind]
            return ctypes.c_void_p if pointer_in(kind) else ctypes.POINTER(kind)

        return ctypes.CFUNCTYPE(*map(ctype, (self.result, *self.parameters)))


def kernel(function: Callable[..., Any]) -> Kernel:
    """Make a module-level function an entry point.

    Annotate every parameter as `int`, `float`, a pointer such as `U8s`, or a `Struct` class,
    and the result as `int`, `float` or `None`.
    """
    return Kernel(inline(function))


def kernel_for(variants: Iterable[Constants]) -> Callable[[Callable[..., Any]], Kernel]:
    """Like `kernel`, with leading parameters fixed at compile time to each of `variants`."""
    return lambda function: Kernel(inline(function), variants=variants)


def _as_tuple(constants: Constants) -> tuple[int, ...]:
    return constants if isinstance(constants, tuple) else (constants,)
