"""Moving 16 probabilities at once to and from the logistic domain, in int16 lanes.

A probability is held as its lean, 2p - 1, a signed fraction of 2**15. Both directions are
short chains of products, close to the true curves; the mixer learns through the difference.
"""

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, maximum, multiply_q15
from kt_coder.native.scalars import select

ONE = (1 << 15) - 1


@inline
def stretch(lean: Lanes) -> Lanes:
    """About ln(p / (1 - p)), in units of 2**-12: x (2 + 2 x**4 + 3 x**32) for lean x."""
    square = multiply_q15(lean, lean)
    fourth = multiply_q15(square, square)
    high = multiply_q15(fourth, fourth)
    high = multiply_q15(high, high)
    high = multiply_q15(high, high)
    return multiply_q15(lean, (fourth >> 2) + multiply_q15(high, 3 << 12) + (2 << 12))


@inline
def squash(logit: Lanes) -> Lanes:
    """P(1) from 1 to 2**15 - 1, for a logit in units of 2**-11."""
    odds = ONE - (maximum(logit, ~logit) >> 2)  # e**-x is about (1 - x / 64)**64
    odds = multiply_q15(odds, odds)
    odds = multiply_q15(odds, odds)
    odds = multiply_q15(odds, odds)
    odds = multiply_q15(odds, odds)
    odds = multiply_q15(odds, odds)
    odds = multiply_q15(odds, odds)
    # o / (1 + o) is about o - o**2 (0.8 - 0.3 o).
    excess = multiply_q15(multiply_q15(odds, odds), 26214 - multiply_q15(odds, 9830))
    unlikely = maximum(odds - excess, 1)
    return select(logit < 0, unlikely, (ONE - unlikely) + 1)
