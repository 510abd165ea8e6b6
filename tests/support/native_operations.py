"""Two kernels that apply every scalar and lane operation, and what NumPy says they should give."""

import numpy as np

from kt_coder.native import lanes, scalars
from kt_coder.native.kernel import kernel
from kt_coder.native.memory import F32s, F64s, I16s, I64s, Struct, U8s, struct
from kt_coder.native.scalars import view  # Numba takes any attribute of this name for NumPy's


@struct
class Pair(Struct):
    left: int
    right: int


@kernel
def _scalars(pair: Pair, x: float, octets: U8s, out: I64s) -> float:
    copy = scalars.local_copy(pair)
    a, b = copy.left, copy.right
    copy.left, copy.right = b, a
    out[0] = pair.left
    scalars.write_back(pair, copy)
    scalars.prefetch(octets, a)
    out[1] = scalars.select(a < b, a, b)
    out[2] = scalars.shift_right(a, b & 63)
    out[3] = scalars.multiply_high(a, b)
    out[4] = scalars.divide(a, b | 1)
    out[5] = scalars.leading_zeros(a)
    out[6] = scalars.trailing_zeros(a)
    out[7] = scalars.count_ones(a)
    out[8] = scalars.float_bits(x)
    out[9] = 1 if scalars.unlikely(a == b) else 0
    out[10] = scalars.shift_right((a & 2**63 - 1) + (b & 2**63 - 1), 63)  # a carry must survive
    scalars.store_big_endian(octets, 1, a)
    out[11] = scalars.load_big_endian(octets + 1, 0)
    out[12] = view(octets + 1, "int8")[0]
    out[13] = octets[8]
    return scalars.from_float_bits(out[8])


@kernel
def _lanes(shorts: I16s, octets: U8s, floats: F32s, out: I16s, real: F64s, sums: F64s) -> None:
    a, b = lanes.load(shorts, 0, 16), lanes.load(shorts, 16, 16)
    table, x, y = lanes.load(octets, 0, 16), lanes.load(floats, 0, 16), lanes.load(floats, 16, 16)
    lanes.store(out, 0 * 16, (a + b) * (3 - a))
    lanes.store(out, 1 * 16, (a & b | 5) ^ ~a)
    lanes.store(out, 2 * 16, (a << 3) + (b >> 2))
    lanes.store(out, 3 * 16, lanes.convert(table >> 1, "int16"))
    lanes.store(out, 4 * 16, lanes.minimum(a, b))
    lanes.store(out, 5 * 16, lanes.maximum(a, 7))
    lanes.store(out, 6 * 16, lanes.add_saturating(a, b))
    lanes.store(out, 7 * 16, lanes.multiply_q15(a, b))
    lanes.store(out, 8 * 16, lanes.look_up(table, a & 15))
    lanes.store(out, 9 * 16, lanes.shift_lanes(a, 3))
    lanes.store(out, 10 * 16, lanes.lane_numbers(a) * lanes.repeat(a[5], a))
    lanes.store(out, 11 * 16, scalars.select((a > b) & (a != 0), a, 9))
    lanes.store(out, 12 * 16, lanes.load_where(shorts, 1, lanes.lane_numbers(16) < 5))
    lanes.store(out, 13 * 16, lanes.convert(scalars.float_bits(x) >> 16, "int16"))
    lanes.store(out, 14 * 16, lanes.convert(x * 100, "int16"))
    lanes.store(real, 0 * 16, lanes.convert(x * y + x / y, "float64"))
    lanes.store(real, 1 * 16, lanes.convert(a, "float64") + lanes.convert(table, "float64"))
    lanes.store(real, 2 * 16, lanes.convert(lanes.minimum(x, y), "float64"))
    lanes.store(view(real + 48, "int32"), 0, lanes.convert(a & 31, "int32"))
    lanes.store(real, 3 * 16, lanes.convert(lanes.gather(floats, real + 48, 16), "float64"))
    sums[0], sums[1] = lanes.total(a), lanes.total(x)
    sums[2], sums[3] = lanes.mask_bits(a <= b), lanes.mask_bits(table >= 128)
    sums[4], sums[5] = lanes.mask_bits(x < y), lanes.mask_bits(a == b)


def check_scalars():
    edges = [0, 1, -1, 2**63 - 1, -(2**63), 2**62, 12345 << 20]
    others = np.random.default_rng(0).integers(-(2**63), 2**63, 20).tolist()
    for a in edges + others:
        for b in edges + others:
            pair, out, x = Pair(left=a, right=b), np.zeros(14, np.int64), a / 7
            assert _scalars(pair, x, bytearray(9), out) == x
            assert (pair.left, pair.right) == (b, a)
            u, v = a % 2**64, b % 2**64
            expected = [
                *(a, min(a, b), u >> (b & 63), u * v >> 64, u // (v | 1)),
                *(64 - u.bit_length(), (u & -u or 2**64).bit_length() - 1, u.bit_count()),
                *(int(np.float64(x).view(np.int64)), a == b, (u % 2**63 + v % 2**63) >> 63),
                *(a, a >> 56, a & 255),
            ]
            assert out.view(np.uint64).tolist() == [value % 2**64 for value in expected]


def check_lanes():
    rng, numbers = np.random.default_rng(0), np.arange(16, dtype=np.int16)
    for trial in range(200):
        edges = rng.choice([-32768, -1, 0, 1, 32767], 32)
        shorts = (edges if trial % 2 else rng.integers(-32768, 32768, 32)).astype(np.int16)
        table, floats = rng.integers(0, 256, 16, np.uint8), rng.standard_normal(32, np.float32)
        out, real, sums = np.zeros((15, 16), np.int16), np.zeros((4, 16)), np.zeros(6)
        _lanes(shorts, table, floats, out, real, sums)
        (a, b), (x, y) = shorts.reshape(2, 16), floats.reshape(2, 16)
        wide = a.astype(int)
        expected = [
            *((a + b) * (3 - a), (a & b | 5) ^ ~a, (a << 3) + (b >> 2), table >> 1),
            *(np.minimum(a, b), np.maximum(a, 7), np.clip(wide + b, -32768, 32767)),
            *((wide * b + 2**14) >> 15, table[a & 15], np.append([0] * 3, a[:13]), numbers * a[5]),
            *(np.where((a > b) & (a != 0), a, 9), np.where(numbers < 5, shorts[1:17], 0)),
            *(x.view(np.int32) >> 16, x * 100),
        ]
        np.testing.assert_array_equal(out, [row.astype(np.int16) for row in expected])
        reals = [x * y + x / y, wide + table, np.minimum(x, y), floats[a & 31]]
        np.testing.assert_array_equal(real, reals)
        halves = x
        while len(halves) > 1:
            halves = np.add(*np.split(halves, 2))
        masks = np.array([a <= b, table >= 128, x < y, a == b]) @ 2 ** np.arange(16)
        np.testing.assert_array_equal(sums, [a.sum(dtype=np.int16), halves[0], *masks])
