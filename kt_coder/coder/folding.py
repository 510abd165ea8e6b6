"""Signed numbers as natural ones, so that those near zero are small."""

from kt_coder.native.kernel import inline


@inline
def folded(value: int) -> int:
    """0, -1, 1, -2 and so on become 0, 1, 2, 3."""
    return value << 1 ^ value >> 63


@inline
def unfolded(number: int) -> int:
    return number >> 1 ^ -(number & 1)
