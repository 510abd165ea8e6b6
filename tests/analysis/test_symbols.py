"""Reading sequences from bytes, typed digits and arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kt_coder import OptionError
from kt_coder.analysis.symbols.sequences import SymbolError, Symbols, as_symbols

SEPARATORS = ["", " ", ",", ", ", ";", "\t", "\n", "\r\n", "\r", "\u00a0", "\u2028"]


@given(st.lists(st.integers(0, 1)), st.sampled_from(SEPARATORS), st.sampled_from(["", "\ufeff"]))
def test_digits_read_the_same_however_they_are_typed(bits, separator, mark):
    text = mark + "".join(f"{bit}{separator}" for bit in bits)
    assert as_symbols(text.encode(), "digits") == as_symbols(text) == as_symbols(bits, "bits")
    assert as_symbols(text).array().tolist() == bits


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"01\r\n0 2", "line 2, column 3: .* '2'"),
        (b"0\r1\r\rO", "line 4, column 1: .* 'O'"),
        (b"\xef\xbb\xbf0.5", r"line 1, column 2: .* '\.'"),
        ("0\uff11".encode(), r"column 2: .*U\+FF11"),
        ("01".encode("utf-16"), "line 1, column 1: .*save the file as UTF-8"),
    ],
)
def test_anything_else_is_named_with_its_place(content, message):
    with pytest.raises(SymbolError, match=message):
        as_symbols(content, "digits")


def test_bytes_as_bits_or_bytes():
    assert as_symbols(b"\xa0", "bits").array().tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert as_symbols(b"\xa0").array().tolist() == [0xA0]


@given(st.lists(st.integers(0, 1), min_size=25), st.integers(1, 4))
def test_pieces_join_up_to_the_whole(bits, pieces):
    split = as_symbols(bits).split(pieces)
    assert [bit for piece in split for bit in piece.array()] == bits


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int64, np.float32])
def test_equal_values_give_equal_symbols(dtype):
    strided = np.array([1, 0, 0, 0, 1, 0], dtype)[::2]
    assert as_symbols(strided) == Symbols(b"\xa0", 3, 2)
    assert as_symbols(strided, "bytes") == Symbols(b"\1\0\1", 3, 256)


@pytest.mark.parametrize("values", [[0, -1], [0, 256], [0, 0.5], [0, np.nan], [0, np.inf]])
def test_a_value_that_is_no_symbol_is_named(values):
    with pytest.raises(SymbolError, match="symbol 1 is"):
        as_symbols(values)


def test_other_mistakes():
    with pytest.raises(SymbolError, match="from 0 to 1"):
        as_symbols([0, 2], "bits")
    with pytest.raises(SymbolError, match="shape"):
        as_symbols([[0, 1]])
    with pytest.raises(SymbolError, match="encode it"):
        as_symbols("text", "bytes")
    with pytest.raises(OptionError):
        as_symbols(b"", "words")
