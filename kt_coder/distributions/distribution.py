"""What `Encoder` and `Decoder` need from each way of giving probabilities."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import RangeCoder
from kt_coder.distributions.arrays import Array, kernel_floats


class Distribution(ABC):
    """The probabilities of one call. A row is what one symbol is coded with."""

    shape: tuple[int, ...]  # of the symbols that it has a row each for; () if they share one
    slice_symbols = SLICE_SYMBOLS
    dtype: ClassVar[Any] = np.int64  # of decoded symbols
    steps: ClassVar[int] = 1  # the most coding steps that a symbol takes

    @abstractmethod
    def code(self, mode: int, coder: RangeCoder, symbols: Array, first_row: int) -> int:
        """Code from `symbols`, or into them. Returns how many came before the first fault."""

    @abstractmethod
    def row_fault(self, row: int) -> str | None:
        """What is wrong with a row, if anything."""

    def rescale(self) -> bool:
        """Bring sound rows into the range that the kernel takes. Returns whether any was not."""
        return False

    def symbol_fault(self, symbol: int) -> str:
        """Why a sound row refused `symbol`."""
        return f"symbol {symbol} has probability 0"


class Parameter:
    """One float for every symbol, or one that they all share."""

    def __init__(self, values: Array) -> None:
        self.values = values.reshape(-1)
        self.stride = 1 if values.ndim else 0

    def __getitem__(self, row: int) -> float:
        return float(self.values[row * self.stride])

    def arguments(self, first_row: int, count: int) -> tuple[Array, int, int]:
        """Some rows as a kernel takes them: the array, its item size and its stride."""
        first = first_row * self.stride
        values = kernel_floats(self.values[first : first + count])
        return values, values.itemsize, self.stride
