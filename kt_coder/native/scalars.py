"""Machine operations on scalars and memory that Python has no spelling for.

They exist only inside kernels; `lowering/scalars.py` gives each its code.
"""

from typing import Any

from kt_coder.native.memory import Struct, U8s


def select[T](condition: Any, if_true: T, if_false: T) -> T:
    """A conditional without a branch, for unpredictable conditions. Works on lanes too."""


def unlikely(condition: Any) -> bool:
    """`condition`, with a hint to move the code that it guards out of the loop's way."""


def shift_right(value: int, bits: int) -> int:
    """`value >> bits` with `value` read as unsigned; `bits` is below 64."""


def multiply_high(left: int, right: int) -> int:
    """The upper 64 bits of the unsigned 128-bit product."""


def divide(dividend: int, divisor: int) -> int:
    """Unsigned division, without the sign fix-up of `//`. The divisor must not be 0."""


def leading_zeros(value: int) -> int:
    """Zero bits above the highest one bit; 64 for 0."""


def trailing_zeros(value: int) -> int:
    """Zero bits below the lowest one bit; 64 for 0."""


def count_ones(value: int) -> int:
    """One bits in `value`."""


def float_bits(value: Any) -> Any:
    """The IEEE bits of a float, or of each float lane, as an integer."""


def from_float_bits(bits: Any) -> Any:
    """The inverse of `float_bits`."""


def load_big_endian(pointer: U8s, index: int) -> int:
    """The eight bytes from `index` on, first byte highest."""


def store_big_endian(pointer: U8s, index: int, value: int) -> None:
    """The inverse of `load_big_endian`."""


def view(pointer: Any, dtype: str) -> Any:
    """The same address, as a pointer to the NumPy type named by a constant."""


def prefetch(pointer: Any, index: int) -> None:
    """Start loading `pointer[index]` into the cache. Never faults."""


def local_copy[S: Struct](state: S) -> S:
    """A copy on the stack. No pointer can alias it, so its fields can live in registers."""


def write_back[S: Struct](state: S, copy: S) -> None:
    """Overwrite `state` with `copy`."""
