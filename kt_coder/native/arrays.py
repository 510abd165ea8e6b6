"""Where an array of numbers lies in some bytes. It is a hint: a wrong one costs only size."""

from typing import NamedTuple


class Array(NamedTuple):
    start: int
    stop: int  # it may be cut short, or start inside a row, as at the edges of a block
    dtype: str  # as in NumPy's "<f4" or "|u1"; also "<i3", and "<g2" for bfloat16
    shape: tuple[int, ...]  # in C order, with any channels last
