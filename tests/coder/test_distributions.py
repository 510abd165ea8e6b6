"""`kt_coder.distributions`: their costs against SciPy's, broadcasting, and their faults."""

import contextlib
import math
import pickle
import re
import runpy
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from support.pages import ROOT

from kt_coder import CorruptError, Decoder, Encoder, redundancy
from kt_coder.distributions import Gaussian, Laplace, Logistic, Logits, Mixture, Tables

# SciPy's twin, how many scales out to try, and the stated bound's two terms.
FAMILIES = {
    Gaussian: (stats.norm, 15, 3e-6, 1.5e-13),
    Laplace: (stats.laplace, 90, 1e-6, 9e-13),
    Logistic: (stats.logistic, 90, 1e-6, 9e-13),
}
families = st.sampled_from(list(FAMILIES))
integers = st.integers(-(2**63), 2**63 - 1)


def restored(symbols, distribution):
    """The encoder, once its stream has been decoded."""
    encoder = Encoder()
    encoder.encode(symbols, distribution)
    decoded = Decoder(encoder.finish()).decode(distribution, np.shape(symbols))
    assert np.array_equal(decoded, symbols)
    assert encoder.coded_bits < encoder.log_loss_bits + 1.001
    return encoder


def costs(symbols, distributions):
    encoder, totals = Encoder(raw=True), [0.0]
    for symbol, distribution in zip(symbols, distributions, strict=True):
        encoder.encode(symbol, distribution)
        totals.append(encoder.log_loss_bits)
    return np.diff(totals)


def log_mass(family, symbols, mean, scale):
    twin, distance = FAMILIES[family][0], np.abs(symbols - mean)
    near, far = twin.logcdf((0.5 - distance) / scale), twin.logcdf((-0.5 - distance) / scale)
    with np.errstate(invalid="ignore"):  # where both underflow
        return np.fmax(near + np.log(-np.expm1(far - near)), -np.inf)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("scale", [1e-2, 0.1, 0.5, 3, 100, 1e4, 1e7])
def test_no_integer_costs_more_than_the_stated_bound(family, scale):
    rng, (_, reach, fixed, per_scale) = np.random.default_rng(0), FAMILIES[family]
    means = rng.uniform(-3, 3, 500)
    symbols = np.round(means + rng.uniform(-reach, reach, 500) * scale)
    ideal = -log_mass(family, symbols, means, scale) / math.log(2)
    paid = costs(symbols, (family(mean, scale) for mean in means))
    assert (paid <= ideal + fixed + per_scale * scale).all()
    restored(symbols, family(means, scale))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("count", [1, 3, 40])
def test_a_mixture_keeps_its_bound(family, count):
    rng, (_, reach, fixed, per_scale) = np.random.default_rng(count), FAMILIES[family]
    shape = 300, count
    weights, means = rng.random(shape) ** 9, rng.normal(0, 30, shape)
    scales = 10 ** rng.uniform(-0.5, 3, shape)
    symbols = np.round(means[:, 0] + rng.uniform(-1, 1, 300) ** 3 * reach * scales[:, 0])
    shares = np.log(weights / weights.sum(axis=1, keepdims=True))
    masses = shares + log_mass(family, symbols[:, None], means, scales)
    ideal = -special.logsumexp(masses, axis=1) / math.log(2)
    paid = costs(symbols, (Mixture(weights[n], family(means[n], scales[n])) for n in range(300)))
    assert (paid <= ideal + fixed + per_scale * scales.sum(axis=1)).all()
    assert paid[ideal < 20] == pytest.approx(ideal[ideal < 20], abs=1e-4)
    restored(symbols, Mixture(weights, family(means, scales)))


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_cost_their_ideal_length(family):
    rng = np.random.default_rng(0)
    mean, scale = rng.uniform(-50, 50, 10**5), 10 ** rng.uniform(-2, 4, 10**5)
    symbols = FAMILIES[family][0].rvs(mean, scale, random_state=rng).round()
    ideal = -log_mass(family, symbols, mean, scale).sum() / math.log(2)
    assert restored(symbols, family(mean, scale)).log_loss_bits == pytest.approx(ideal, abs=0.01)


