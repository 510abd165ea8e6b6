"""`Compressor` and `Decompressor`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.streams import BLOCK, TEXT, flip, forged_header, pieces, record_decoding, stream

import kt_coder

SIZES = st.lists(st.sampled_from([1, 7, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK]), min_size=1)
THREADS = st.sampled_from([1, 3])


@given(SIZES, st.sampled_from([0, BLOCK, 2 * BLOCK, len(TEXT)]), THREADS)
def test_the_bytes_do_not_depend_on_how_input_arrives(sizes, length, threads):
    compressor = kt_coder.Compressor(model="kt", block_size=BLOCK, threads=threads)
    blob = b"".join(map(compressor.compress, pieces(TEXT[:length], *sizes))) + compressor.flush()
    assert blob == stream(TEXT[:length])


def test_the_caller_may_reuse_its_buffer():
    compressor = kt_coder.Compressor(model="kt", block_size=BLOCK, threads=3)
    buffer = bytearray(TEXT)
    blob = compressor.compress(buffer)
    buffer[:] = b"gone"
    assert blob + compressor.flush() == stream()


def test_a_flushed_compressor_is_spent():
    compressor = kt_coder.Compressor()
    compressor.flush()
    for use in (compressor.flush, lambda: compressor.compress(b"")):
        with pytest.raises(ValueError, match="finished"):
            use()


@given(SIZES, st.sampled_from([-1, 1, 100, BLOCK, 5000]), THREADS, st.sampled_from([b"", TEXT]))
def test_the_protocol_of_lzma(sizes, max_length, threads, data):
    decompressor, output = kt_coder.Decompressor(threads), b""
    waiting = pieces(stream(data) + stream(b"next"), *sizes)
    while not decompressor.eof:
        was_full = not decompressor.needs_input
        piece = decompressor.decompress(b"" if was_full else waiting.pop(0), max_length)
        assert max_length < 0 or len(piece) <= max_length
        assert piece or not was_full or decompressor.eof
        output += piece
    assert output == data
    assert not decompressor.needs_input
    assert decompressor.unused_data + b"".join(waiting) == stream(b"next")
    with pytest.raises(EOFError):
        decompressor.decompress(b"")


def test_max_length_bounds_the_work(monkeypatch):
    blob, decoded = stream(bytes(100 * BLOCK)), record_decoding(monkeypatch)
    decompressor = kt_coder.Decompressor(threads=1)
    assert decompressor.decompress(blob, 0) == b""
    assert decompressor.decompress(b"", 10) == bytes(10)
    assert decoded == [0]


def test_a_cut_stream_never_reaches_eof():
    decompressor = kt_coder.Decompressor()
    assert decompressor.decompress(stream()[:-1]) == TEXT[: 4 * BLOCK]
    assert decompressor.needs_input
    assert not decompressor.eof


def test_damage_is_raised_again_and_not_skipped():
    decompressor = kt_coder.Decompressor()
    for data in (flip(stream(), 100), b""):
        with pytest.raises(kt_coder.CorruptError, match="at byte 0"):
            decompressor.decompress(data)


def test_the_memory_limit_applies_before_the_payload_arrives():
    with pytest.raises(kt_coder.LimitError):
        kt_coder.Decompressor(memlimit=1 << 20).decompress(forged_header("kt", 2 << 20, 9))
