"""The data that drives the model for numbers. Retuning writes new values, not new code."""

from enum import IntEnum
from typing import NamedTuple

# Payloads store a position in this list. "g2" is bfloat16.
DTYPES = (
    *("|u1", "|i1"),
    *(order + kind + size for order in "<>" for kind in "ui" for size in "2348"),
    *(order + kind for order in "<>" for kind in ("g2", "f2", "f4", "f8")),
)
MAX_CHANNELS = 256
LANES = 8
MAX_GROUPS = 8
STEPS = 2  # of the coder, for each byte: no value's code has over 26 bytes, nor one byte's over 10


class Layout(NamedTuple):
    """A *pixel* has one value of each channel, whether of an image, of sound or of a table."""

    dtype: str
    channels: int = 1
    row: int = 0  # in pixels; 0 if there are no rows
    plane: int = 0  # in rows; 0 if there are no planes

    @property
    def value_size(self) -> int:
        return int(self.dtype[2])

    @property
    def pixel_size(self) -> int:
        return self.value_size * self.channels

    @property
    def row_values(self) -> int:
        return self.channels * max(self.row, 1)

    @property
    def is_float(self) -> bool:
        return self.dtype[1] in "fg"


class Method(IntEnum):
    """Payloads store the numbers."""

    SHAPED = 0  # a regression predicts each value, and a learnt shape lies around that
    COUNTED = 1  # the same regression, but its rounded errors are counted
    SCATTERED = 2  # floats of which only the scale is predicted
    NEURAL = 3  # the same regression, and a network draws each value's shape


class Effort(NamedTuple):
    method: Method
    # Only a regression has the rest.
    groups: int = 1  # of `LANES` inputs
    lesson_every: int = 1  # pixels
    solve_bits: int = 3  # new weights are found after 2**this lessons
    memory_bits: int = 1  # lessons fade over 2**this solutions
