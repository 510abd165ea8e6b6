"""A user's functions as plain data: their bytecode, and the value of every global that they read.

The compiler gets this, and never imports the user's modules. So a model may live in a script or a
notebook, and any edit that could change its machine code, in whichever file, changes its digest.
"""

import builtins
import dis
import functools
import importlib
import sys
from types import CellType, CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from kt_coder.kit.faults import fault_at, numbered_file

_CODE_FIELDS = (
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_nlocals", "co_stacksize"),
    *("co_flags", "co_code", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_name"),
    *("co_qualname", "co_firstlineno", "co_linetable", "co_exceptiontable"),
)
_LIBRARIES = {"builtins", "math", "cmath", "operator", "_operator", "numpy", "numba"}
_CONSTANTS = int, float, complex, str, np.generic, np.dtype, type(None)
_MOST_CONSTANT_BYTES = 10**6  # of an array that Numba copies into the code
_REFUSED = {
    "print": "compiled code cannot print; to debug, take Compiled from the class's bases",
    "super": "compiled code has no super(); name the class, as in Base.update(self, symbol)",
}

type _Attributes = dict[str, _Attributes]  # those that are read from a value, and from each of them


class Code(NamedTuple):
    file: int  # a place in `Capture.files`
    fields: dict[str, Any]
    constants: tuple[Any, ...]


class Function(NamedTuple):
    code: Code
    globals: dict[str, Any]
    closure: tuple[Any, ...]
    defaults: tuple[Any, ...] | None

    def takes(self, count: int) -> bool:
        """Whether it can be called with so many arguments."""
        most = self.code.fields["co_argcount"]
        return most - len(self.defaults or ()) <= count <= most

    def place(self) -> str:
        return f"{numbered_file(self.code.file)}:{self.code.fields['co_firstlineno']}"


class Namespace(NamedTuple):
    """The part of a user's module or class that a function reads."""

    name: str
    members: dict[str, Any]


class Library(NamedTuple):
    """A module that Numba knows."""

    name: str


class _Reads(NamedTuple):
    """What some bytecode takes from outside."""

    global_lines: dict[str, int]
    attributes: _Attributes  # of each global and free variable
    names: set[str]  # of all attributes, whoever's they are


class _Unusable(Exception):
    pass


class Capture:
    def __init__(self) -> None:
        self.files: list[str] = []
        self.names: set[str] = set()  # of every attribute that the functions so far may use
        self._functions: dict[FunctionType, Function | None] = {}

    def function(self, function: FunctionType) -> Function:
        if function not in self._functions:
            self._functions[function] = None
            self._functions[function] = self._new_function(function)
        if (captured := self._functions[function]) is None:
            raise _Unusable("calls itself, which compiled code cannot")
        return captured

    def _new_function(self, function: FunctionType) -> Function:
        code, reads = function.__code__, _reads(function.__code__)
        self.names |= reads.names

        def captured(name: str, value: Any) -> Any:
            try:
                return self._value(value, reads.attributes.get(name, {}))
            except _Unusable as cause:
                line = reads.global_lines.get(name, code.co_firstlineno)
                raise fault_at(code.co_filename, line, f"{name} {cause}") from None

        found = {}
        for name, line in reads.global_lines.items():
            if name in function.__globals__:
                found[name] = captured(name, function.__globals__[name])
            elif name in _REFUSED or not hasattr(builtins, name):
                raise fault_at(code.co_filename, line, _REFUSED.get(name, f"{name} is not defined"))
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        closure = tuple(captured(name, cell.cell_contents) for name, cell in cells)
        defaults = captured("a default value", function.__defaults__)
        return Function(self._code(code), found, closure, defaults)

    def _code(self, code: CodeType) -> Code:
        if code.co_filename not in self.files:
            self.files.append(code.co_filename)
        return Code(
            self.files.index(code.co_filename),
            {field: getattr(code, field) for field in _CODE_FIELDS},
            tuple(self._code(each) if type(each) is CodeType else each for each in code.co_consts),
        )

    def _value(self, value: Any, attributes: _Attributes) -> Any:
        value = plain_function(value.resolve() if type(value) is LazyImportType else value)
        if isinstance(value, _CONSTANTS) and _is_library(type(value).__module__):
            return value
        if type(value) is tuple:
            return tuple(self._value(each, {}) for each in value)
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            if value.nbytes > _MOST_CONSTANT_BYTES:
                raise _Unusable("is a global array of over 1 MB; make it an attribute of the model")
            return value.copy()
        if isinstance(value, ModuleType) and _is_library(value.__name__):
            return Library(value.__name__)
        if _is_from_library(value):
            return value
        if isinstance(value, FunctionType):
            return self.function(value)
        if isinstance(value, ModuleType | type) and attributes:
            read = (name for name in attributes if hasattr(value, name))
            members = {name: self._value(getattr(value, name), attributes[name]) for name in read}
            return Namespace(value.__name__, members)
        raise _Unusable(f"gives a {type(value).__name__}, which compiled code cannot use")


def plain_function(value: Any) -> Any:
    """What a method of `Compiled`, or a function of Numba's, was made from."""
    return getattr(value, "py_func", value) if callable(value) else value


def rebuilt(value: Any, mark: Any = lambda function: function) -> Any:
    """What was captured. Each function is passed through `mark`."""
    match value:
        case Code(file, fields, constants):
            template: Any = rebuilt.__code__
            name = numbered_file(file)
            return template.replace(**fields, co_consts=rebuilt(constants), co_filename=name)
        case Function(code, found, closure, defaults):
            names = {name: rebuilt(each, mark) for name, each in found.items()}
            names |= {"__name__": "__main__", "__builtins__": builtins}
            cells = tuple(map(CellType, rebuilt(closure, mark)))
            return mark(FunctionType(rebuilt(code), names, None, rebuilt(defaults, mark), cells))
        case Namespace(name, members):
            module = ModuleType(name)
            vars(module).update((key, rebuilt(each, mark)) for key, each in members.items())
            return module
        case Library(name):
            return importlib.import_module(name)
        case tuple():
            return tuple(rebuilt(each, mark) for each in value)
    return value


@functools.lru_cache(1024)
def _reads(code: CodeType) -> _Reads:
    reads, codes = _Reads({}, {}, set()), [code]
    for each in codes:  # which grows
        codes += (inner for inner in each.co_consts if type(inner) is CodeType)
        loaded: _Attributes = {}
        for step in dis.get_instructions(each):
            if step.opname == "LOAD_GLOBAL":
                reads.global_lines.setdefault(step.argval, step.line_number or each.co_firstlineno)
            if step.opname in ("LOAD_ATTR", "STORE_ATTR"):
                reads.names.add(step.argval)
                loaded = loaded.setdefault(step.argval, {})
            elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                loaded = reads.attributes.setdefault(step.argval, {})
            elif step.opname != "EXTENDED_ARG":
                loaded = {}
    return reads


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _is_from_library(value: Any) -> bool:
    """Whether it is a function or class that the compiler can import by its name."""
    module, name = (str(getattr(value, each, "")) for each in ("__module__", "__name__"))
    return _is_library(module) and getattr(sys.modules.get(module), name, None) is value
