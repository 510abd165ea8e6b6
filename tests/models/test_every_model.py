"""What must hold for every model in the registry."""

import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import every_model, noise, prose

from kt_coder import CorruptError, UnsupportedError
from kt_coder.models import registry
from kt_coder.models.mix.model import CHOICE_BITS, Mix

AWKWARD = {
    "all values": bytes(range(256)) * 3,
    "zeros": bytes(20_000),
    "ones": b"\xff" * 20_000,
    "run, then surprise": bytes(10_000) + b"\xff" + bytes(100) + noise(100),
    "noise": noise(20_000),
    "prose": prose(70_000),
}


@pytest.fixture(params=every_model(), scope="module")
def model(request):
    return registry.parse(request.param)


def round_trip(model, data):
    count = model.symbols_in(len(data))
    coded = model.encode(data, count)
    return coded.model.decode(coded.payload, count)


@given(st.lists(st.tuples(st.binary(max_size=30), st.integers(1, 40)), max_size=8))
def test_round_trip(model, pieces):
    data = b"".join(piece * repeats for piece, repeats in pieces)
    assert round_trip(model, data) == data


def test_every_short_length(model):
    text = prose(300)
    for length in range(301):
        assert round_trip(model, text[:length]) == text[:length]


@pytest.mark.parametrize("kind", AWKWARD)
def test_size_is_log_loss_and_within_bound(model, kind):
    data = AWKWARD[kind]
    count = model.symbols_in(len(data))
    coded = model.encode(data, count, measure=True)
    assert coded.payload == model.encode(data, count).payload
    assert coded.model.decode(coded.payload, count) == data
    assert coded.coded_bits <= coded.log_loss_bits + 2
    in_header = CHOICE_BITS if isinstance(model, Mix) else 0
    assert len(coded.payload) == math.ceil((coded.coded_bits - in_header) / 8)
    if guarantee := model.guarantee(data, count):
        assert coded.log_loss_bits <= guarantee.best_in_class_bits + guarantee.bound_bits + 1e-6


def test_measuring_is_encoding_with_a_guarantee(model):
    data, calls = prose(2000), ([], [])
    count = model.symbols_in(len(data))
    coded = model.encode(data, count, measure=True, watch=lambda _, done: calls[0].append(done))
    measured, guarantee = model.measure(data, count, watch=lambda _, done: calls[1].append(done))
    assert measured.payload == coded.payload
    assert guarantee == pytest.approx(model.guarantee(data, count))
    assert calls[0] == calls[1]


@given(st.binary(max_size=200), st.integers(0, 3000))
def test_any_payload_decodes_to_the_right_length_or_is_refused(model, payload, size):
    with contextlib.suppress(CorruptError, UnsupportedError):
        assert len(model.decode(payload, model.symbols_in(size))) == size


def test_names_and_stream_bytes_lead_back_to_the_model(model):
    assert str(registry.parse(str(model))) == str(model)
    assert str(registry.from_bytes(iter(registry.to_bytes(model)))) == str(model)
