"""What `Encoder` and `Decoder` need from each way of giving probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.coder.range_coder import RangeCoder
from kt_coder.distributions.arrays import Array
from kt_coder.distributions.parts import Part, Shape

type Code = Callable[[int, RangeCoder, Array, Part], int]


class Distribution(ABC):
    """The probabilities of one call. A row is what one symbol is coded with.

    The methods are for the coders alone, since kernels trust their arguments.
    """

    shape: Shape  # of its rows, which broadcast against the symbols
    _alphabet = 1 << 64  # how many symbols it can code
    _dtype: ClassVar[Any] = np.int64  # of decoded symbols
    _steps: ClassVar[int] = 1  # the most coding steps that a symbol takes

    def _plan(self, count: int) -> tuple[int, Code]:
        """For a call of `count` symbols: how many to code at once, and with what."""
        return SLICE_SYMBOLS, self._code

    @abstractmethod
    def _code(self, mode: int, coder: RangeCoder, symbols: Array, part: Part) -> int:
        """Code from a part's `symbols`, or into them. Returns how many came before a fault."""

    @abstractmethod
    def _row_fault(self, row: Shape) -> str | None:
        """What is wrong with the row at an index of `shape`, if anything."""

    def _rescale(self) -> bool:
        """Bring sound rows into the range that the kernel takes. Returns whether any was not."""
        return False

    def _symbol_fault(self, symbol: int) -> str:
        """Why a sound row refused `symbol`."""
        return f"symbol {symbol} has probability 0"
