"""Encoder and Decoder on good input: round trips, and size against the ideal."""

import math
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kt_coder import CorruptError, Decoder, Encoder, models

seeds = st.integers(0, 2**32)


def ideal_bits(symbols, rows):
    rows = np.broadcast_to(rows, (len(symbols), np.shape(rows)[-1]))
    chosen = rows[np.arange(len(symbols)), symbols]
    return math.fsum(np.log2(rows.sum(axis=1)) - np.log2(chosen))


def check_size(encoder, ideal):
    assert encoder.log_loss_bits == pytest.approx(ideal, rel=1e-12, abs=1e-9)
    assert encoder.coded_bits < ideal + 1.001
    assert len(encoder.finish()) == math.ceil(encoder.coded_bits / 8)


@given(seeds, st.integers(1, 140), st.integers(0, 60), st.sampled_from([1, 10, 100]))
def test_rows_cost_their_log_loss_in_one_call_or_many(seed, alphabet, count, skew):
    rng = np.random.default_rng(seed)
    symbols = rng.integers(0, alphabet, count)  # whatever their probability
    rows = rng.uniform(0.01, 1, (count, alphabet)) ** skew * (rng.random((count, alphabet)) < 0.7)
    rows[np.arange(count), symbols] += 1e-200
    encoder, stepwise = Encoder(raw=True), Encoder(raw=True)
    encoder.encode(symbols, rows)
    for symbol, row in zip(symbols, rows, strict=True):
        stepwise.encode(symbol, row)
    check_size(encoder, ideal_bits(symbols, rows))
    blob = encoder.finish()
    assert blob == stepwise.finish()
    assert np.array_equal(Decoder(blob, raw=True).decode(rows), symbols)
    decoder = Decoder(blob, raw=True)
    assert [decoder.decode(row) for row in rows] == symbols.tolist()
    assert (decoder.log_loss_bits, decoder.coded_bits) == (
        encoder.log_loss_bits,
        encoder.coded_bits,
    )


@pytest.mark.parametrize("alphabet", [1, 2, 8, 9, 16, 256, 16_384, 65_536, 250_000])
def test_a_table_gives_the_same_bytes_as_rows(alphabet):
    rng = np.random.default_rng(alphabet)
    table = rng.uniform(0.01, 1, alphabet) ** 20
    symbols = np.append(rng.integers(0, alphabet, 600), [0, alphabet - 1])
    encoder, stepwise = Encoder(raw=True), Encoder(raw=True)
    encoder.encode(symbols, table)
    for symbol in symbols:
        stepwise.encode(symbol, table)
    check_size(encoder, math.fsum(np.log2(table.sum() / table[symbols])))
    blob = encoder.finish()
    assert blob == stepwise.finish()
    assert np.array_equal(Decoder(blob, raw=True).decode(table, len(symbols)), symbols)
    decoder = Decoder(blob, raw=True)
    assert [decoder.decode(table) for _ in symbols] == symbols.tolist()


@given(st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), max_size=100))
def test_bits_cost_their_log_loss_in_one_call_or_many(pairs):
    pairs = [(bit, p_one) for bit, p_one in pairs if p_one != 1 - bit]
    bits, p_ones = [bit for bit, _ in pairs], [p_one for _, p_one in pairs]
    encoder, stepwise = Encoder(raw=True), Encoder(raw=True)
    encoder.encode_bits(bits, p_ones)
    for pair in pairs:
        stepwise.encode_bits(*pair)
    check_size(encoder, -math.fsum(math.log2(p if bit else 1 - p) for bit, p in pairs))
    blob = encoder.finish()
    assert blob == stepwise.finish()
    assert Decoder(blob, raw=True).decode_bits(p_ones).tolist() == bits
    decoder = Decoder(blob, raw=True)
    assert [decoder.decode_bits(p_one) for p_one in p_ones] == bits


def test_masked_symbols_cost_nothing_over_many_slices():
    table = np.zeros(250_000)
    table[1234] = 0.3
    encoder = Encoder(raw=True)
    encoder.encode(np.full(10**6, 1234), table)
    encoder.encode_bits(np.ones(10**6, bool), 1)
    assert encoder.coded_bits <= 1 and encoder.log_loss_bits == pytest.approx(0, abs=1e-9)
    decoder = Decoder(encoder.finish(), raw=True)
    assert (decoder.decode(table, 10**6) == 1234).all() and decoder.decode_bits(1, 10**6).all()


@pytest.mark.parametrize("count", [None, 3, 3000])
@pytest.mark.parametrize(
    "row", [[1, 5e-324], [5e-324, 1e-323], [1e308, 1e308], [1e308, 5e-324], [1e-305] * 20]
)
def test_any_positive_weight_codes_at_any_scale(row, count):
    symbols = 1 if count is None else np.arange(count) % 2
    encoder = Encoder()
    encoder.encode(symbols, row)
    assert np.array_equal(Decoder(encoder.finish()).decode(row, count), symbols)
    assert encoder.coded_bits < encoder.log_loss_bits + 1.001 < math.inf


