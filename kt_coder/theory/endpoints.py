"""The two coins that Xie and Barron add to KT's prior, where KT's regret is worst.

These numbers shape coded bytes, so they keep to + - * / and square roots.
"""

import math


def endpoint_coins(horizon: int) -> tuple[float, float]:
    """The prior mass of each added coin, and its probability for the bit that it finds rare."""
    return 0.4 / math.sqrt(horizon), 1 / (4 * horizon)
