"""How many wide pixels have come before, as the points of shared borders have.

The mixer recalls those from anywhere in the array, which no trial on a few tiles can show.
"""

from kt_coder.models.mix.hashing import SCRAMBLE
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import Buffer, I64s, U8s, zeros
from kt_coder.native.scalars import load_big_endian, shift_right

_WIDE = 8  # bytes; the mixer saves little by recalling less
_SAMPLE, _TABLE_BITS = 1024, 12
_MOST_TIMES = 3  # that one pixel counts, so that a fill value does not pass for many


def recurring_share(data: Buffer, size: int) -> float:
    if size < _WIDE:
        return 0.0
    pixels = len(data) // size
    one_in = 1 << (pixels // _SAMPLE).bit_length()
    keys, times = zeros(8 << _TABLE_BITS), zeros(1 << _TABLE_BITS)
    return min(
        _count_recurring(data, size, pixels, one_in, keys, times) * one_in / max(pixels, 1), 1
    )


@kernel
def _count_recurring(data: U8s, size: int, pixels: int, one_in: int, keys: I64s, times: U8s) -> int:
    """Among those that their own bytes pick, so that each is picked every time or never."""
    count = 0
    for pixel in range(pixels):
        place = data + pixel * size
        key = load_big_endian(place, 0) * SCRAMBLE + load_big_endian(place, size - _WIDE)
        key = (key ^ shift_right(key, 32)) * SCRAMBLE
        if key >> 24 & one_in - 1 == 0:
            slot = shift_right(key, 64 - _TABLE_BITS)
            times[slot] = min(times[slot], _MOST_TIMES) + 1 if keys[slot] == key else 0
            keys[slot] = key
            count += 0 < times[slot] <= _MOST_TIMES
    return count