def test_weights_cannot_beat_their_own_stream():
    encoder = Encoder()
    encoder.encode([0, 1, 1], [[7, 7], [1, 1], [0.01, 0.03]])
    assert encoder.log_loss_bits == pytest.approx(2 + math.log2(4 / 3))


@given(seeds, st.lists(st.sampled_from(["bits", "table", "rows", "gaussian"]), max_size=12))
def test_calls_of_every_kind_mix_in_one_stream(seed, kinds):
    rng, encoder, calls = np.random.default_rng(seed), Encoder(), []
    for kind in kinds:
        count = [None, 0, 1, 7, 700][rng.integers(5)]
        shape = () if count is None else (count,)
        suffix, alphabet, parameters = {
            "bits": ("_bits", 2, [rng.random()]),
            "table": ("", 30, [rng.random(30)]),
            "rows": ("", 5, [rng.random((*shape, 5))]),
            "gaussian": ("_gaussian", 40, [rng.normal(20, 1, shape), 1.0]),
        }[kind]
        symbols = rng.integers(0, alphabet, count)
        getattr(encoder, f"encode{suffix}")(symbols, *parameters)
        calls.append((f"decode{suffix}", parameters, count, symbols))
    blob = encoder.finish()
    assert len(blob) == 12 + math.ceil(encoder.coded_bits / 8)
    decoder = Decoder(blob)
    for call, parameters, count, symbols in calls:
        decoded = getattr(decoder, call)(*parameters, count)
        assert np.array_equal(decoded, symbols) and (type(decoded) is int) == (count is None)
    assert decoder.remaining == 0


class Counter:
    def __init__(self, alphabet, prior=0.5):
        self.counts = [prior] * alphabet

    def predict(self):
        return self.counts

    def update(self, symbol):
        self.counts[symbol] += 1


def test_any_object_with_predict_and_update_is_a_model():
    text, bits, words = b"abracadabra" * 9, [0, 1, 1] * 2000, [299, 0, 299]
    encoder = Encoder()
    encoder.encode_with(text, Counter(256))
    encoder.encode_with(bits, models.KT())
    encoder.encode_with(words, Counter(300))
    decoder = Decoder(encoder.finish())
    assert bytes(decoder.decode_with(Counter(256), len(text))) == text
    assert decoder.decode_with(models.KT(), len(bits)).tolist() == bits
    assert decoder.decode_with(Counter(300)).tolist() == words


def test_a_python_model_pays_what_its_compiled_loop_does():
    data, encoder = b"abracadabra", Encoder()
    encoder.encode_with(np.unpackbits(np.frombuffer(data, np.uint8)), models.KT())
    compiled = models.KT().encode(data, 8 * len(data), measure=True)
    assert encoder.log_loss_bits == pytest.approx(compiled.log_loss_bits)


def test_a_models_fault_is_located_and_undone():
    encoder = Encoder()
    with pytest.raises(ValueError, match="row 2: symbol 2 is not a bit"):
        encoder.encode_with([0, 1, 2], models.KT())
    assert encoder.finish() == Encoder().finish()
    encoder.encode_with(b"abc", Counter(256))
    with pytest.raises(CorruptError):
        Decoder(encoder.finish()).decode_with(Counter(256, prior=0.4))
    with pytest.raises(ValueError, match="give count"):
        Decoder(b"", raw=True).decode_with(Counter(256))


def test_threads_that_share_an_encoder_take_turns():
    encoder, bits = Encoder(), np.ones(300_000, bool)
    threads = [threading.Thread(target=encoder.encode_bits, args=(bits, 0.01)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Decoder(encoder.finish()).decode_bits(0.01, 4 * len(bits)).all()


def test_a_generic_cpu_writes_the_same_bytes():
    script = """
import numpy as np, kt_coder
from kt_coder.distributions import *
rng, encoder = np.random.default_rng(0), kt_coder.Encoder()
encoder.encode(rng.integers(0, 75, 500), rng.random((500, 75)))
encoder.encode_gaussian(rng.integers(-9, 9, 500), rng.random(500), rng.random(500))
symbols, values = rng.integers(0, 5, 500), rng.random((3, 500, 5))
encoder.encode(symbols, Logits(values[0]))
encoder.encode(symbols, Mixture(values[0], Logistic(values[1], values[2])))
print(encoder.finish().hex())
"""
    host, generic = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | cpu)
        for cpu in ({}, {"KT_CODER_CPU": "generic"})
    )
    assert host == generic