@given(
    families,
    integers | st.floats(-90, 90),
    st.floats(-1e15, 1e15),
    st.floats(0, 1, exclude_min=True),
)
def test_any_integer_is_restored_under_any_parameters(family, place, mean, share):
    scale = share * (1e12 if family is Gaussian else 1e11) if share > 1e-300 else share
    symbol = place if isinstance(place, int) else round(mean + place * scale)
    assert restored(symbol, family(mean, scale)).coded_bits <= 113


@given(
    families,
    st.lists(
        st.tuples(st.floats(0, 1e300), st.floats(-1e15, 1e15), st.floats(0, 1e9, exclude_min=True)),
        min_size=1,
    ).filter(lambda components: any(weight for weight, _, _ in components)),
    integers,
)
def test_any_integer_is_restored_under_any_mixture(family, components, outlier):
    weights, means, scales = np.transpose(components)
    for symbol in outlier, int(means.mean()), *map(int, means + scales):
        assert restored(symbol, Mixture(weights, family(means, scales))).coded_bits <= 113


def test_the_largest_mixture_leaves_room_for_its_last_slot():
    mixture = Mixture(np.full(256, 0.1), Laplace(np.arange(256) * 1e12, 1e9))
    restored([0, 5 * 10**11, 255 * 10**12 + 77 * 10**9, 2**63 - 1], mixture)


def test_the_same_probabilities_give_the_same_bytes_in_every_form():
    rng = np.random.default_rng(0)
    tables, indexes, symbols = rng.random((7, 30)), *rng.integers(0, [[7], [30]], (2, 999))
    rows = restored(symbols, tables[indexes]).finish()
    assert restored(symbols, Tables(tables, indexes)).finish() == rows
    assert restored(symbols, Tables(list(tables * 2.0**1020), indexes)).finish() == rows
    assert restored(symbols, Tables(Tables(tables, 0), indexes)).finish() == rows
    named = Encoder()
    named.encode_gaussian(symbols, indexes, 4)
    assert restored(symbols, Gaussian(indexes, 4)).finish() == named.finish()
    assert restored(symbols, Mixture([3], Gaussian(indexes[:, None], 4))).finish() == named.finish()


@given(st.lists(integers | st.integers(-9, 9), min_size=3, max_size=3), integers | st.just(-2))
def test_tables_of_any_lengths_code_any_integer(symbols, offset):
    tables = Tables([[1], [1, 2, 3], np.ones(40)], [0, 1, 2], offset)
    assert restored(symbols, tables).coded_bits <= 3 * 117


def test_a_table_starts_at_its_offset():
    tables = Tables([[1, 3], [1, 1, 6]], [[0], [1]], offset=[[-5], [10]])
    bits = restored([[-5, -4], [12, 10]], tables).log_loss_bits
    assert bits == pytest.approx(-math.log2(1 / 4 * 3 / 4 * 6 / 8 * 1 / 8))


@pytest.mark.parametrize("alphabet", [1, 5, 40, 1000])
def test_logits_cost_their_log_softmax(alphabet):
    rng = np.random.default_rng(alphabet)
    logits = rng.normal(1e4, 40, (200, alphabet)).astype(np.float32)
    symbols = rng.integers(0, alphabet, 200)
    logits[np.arange(alphabet) > symbols[:, None] + 2] = -np.inf
    ideal = -special.log_softmax(logits.astype(float), axis=1)[range(200), symbols].sum()
    bits = restored(symbols, Logits(logits)).log_loss_bits
    assert bits == pytest.approx(ideal / math.log(2), rel=1e-12, abs=1e-9)
    assert restored(1, Logits([0, -1e30])).coded_bits <= 53


def test_a_distribution_follows_its_arrays_and_pickles():
    logits, symbols = np.zeros(3), np.arange(3000) % 3
    distribution, tables = Logits(logits), Tables([[1, 2, 3]], 0)
    restored(symbols, distribution)
    logits[0] = 1
    assert restored(symbols, distribution).finish() == restored(symbols, Logits([1, 0, 0])).finish()
    blob = restored(symbols, tables).finish()
    assert restored(symbols, pickle.loads(pickle.dumps(tables))).finish() == blob


def with_axis(values):
    return np.stack([values, 2 * values, values + 1], axis=-1)


