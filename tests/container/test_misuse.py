"""Odd buffers, forged sizes and wrong arguments: a right result or a clear error, never a crash."""

import ctypes
import io
import lzma
import threading
from binascii import crc32

import numpy as np
import pytest
from support.samples import every_model, prose
from support.streams import BLOCK, TEXT, forged_header, stream

import kt_coder
from kt_coder import CorruptError, LimitError
from kt_coder.coder.channel import SLICE_SYMBOLS
from kt_coder.container import blocks
from kt_coder.container.header import unpack
from kt_coder.models import KT, registry


def through_a_compressor(data):
    compressor = kt_coder.Compressor(model="kt")
    return compressor.compress(data) + compressor.flush()


def through_a_file(data):
    with kt_coder.open(sink := io.BytesIO(), "wb", model="kt") as file:
        file.write(data)
    return sink.getvalue()


WRITERS = [lambda data: kt_coder.compress(data, model="kt"), through_a_compressor, through_a_file]
READERS = [
    kt_coder.decompress,
    kt_coder.Decoder,
    lambda data: kt_coder.Decompressor().decompress(data),
]
OBJECTS = [
    np.array(["a", None]),
    np.zeros(2, [("count", "i4"), ("label", "O")]),
    np.array(["a string too long to lie in the array itself"], np.dtypes.StringDType()),
    memoryview(np.array([None])),
    (ctypes.py_object * 1)("a"),
]


@pytest.mark.parametrize("take", [*WRITERS, *READERS, lambda data: KT().encode(data, 8)])
@pytest.mark.parametrize("data", OBJECTS, ids=range(len(OBJECTS)))
def test_python_objects_are_not_taken_for_their_addresses(take, data):
    with pytest.raises(TypeError, match="Python objects"):
        take(data)


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    "array",
    [
        np.arange(12).astype("M8[s]"),
        np.arange(12).astype("m8[ns]").reshape(3, 4).T,
        np.array("2027-01-01", "M8[D]"),
        np.ones(3, [("time", "M8[s]"), ("value", "f4")]),
        np.zeros(3, [("time", "M8[s]"), ("value", "f4")])[0],
        np.ones(3, [("O2", "f4")]),
    ],
)
def test_dates_and_records_are_taken_as_their_bytes(write, array):
    assert kt_coder.decompress(write(array)) == array.tobytes()


@pytest.mark.parametrize("model", ["mix", "stored", "nml"])
@pytest.mark.parametrize("wrap", [lambda data: data, lambda data: memoryview(data).toreadonly()])
def test_a_buffer_that_changes_meanwhile_still_gives_a_valid_stream(model, wrap):
    data, done = bytearray(prose(1 << 20)), threading.Event()

    def scribble():
        array = np.frombuffer(data, np.uint8)
        while not done.is_set():
            array[::1000] += 1

    (thread := threading.Thread(target=scribble)).start()
    try:
        blob = kt_coder.compress(wrap(data), model=model)
    finally:
        done.set()
        thread.join()
    assert len(kt_coder.decompress(blob)) == len(data)


@pytest.mark.parametrize("name", every_model())
def test_a_count_past_the_data_is_refused(name):
    model = registry.parse(name)
    for method in model.encode, model.measure, model.guarantee:
        for count in 10**10, model.symbols_in(3) + 1, -1:
            with pytest.raises(ValueError, match=f"count is {count}"):
                method(b"abc", count)
        with pytest.raises(TypeError):
            method(b"abc", 1.5)
    with pytest.raises(LimitError):
        model.decode(b"abc", 1 << 62)
    for option in model.options:
        if option.name != "class":
            with pytest.raises(AttributeError):
                setattr(model, option.name, 99)


@pytest.mark.parametrize(
    ("model", "payload"),
    [("stubborn:class=binary", bytes(size)) for size in (0, 1, 20)] + [("kt", b""), ("mix", b"\0")],
)
def test_a_size_that_the_payload_cannot_hold_is_refused_within_a_slice(model, payload):
    size, fractions = 1 << (28 if model == "mix" else 30), []
    header = forged_header(model, size, len(payload), payload_check=crc32(payload) & 0xFFFF)
    with pytest.raises(CorruptError, match="too short for the size"):
        blocks.decode_block(unpack(header, 0), payload, None, fractions.append)
    assert max(fractions) * size <= SLICE_SYMBOLS
    with pytest.raises(CorruptError, match="too short for the size"):
        kt_coder.Decompressor().decompress(header + payload, max_length=10)


@pytest.mark.parametrize(
    "read",
    [
        kt_coder.decompress,
        lambda blob, **limits: kt_coder.Decompressor(**limits).decompress(blob),
        lambda blob, **limits: kt_coder.open(io.BytesIO(blob), **limits).read(),
    ],
)
def test_the_limits_of_every_reader(read):
    assert read(stream(), max_output=len(TEXT), memlimit=None) == TEXT
    for limit in len(TEXT) - 1, BLOCK, 0:
        with pytest.raises(LimitError, match=f"over the limit of {limit}$"):
            read(stream(), max_output=limit)
    with pytest.raises(LimitError, match=r"over the limit of 10$"):
        read(forged_header("kt", 1 << 30, 5), max_output=10)
    with pytest.raises(kt_coder.OptionError, match="max_output"):
        read(stream(), max_output=-1)


def test_the_cap_covers_joined_streams():
    with pytest.raises(LimitError):
        kt_coder.decompress(stream() * 2, max_output=len(TEXT))


def test_no_memory_limit():
    assert kt_coder.decompress(kt_coder.compress(TEXT, block_size=1 << 30, memlimit=None)) == TEXT
    assert kt_coder.redundancy(TEXT, memlimit=None) == kt_coder.redundancy(TEXT)
    with pytest.raises(kt_coder.TruncatedError):
        kt_coder.decompress(forged_header("kt", 1, 1 << 60), memlimit=None)


def outcome(action, subject):
    try:
        return action(subject)
    except Exception as error:
        return type(error)


@pytest.mark.parametrize("mode", ["rb", "wb", "rt", "at"])
@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(
    "action",
    [
        lambda file: file.name,
        lambda file: file.tell() if file.closed or file.readable() else None,
        lambda file: file.readable(),
        lambda file: file.seekable() if file.closed or file.readable() else None,
        lambda file: file.seek(0, 3) if file.readable() else None,
    ],
    ids=["name", "tell", "readable", "seekable", "whence"],
)
def test_a_file_answers_as_lzmas_does(tmp_path, mode, is_closed, action):
    path, outcomes = tmp_path / "file", []
    for module in lzma, kt_coder:
        path.write_bytes(module.compress(b""))
        with module.open(path, mode) as file:
            if is_closed:
                file.close()
            outcomes.append(outcome(action, file))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("max_length", [None, 1.5, "9"])
def test_a_bad_max_length_leaves_the_decompressor_as_it_was(max_length):
    decompressor = kt_coder.Decompressor()
    with pytest.raises(TypeError):
        decompressor.decompress(stream(), max_length)
    assert decompressor.decompress(stream()) == TEXT
    assert decompressor.unused_data == b""
