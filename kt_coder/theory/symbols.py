"""The check on a symbol that a predictor is taught. Models import it, so it needs no NumPy."""

from typing import Any
lazy from numbers import Integral


def checked_symbol(symbol: Any, alphabet: int) -> int:
    # A range would compare one of NumPy's integers with each member in turn.
    is_other_integer = type(symbol) is not int and isinstance(symbol, Integral)
    if (int(symbol) if is_other_integer else symbol) not in range(alphabet):
        raise ValueError(f"symbols are from 0 to {alphabet - 1}, not {symbol!r}")
    return int(symbol)