# Each takes positive parameters of any shape.
KINDS = {
    "laplace": lambda values: Laplace(1, values),
    "mixture": lambda values: Mixture([1, 2, 3], Logistic(0, with_axis(values))),
    "tables": lambda values: Tables([[1, 2, 3], [3, 2, 1, 9]], values > 1, offset=-1),
    "logits": lambda values: Logits(with_axis(values)),
    "rows": with_axis,
}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("shape", [(), (1,), (2, 1, 1), (300,), (2, 1, 300), (250, 1)])
def test_parameters_broadcast_across_parts(kind, shape):
    rng = np.random.default_rng(0)
    symbols, values = rng.integers(0, 3, (300, 250, 2)).T, rng.uniform(0.5, 1.5, shape)
    in_full = kind(np.broadcast_to(values, symbols.shape).ravel())
    assert restored(symbols, kind(values)).finish() == restored(symbols.ravel(), in_full).finish()


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_latents_need_no_array_of_their_size(kind):
    latents = np.zeros((192, 128, 128), np.float32)
    distribution = kind(np.linspace(0.1, 2, 192).reshape(-1, 1, 1))
    restored(latents[:, :9], distribution)
    tracemalloc.start()
    try:
        Encoder().encode(latents, distribution)
        assert tracemalloc.get_traced_memory()[1] < latents.nbytes / 2
    finally:
        tracemalloc.stop()


def test_count_is_a_number_or_a_shape():
    laplace = Laplace(0, [[1], [2]])
    blob = restored(np.arange(6).reshape(2, 3), laplace).finish()
    assert Decoder(blob).decode(laplace).shape == Decoder(blob).decode(laplace, 2).shape == (2, 1)
    assert Decoder(blob).decode(Laplace(0, 1), [1, 3]).tolist() == [[0, 1, 2]]
    assert Decoder(blob).decode(Laplace(0, [1]), 3).tolist() == [0, 1, 2]
    assert type(Decoder(blob).decode(Laplace(0, 1))) is int
    for count, message in (6, "is 6, but"), ((3, 2), "for shape (2, 1)"), ((2, -3), "0 or more"):
        with pytest.raises(ValueError, match=re.escape(message)):
            Decoder(blob).decode(laplace, count)


