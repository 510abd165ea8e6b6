"""What users really pass to Encoder and Decoder, and what can go wrong between the two."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kt_coder import CorruptError, Decoder, Encoder, TruncatedError

rng = np.random.default_rng(0)
COUNTS = rng.integers(1, 100, (300, 21))
SYMBOLS = rng.integers(0, 21, 300)
BITS = SYMBOLS % 2
P_ONE = COUNTS[:, 0] / 128
MEAN, STD = COUNTS[:, 1] / 4, COUNTS[:, 2] / 8


def encoded(call, *arguments, raw=False):
    encoder = Encoder(raw=raw)
    getattr(encoder, call)(*arguments)
    return encoder.finish()


def mixed(symbols=lambda x: x, floats=lambda x: x):
    encoder = Encoder()
    encoder.encode_bits(symbols(BITS), floats(P_ONE))
    encoder.encode(symbols(SYMBOLS), floats(COUNTS))
    encoder.encode(symbols(SYMBOLS), floats(COUNTS[0]))
    encoder.encode_gaussian(symbols(SYMBOLS), floats(MEAN), floats(STD))
    return encoder.finish()


def decode_mixed(decoder, drift=0.0):
    def drifted(values):
        return values * (1 + drift * np.random.default_rng(1).standard_normal(values.shape))

    return [
        decoder.decode_bits(drifted(P_ONE)),
        decoder.decode(drifted(COUNTS)),
        decoder.decode(drifted(COUNTS[0]), 300),
        decoder.decode_gaussian(drifted(MEAN), drifted(STD)),
    ]


class Tensor:
    """Like a PyTorch tensor, it gives NumPy nothing while it has a gradient or is bfloat16."""

    def __init__(self, values, has_gradient=True, size=2):
        self.values, self.has_gradient, self.size = values, has_gradient, size

    def detach(self):
        return Tensor(self.values, False, self.size)

    def is_floating_point(self):
        return True

    def element_size(self):
        return self.size

    def float(self):
        return Tensor(self.values, self.has_gradient, 4)

    def __array__(self, dtype=None, copy=None):
        assert not self.has_gradient and self.size == 4
        return self.values.astype(np.float32)


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape)


def unaligned(values):
    return np.frombuffer(b"." + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


LAYOUTS = [
    np.asfortranarray,
    lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    lambda values: np.flip(np.flip(values).copy()),
    lambda values: values.astype(values.dtype.newbyteorder()),
    read_only,
    unaligned,
    np.ndarray.tolist,
    Tensor,
]


@pytest.mark.parametrize("dtype", [*"bBhHiIqQ", "f4", "f8"])
def test_any_symbol_type_gives_the_same_bytes(dtype):
    assert mixed(symbols=lambda values: values.astype(dtype)) == mixed()


@pytest.mark.parametrize("kind", [bytes, bytearray, lambda values: memoryview(bytes(values))])
def test_bytes_are_symbols(kind):
    assert mixed(symbols=lambda values: kind(values.tolist())) == mixed()


def test_bools_are_bits():
    assert encoded("encode_bits", BITS == 1, P_ONE) == encoded("encode_bits", BITS, P_ONE)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_any_float_type_gives_the_same_bytes_as_counts(dtype):
    assert mixed(floats=lambda values: values.astype(dtype)) == mixed()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_bytes(layout):
    assert mixed(symbols=layout, floats=lambda values: layout(values.astype(float))) == mixed()


def test_batch_axes_are_read_in_row_major_order():
    rows = np.asfortranarray(COUNTS.reshape(10, 30, 21))
    blob = encoded("encode", np.asfortranarray(SYMBOLS.reshape(10, 30)), rows)
    assert blob == encoded("encode", SYMBOLS, COUNTS)
    assert np.array_equal(Decoder(blob).decode(rows), SYMBOLS.reshape(10, 30))


def spoiled(values, place, value):
    values = values.astype(type(value))
    values[place] = value
    return values


BAD_CALLS = [
    *[
        (
            "encode",
            (SYMBOLS, spoiled(COUNTS, (200, at), bad)),
            f"row 200: the probability of symbol {at} is {bad}",
        )
        for bad in (np.nan, np.inf, -np.inf, -1e-300)
        for at in (3, 20)  # in a whole group, and after the last one
    ],
    ("encode", ([0, 0], [[1, 1], [1, -1e-9]]), "row 1: the probability of symbol 1 is -1e-09"),
    ("encode", (0, [1, np.nan]), "the probability of symbol 1 is nan"),
    ("encode", (np.zeros(9000, int), [1, -1]), "the probability of symbol 1 is -1.0"),
    ("encode", (SYMBOLS, spoiled(COUNTS, 200, 0)), "row 200: every probability is 0"),
    ("encode", (np.zeros((2, 2), int), [[[1], [1]], [[0], [1]]]), "row (1, 0): every probability"),
    ("encode", (spoiled(SYMBOLS, 200, 21), COUNTS), "row 200: symbol 21 is outside the alphabet"),
    ("encode", (spoiled(SYMBOLS, 200, -1), COUNTS), "row 200: symbol -1 is outside the alphabet"),
    ("encode", (spoiled(SYMBOLS, 200, 1.5), COUNTS), "row 200: symbol 1.5 is not"),
    ("encode", ([0] * 70_000 + [2**32], [1, 1]), "row 70000: symbol 4294967296 is outside"),
    ("encode", ([0] * 70_000 + [-1], [1, 1]), "row 70000: symbol -1 is outside"),
    ("encode", ([0] * 70_000 + [1], [1, 0, 1]), "row 70000: symbol 1 has probability 0"),
    ("encode", ([0, 1], [[1, 1], [1, -0.0]]), "row 1: symbol 1 has probability 0"),
    ("encode", (1, [1, 0]), "symbol 1 has probability 0"),
    ("encode", (2**64, [1, 1]), "symbols must be real numbers"),
    ("encode", ("text", [1] * 256), "symbols must be real numbers"),
    ("encode", (0, [1j, 1]), "probabilities must be real numbers"),
    ("encode", (0, []), "not shape (0,)"),
    ("encode", (0, 0.5), "not shape ()"),
    ("encode", (SYMBOLS, COUNTS[:2]), "shape (300,), but there are probabilities for shape (2,)"),
    ("encode", (SYMBOLS, COUNTS.T), "shape (300,), but there are probabilities for shape (21,)"),
    *[
        ("encode_bits", (BITS, spoiled(P_ONE, 200, bad)), f"row 200: p_one is {bad}")
        for bad in (np.nan, np.inf, -0.1, 1.0000001)
    ],
    ("encode_bits", (1, 1.5), "p_one is 1.5"),
    ("encode_bits", (0, float("nan")), "p_one is nan"),
    ("encode_bits", (2, 0.5), "symbol 2 is not a bit"),
    ("encode_bits", ([0, -1], 0.5), "row 1: symbol -1 is not a bit"),
    ("encode_bits", (1, 0.0), "symbol 1 has probability 0"),
    ("encode_bits", ([1, 0], 1.0), "row 1: symbol 0 has probability 0"),
    ("encode_bits", (BITS, P_ONE[1:]), "probabilities for shape (299,)"),
    *[
        ("encode_gaussian", (SYMBOLS, MEAN, spoiled(STD, 200, bad)), f"row 200: std is {bad}")
        for bad in (0.0, -1.0, np.nan, np.inf, 2e12)
    ],
    *[
        ("encode_gaussian", (SYMBOLS, spoiled(MEAN, 200, bad), 1), f"row 200: mean is {bad}")
        for bad in (np.nan, -np.inf, 2e15)
    ],
    ("encode_gaussian", (np.array([2**63], np.uint64), 0, 1), "row 0: symbol 9223372036854775808"),
    ("encode_gaussian", ([np.nan], 0, 1), "row 0: symbol nan is not"),
    ("encode_gaussian", (SYMBOLS, MEAN, STD[1:]), "but std has shape (299,)"),
]


@pytest.mark.parametrize(("call", "arguments", "message"), BAD_CALLS)
def test_bad_input_is_named_and_leaves_the_encoder_as_it_was(call, arguments, message):
    for bits_before in (0, 1, 9, 40):  # some of these leave a short range, or a carry
        troubled, clean = Encoder(), Encoder()
        for encoder in troubled, clean:
            for bit, p_one in zip(BITS[:bits_before], P_ONE, strict=False):
                encoder.encode_bits(bit, p_one)
        with pytest.raises(ValueError, match=re.escape(message)):
            getattr(troubled, call)(*arguments)
        for encoder in troubled, clean:
            encoder.encode_bits(BITS, P_ONE)
        assert troubled.finish() == clean.finish()
        assert troubled.log_loss_bits == clean.log_loss_bits


def test_bad_input_leaves_the_decoder_as_it_was():
    decoder = Decoder(mixed())
    for call, message in [
        (lambda: decoder.decode_bits(spoiled(P_ONE, 200, 2.0)), "row 200: p_one is 2.0"),
        (lambda: decoder.decode_bits(2.0), "p_one is 2.0"),
        (lambda: decoder.decode(spoiled(COUNTS, 200, 0)), "row 200: every probability is 0"),
        (lambda: decoder.decode([1, -1]), "symbol 1 is -1.0"),
        (lambda: decoder.decode_gaussian(0, spoiled(STD, 200, 0.0)), "row 200: std is 0.0"),
        (lambda: decoder.decode(COUNTS, 5), "count is 5, but"),
        (lambda: decoder.decode([1, 1], -1), "count is -1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert np.array_equal(decode_mixed(decoder), [BITS, SYMBOLS, SYMBOLS, SYMBOLS])


def test_an_interrupt_undoes_the_call(monkeypatch):
    encoder, reserves = Encoder(), []

    def reserve_once(size):
        if reserves:
            raise KeyboardInterrupt
        reserves.append(type(encoder._channel).reserve(encoder._channel, size))

    monkeypatch.setattr(encoder._channel, "reserve", reserve_once)
    with pytest.raises(KeyboardInterrupt):
        encoder.encode_bits(np.ones(70_000, bool), 0.5)
    assert encoder.finish() == Encoder().finish()


def test_every_cut_is_noticed_at_once():
    blob = mixed()
    for length in range(len(blob)):
        is_whole_wraps = (len(blob) - length) % 256 == 0  # only the CRC notices these
        with pytest.raises(CorruptError if is_whole_wraps else TruncatedError, match="cut short"):
            Decoder(blob[:length])


def test_every_flipped_bit_and_added_byte_is_noticed_at_once():
    blob = encoded("encode", SYMBOLS, COUNTS)
    flips = [(int.from_bytes(blob) ^ 1 << bit).to_bytes(len(blob)) for bit in range(8 * len(blob))]
    for damaged in [*flips, blob + b"\0"]:
        with pytest.raises(CorruptError):
            Decoder(damaged)


@pytest.mark.parametrize("drift", [1e-12, 1e-6, 1e-2])
def test_other_probabilities_raise_by_the_last_symbol(drift):
    with pytest.raises(CorruptError, match="not the probabilities"):
        decode_mixed(Decoder(mixed()), drift)


def test_the_last_single_step_is_checked():
    with pytest.raises(CorruptError):
        Decoder(encoded("encode_bits", 1, 0.5)).decode_bits(0.500001)
    with pytest.raises(CorruptError):
        Decoder(encoded("encode", 1, [1, 1])).decode([1, 1.000001])


def test_other_symbols_of_the_same_probability_are_noticed():
    decoder = Decoder(encoded("encode_gaussian", SYMBOLS, MEAN, STD))
    with pytest.raises(CorruptError):
        decoder.decode_gaussian(MEAN + 1, STD)


def test_asking_for_more_than_the_stream_holds_is_refused_before_allocating():
    decoder = Decoder(encoded("encode_bits", [1, 0], 0.5))
    with pytest.raises(TruncatedError, match="has 2 left"):
        decoder.decode([1, 1], 10**15)
    assert [decoder.decode_bits(0.5), decoder.decode_bits(0.5), decoder.remaining] == [1, 0, 0]
    for step in (lambda: decoder.decode_bits(0.5), lambda: decoder.decode([1, 1])):
        with pytest.raises(TruncatedError):
            step()


@given(st.binary(max_size=300) | st.sampled_from([b"\xff" * 3000, bytes(9)]))
def test_any_raw_stream_gives_symbols_of_the_alphabet(blob):
    bits, from_rows, from_table, _ = decode_mixed(Decoder(blob, raw=True))
    many = Decoder(blob, raw=True).decode(COUNTS[0], 3000)
    assert set(bits) <= {0, 1} and {*from_rows, *from_table, *many} <= set(range(21))


@given(st.binary(max_size=30) | st.just(b"\xff" * 9), st.sampled_from([None, 5, 3000]))
def test_a_masked_symbol_is_never_decoded(blob, count):
    with contextlib.suppress(CorruptError):
        assert np.all(Decoder(blob, raw=True).decode([0, 1, 0], count) == 1)
