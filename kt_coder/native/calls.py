"""A call from one kernel to another that is chosen at run time."""

import ctypes
from typing import Any

from kt_coder.native.kernel import Kernel


def call(address: int, *arguments: Any) -> None:
    """Inside a kernel, run the one at `address` on integers, pointers and structs."""


def address_of(callee: Kernel) -> int:
    return ctypes.cast(callee.machine_code, ctypes.c_void_p).value or 0