FAULTS = {
    "row (1, 0): scale is 0.0, not above 0 and at most 1e11": lambda: Laplace(0, [[1], [0]]),
    "row 2: mean is nan": lambda: Logistic([0, 0, np.nan], 1),
    "scale is 2e+20": lambda: Logistic(0, 2e20),
    "mean has shape (2,), but scale has shape (3,)": lambda: Laplace([0, 0], [1, 1, 1]),
    "probabilities for shape (2,)": lambda: Laplace([0, 0], 1),
    "probabilities for shape (1, 2, 3)": lambda: Laplace(np.zeros((1, 2, 3)), 1),
    "row 2: component 1: weight is -1.0": lambda: Mixture([[1, 1], [1, 0], [2, -1]], Laplace(0, 1)),
    "component 1: std is 2000000000.0, not above": lambda: Mixture(1, Gaussian(0, [1, 2e9])),
    "the weights sum to 0.0": lambda: Mixture([0, 0], Laplace(0, 1)),
    "the weights sum to inf": lambda: Mixture([1e308, 1e308], Laplace(0, 1)),
    "1 to 256 components, not shape ()": lambda: Mixture(1, Laplace(0, 1)),
    "weights has shape (2,), but mean has shape (3,)": lambda: Mixture([1, 1], Laplace([0] * 3, 1)),
    "row 2: index is 1, not from 0 to 0": lambda: Tables([[1, 1]], [0, 0, 1]),
    "row 1: index is -1": lambda: Tables([[1, 1]], [0, -1, 0]),
    "row 1: index 0.5 is not": lambda: Tables([[1, 1]], [0, 0.5, 0]),
    "offset 0.5 is not": lambda: Tables([[1, 1]], 0, 0.5),
    "table 1: the probability of symbol 2 is nan": lambda: Tables([[1], [1, 1, np.nan]], 0),
    "table 1: every probability is 0": lambda: Tables(np.array([[1], [0]]), 0),
    "table 1 has shape (0,)": lambda: Tables([[1], []], 0),
    "tables must be rows": lambda: Tables(np.ones(3), 0),
    "row (1, 2): symbol 1 has probability 0": lambda: Tables([[1, 0]], 0),
    "row (1, 0): the logit of symbol 1 is inf": lambda: Logits([[[0, 0]], [[0, np.inf]]]),
    "the logit of symbol 0 is nan": lambda: Logits([np.nan, 0]),
    "every logit is -inf": lambda: Logits([-np.inf, -np.inf]),
    "symbol 1 has probability 0": lambda: Logits([0, -np.inf]),
    "row (1, 2): symbol 1 is outside the alphabet": lambda: Logits([0]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_parameter_is_named_and_nothing_is_coded(message):
    encoder = Encoder()
    with pytest.raises(ValueError, match=re.escape(message)):
        encoder.encode([[0, 0, 0], [0, 0, 1]], FAULTS[message]())
    assert encoder.finish() == Encoder().finish()


def test_a_mixture_takes_only_curves():
    with pytest.raises(TypeError, match="one Gaussian, Laplace or Logistic"):
        Mixture([1, 1], [Laplace(0, 1), Laplace(1, 1)])


@given(st.binary(max_size=200) | st.sampled_from([b"\xff" * 3000, b"\xff" * 6 + b"\xfe" * 99]))
def test_a_decoder_keeps_its_place_within_its_range_on_any_raw_stream(blob):
    """Every look-up in a table rests on that."""
    rng, decoder = np.random.default_rng(0), Decoder(blob, raw=True)
    skewed = [rng.random(shape) ** 60 for shape in ((50, 4), (50, 20), 300, 20_000)]
    others = [kind(rng.uniform(0.5, 1.5, 50)) for kind in KINDS.values()]
    for probabilities in skewed + others:
        for _ in range(3):
            with contextlib.suppress(CorruptError):
                decoder.decode(probabilities, (9, 50))
            assert 0 <= decoder._channel.coder.low < decoder._channel.coder.range


def test_the_hyperprior_example_restores_its_latents_and_gains():
    example = runpy.run_path(ROOT / "examples/hyperprior.py")
    rng = np.random.default_rng(0)
    roughness = np.kron(rng.choice([1, 40], (8, 8)), np.ones((32, 32)))
    latents = example["analyse"](rng.normal(128, roughness))
    blob = example["encode"](latents)
    assert np.array_equal(example["decode"](blob), latents)
    assert 8 * len(blob) < 0.8 * example["bits_without_hyperprior"](latents)


class NearTheLast:
    def __init__(self, around):
        self.around, self.last = around, 0

    def predict(self):
        return self.around(self.last)

    def update(self, symbol):
        self.last = symbol


@pytest.mark.parametrize(
    "around, symbols, dtype",
    [
        (lambda last: Gaussian(last, 40), [3, -20, 7, 300] * 5, np.int64),
        (lambda last: Mixture([3, 1], Laplace(last, [1, 9])), [0, 1, 1, 0] * 5, np.int64),
        (lambda last: Tables([[1, 2, 1]], 0, last - 1), [1, 0, -1, 1000] * 5, np.int64),
        (lambda last: Logits(np.arange(5.0) == last), [4, 4, 0, 2] * 5, np.uint8),
    ],
)
def test_a_model_may_predict_a_distribution(around, symbols, dtype):
    by_model, by_hand = Encoder(), Encoder()
    by_model.encode_with(symbols, NearTheLast(around))
    for last, symbol in zip([0, *symbols], symbols, strict=False):
        by_hand.encode(symbol, around(last))
    assert by_model.finish() == by_hand.finish()
    decoded = Decoder(by_model.finish()).decode_with(NearTheLast(around))
    assert (decoded.tolist(), decoded.dtype) == (symbols, dtype)
    found = redundancy(symbols, NearTheLast(around), verify=True)
    assert found.verified and found.log_loss_bits == pytest.approx(by_hand.log_loss_bits)


def test_a_predicted_distribution_is_for_one_symbol():
    with pytest.raises(ValueError, match=r"row 0: .* probabilities for shape \(2,\)"):
        Encoder().encode_with([1, 2], NearTheLast(lambda last: Gaussian([last, last], 1)))
