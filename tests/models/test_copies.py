"""A copy or a pickle keeps what the original has learnt or coded, and then goes its own way."""

import copy
import io
import pickle

import numpy as np
import pytest
from support.samples import every_model, prose

import kt_coder
from kt_coder import Decoder, Encoder, OptionError
from kt_coder.models import KT, Markov, registry
from kt_coder.theory.exponential_weights import ExponentialWeights
from kt_coder.theory.predictors import AllCoins, KTEstimator
from kt_coder.theory.stubborn import Stubborn

copiers = pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))],
    ids=["copy", "deepcopy", "pickle"],
)


def trained(name, length):
    """A model and the symbols that come next. It has also been asked to predict."""
    model = registry.parse(name)
    if hasattr(model, "horizon"):
        model.horizon = length + 200
    symbols = [byte % model.alphabet for byte in prose(length + 200)]
    for index, symbol in enumerate(symbols[:length]):
        if index % 50 == 0:
            model.predict()
        model.update(symbol)
    return model, symbols[length:]


@copiers
@pytest.mark.parametrize("length", [300, 4096, 5000])  # the tables grow after 4,096
@pytest.mark.parametrize("name", every_model())
def test_a_copy_of_a_trained_model_decodes_what_it_encodes(name, length, duplicate):
    model, symbols = trained(name, length)
    twin, encoder = duplicate(model), Encoder()
    encoder.encode_with(symbols, model)
    assert list(Decoder(encoder.finish()).decode_with(twin)) == symbols


@copiers
@pytest.mark.parametrize(
    "make",
    [
        AllCoins,
        lambda: KTEstimator(2),
        lambda: ExponentialWeights([0.2, KT()]),
        lambda: Stubborn([KTEstimator(2), KT()]),
    ],
)
def test_a_copy_of_a_predictor_learns_alone(make, duplicate):
    original = make()
    original.update(1)
    twin, before = duplicate(original), original.predict()
    assert np.array_equal(twin.predict(), before)
    twin.update(1)
    assert np.array_equal(original.predict(), before)
    assert not np.array_equal(twin.predict(), before)


@pytest.mark.parametrize("name", ["kt", "markov:order=1", "mix:level=5"])
def test_redundancy_measures_a_trained_model_as_it_is(name):
    model, symbols = trained(name, 3000)
    found = kt_coder.redundancy(symbols, model, verify=True)
    encoder = Encoder()
    encoder.encode_with(symbols, model)  # which `redundancy` has left as it was
    assert found.log_loss_bits == encoder.log_loss_bits
    assert found.log_loss_bits != kt_coder.redundancy(symbols, name).log_loss_bits
    assert found.verified and found.within_bound is None


@pytest.mark.parametrize(
    "use",
    [
        lambda model: kt_coder.compress(b"a", model=model),
        lambda model: kt_coder.Compressor(model=model),
        lambda model: kt_coder.open(io.BytesIO(), "wb", model=model),
        lambda model: kt_coder.redundancy(b"a", "markov", against=model),
        lambda model: model.encode(b"a", 1),
    ],
)
def test_what_starts_afresh_refuses_a_trained_model(use):
    model = Markov()
    model.predict()
    use(model)
    model.update(0)
    with pytest.raises(OptionError, match="has been trained"):
        use(model)


def test_training_a_model_does_not_disturb_a_compressor_that_was_given_it():
    compressor = kt_coder.Compressor(model=(model := KT()))
    model.update(1)
    assert kt_coder.decompress(compressor.compress(b"abc") + compressor.flush()) == b"abc"


def test_a_model_that_release_1_pickled_loads():
    model = pickle.loads(
        b"\x80\x02ckt_coder.models.markov\nMarkov\nq\x00)\x81q\x01}q\x02(X\x06\x00\x00\x00valuesq\x03K\x02\x85q\x04X\x05\x00\x00\x00orderq\x05K\x02ub."
    )
    assert (str(model), model.order, len(model.predict())) == ("markov:order=2", 2, 256)


TABLE = np.array([0.5, 0.3, 0.2])


def encode_some(encoder, seed):
    rng = np.random.default_rng(seed)
    encoder.encode(rng.integers(3, size=2000), TABLE)
    encoder.encode(seed % 3, TABLE)
    encoder.encode_bits(seed % 2, 0.9)
    return encoder


def decode_some(decoder):
    return [*decoder.decode(TABLE, 2000), decoder.decode(TABLE), decoder.decode_bits(0.9)]


@copiers
@pytest.mark.parametrize("raw", [False, True])
def test_a_copy_of_an_encoder_or_decoder_goes_its_own_way(duplicate, raw):
    original = encode_some(Encoder(raw=raw), 0)
    twin = duplicate(original)
    for encoder, seed in (original, 1), (twin, 2):
        expected = encode_some(encode_some(Encoder(raw=raw), 0), seed)
        assert encode_some(encoder, seed).finish() == expected.finish()
        assert encoder.log_loss_bits == pytest.approx(expected.log_loss_bits)
    decoder = Decoder(original.finish(), raw=raw)
    decode_some(decoder)
    twin = duplicate(decoder)
    assert decode_some(decoder) == decode_some(twin)
    assert twin.remaining == (None if raw else 0)


@copiers
def test_streams_in_mid_flow_refuse_to_be_copied(duplicate):
    with kt_coder.open(io.BytesIO(), "wb") as file:
        for stream in kt_coder.Compressor(), kt_coder.Decompressor(), file:
            with pytest.raises(TypeError, match="cannot copy"):
                duplicate(stream)
