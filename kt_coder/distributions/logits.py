"""Rows of logits. The softmax is our own, since `exp` differs between machines."""

import math

import numpy as np

from kt_coder.distributions.arrays import Array
from kt_coder.distributions.categorical import Categorical
from kt_coder.distributions.parts import Shape
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import F64s
from kt_coder.theory.logarithms import full_exp2

_LOG2_E = 1.4426950408889634
_LEAST_EXPONENT = -1000.0


@kernel
def _exponentiate(gaps: F64s, count: int) -> None:
    """In place, for values up to 0. Only -inf gives 0, and NaN gives a weight that is refused."""
    for index in range(count):
        gap = gaps[index]
        exponent = gap * _LOG2_E
        weight = full_exp2(exponent if exponent > _LEAST_EXPONENT else _LEAST_EXPONENT)
        gaps[index] = weight if gap > -math.inf else 0.0 if gap < 0.0 else -1.0


class Logits(Categorical):
    """Symbols from 0 to n - 1, under the softmax of rows of n logits.

    The rows' other axes broadcast against the symbols. A logit of -inf masks its symbol, and any
    finite one codes.
    """

    _name = "logits"

    def _weights(self, rows: Array) -> Array:
        gaps = np.array(rows, np.float64, order="C")
        with np.errstate(invalid="ignore", over="ignore"):
            gaps -= gaps.max(axis=-1, keepdims=True)
        _exponentiate(gaps, gaps.size)
        return gaps

    def _row_fault(self, row: Shape) -> str | None:
        logits = self._rows[row].astype(np.float64)
        if not (valid := logits < np.inf).all():
            return f"the logit of symbol {valid.argmin()} is {logits[valid.argmin()]}"
        return None if logits.max() > -np.inf else "every logit is -inf"

    def _rescale(self) -> bool:
        return False
