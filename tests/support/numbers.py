"""Seeded arrays of the kinds that the model for numbers tells apart."""

import numpy as np

from kt_coder.models.numbers.layout import DTYPES, Effort, Layout, Method
from kt_coder.models.numbers.model import Numbers


def field(shape, seed=0):
    """Smooth along every axis, with a spread of about 1."""
    values = np.random.default_rng(seed).normal(size=shape)
    for axis in range(values.ndim):
        values = values.cumsum(axis)
    return (values - values.mean()) / (values.std() or 1)


def stored_as(dtype, values):
    """Also in the dtypes that NumPy lacks. Integers wrap."""
    order, kind, size = dtype[0], dtype[1], int(dtype[2])
    with np.errstate(all="ignore"):
        if kind == "f":
            return values.astype(dtype).tobytes()
        whole = values.astype("f4").view("u4") >> 16 if kind == "g" else values.astype("i8")
    octets = whole.astype("<i8").ravel().view("u1").reshape(-1, 8)[:, :size]
    return octets[:, :: -1 if order == ">" else 1].tobytes()


def in_digits(values, count):
    return np.array([float(f"{each:.{count}g}") for each in values])


def _holed(values, fill, rng):
    return np.where(rng.random(values.shape) < 0.2, fill, values)


KINDS = {
    "smooth": lambda n, rng: 40 * field(n, rng),
    "fine": lambda n, rng: 1e7 * field(n, rng),
    "scattered": lambda n, rng: rng.normal(0, 0.03, n),
    "decimals": lambda n, rng: (20 * field(n, rng)).round(1),
    "digits": lambda n, rng: in_digits(field(n, rng) ** 3, 4),
    "dyadic": lambda n, rng: 270.3 + (300 * field(n, rng)).round() / 64,
    "packed": lambda n, rng: np.float32(0.0123) * (900 * field(n, rng)).round().astype("f4") + 7,
    "multiples": lambda n, rng: 10**15 + 60 * rng.integers(0, 9, n).cumsum(),
    "two lattices": lambda n, rng: np.append(field(n // 2, rng).round(3), 7 * np.arange(n // 2)),
    "filled": lambda n, rng: _holed(40 * field(n, rng), -9999, rng),
    "nan": lambda n, rng: _holed(field(n, rng).round(2), np.nan, rng),
    "wild": lambda n, rng: rng.choice([-1, 0, 1], n) * 2.0 ** rng.integers(-1074, 1023, n),
    "subnormal": lambda n, rng: field(n, rng) * rng.choice([1e-7, 1e-42, 1e-310]),
    "steps": lambda n, rng: np.repeat(rng.normal(0, 1e4, n // 50 + 1), 50)[:n],
    "constant": lambda n, rng: np.full(n, -0.0),
}


def methods_for(layout):
    return [each for each in Method if layout.is_float or each is not Method.SCATTERED]


def random_numbers(rng):
    """Any that a payload may state, but for those too large for its memory."""
    dtype = rng.choice(DTYPES)
    layout = Layout(dtype, rng.choice([1, 1, 1, 2, 3, 5, 9, 12]), rng.choice([0, 0, 1, 2, 7, 30]))
    layout = layout._replace(plane=layout.row and rng.choice([0, 0, 1, 2, 5, 2**31 - 1]))
    method = rng.choice(methods_for(layout))
    if method is Method.SCATTERED:
        return Numbers(layout, Effort(method))
    paces = rng.randint(1, 16), rng.randint(3, 10), rng.randint(1, 8)
    return Numbers(layout, Effort(method, rng.choice([1, 1, 2, 3, 6, 8]), *paces))
