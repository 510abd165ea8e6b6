"""Reading a machine's predictions. A machine is any object with `predict()` and `update()`.

`predict()` gives P(1) for bits, or else a row with a weight for each symbol.
"""

import math
from typing import Any

import numpy as np

from kt_coder.theory.symbols import checked_symbol

type Machine = Any


def is_binary(prediction: Any) -> bool:
    """Whether a machine's `predict` gave P(1), rather than a row."""
    return not getattr(prediction, "ndim", hasattr(prediction, "__len__"))


def probabilities(prediction: Any) -> Any:
    """A prediction as a row that sums to 1."""
    if is_binary(prediction):
        if not 0 <= prediction <= 1:
            raise ValueError(f"a machine predicted P(1) = {prediction}, which is not from 0 to 1")
        return 1.0 - float(prediction), float(prediction)
    row = np.asarray(prediction, float)
    total = row.sum()
    if row.ndim != 1 or not (0 < total < math.inf and row.min() >= 0):
        raise ValueError("a machine's row must be finite weights, none negative and not all 0")
    return row / total


def loss_bits(prediction: Any, symbol: int) -> float:
    """What `symbol` would cost if it came next; infinite if the prediction rules it out."""
    row = probabilities(prediction)
    probability = row[checked_symbol(symbol, len(row))]
    return -math.log2(probability) if probability else math.inf


def likeliest(prediction: Any) -> int:
    """A machine's hard guess: the most probable symbol, and on a tie the highest."""
    row = probabilities(prediction)
    return int(row[1] >= row[0] if len(row) == 2 else len(row) - 1 - row[::-1].argmax())
