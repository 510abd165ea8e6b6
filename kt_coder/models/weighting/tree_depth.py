"""The default depth of `tree`, which `mix` needs to know without loading that model."""

from kt_coder.models.weighting.tries import CELL_BYTES
from kt_coder.theory.windows import greatest_order

AUTO = "auto"

_MOST_WINDOWS = 1 << 20


def auto_depth(alphabet: int) -> int:
    return greatest_order(alphabet, _MOST_WINDOWS)


def most_auto_bytes(size: int) -> int:
    """Of tables, for `size` bytes of any alphabet. Two symbols need the most."""
    return CELL_BYTES * min(2 * _MOST_WINDOWS, (auto_depth(2) + 2) * (size + 2))
