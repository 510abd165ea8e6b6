"""Numba's pages of errors, cut down to the one line that a model's author needs."""

import re
from typing import Any

from numba.core import compiler

from kt_coder.kit.faults import PLACE

NO_ALLOCATION = (
    "compiled code cannot make arrays, lists or strings; make arrays in __init__, and fill them "
    "in a loop"
)
_NOISE = re.compile(r"\x1b\[\d*m|Failed in nopython mode.*|- Resolution failure.*")
_LITERAL = re.compile(r"Literal\[(\w+)\]\(.*?\)")
_ARITHMETIC = re.compile(r"i?(add|sub|mul|truediv|floordiv|pow|mod|[lr]shift|neg)\(.*array\(")


class Diagnosed(BaseException):
    """It is no `Exception`, or Numba would bury it under each caller's attempts."""


class Diagnosing(compiler.Compiler):
    """Stops at the first of the user's functions that fails, which is the innermost."""

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:  # of many kinds, on code that Numba does not take
            start = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
            place = PLACE.search(f"{error}\n{start}")
            raise Diagnosed(f"{place[0] if place else ''} {_cause(str(error))}") from None


def _cause(text: str) -> str:
    if NO_ALLOCATION in text:
        return NO_ALLOCATION
    if "re-entrant to the same function" in text:
        return "a method calls itself, which compiled code cannot"
    text = _LITERAL.sub(r"\1", _NOISE.sub("", text)).strip()
    if text.startswith("No implementation") and (call := re.search(">>> (.*)", text)):
        if _ARITHMETIC.match(call[1]):
            return "compiled code has no arithmetic on whole arrays; write a loop"
        return f"cannot compile {call[1]}"
    return text.partition("\n")[0].rstrip(".:") or "it cannot be compiled"
