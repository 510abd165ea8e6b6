"""What the planner is told of arrays: by callers, by codecs, and by a header in another block."""

import array
import ctypes
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numcodecs
import numpy as np
import pytest
import zarr
from support.commands import run
from support.headed_files import npy, safetensors, wav
from zarr.codecs import BytesCodec, Crc32cCodec, TransposeCodec
from zarr.codecs.numcodecs import Shuffle

import kt_coder
from kt_coder.integrations.zarr import KTCodec
from kt_coder.jobs.limits import memory_to_write
from kt_coder.native.arrays import Array
from kt_coder.planning import planner

GRID = np.arange(600, dtype="<f4").reshape(6, 100)
SOUND = wav(bytes(range(250)) * 12, 2, 3)  # 500 frames of 6 bytes, from byte 44
SOUND_BY_BLOCK = [
    [Array(start, stop, "<i3", (500, 2))] for start, stop in [(44, 1022), (4, 1024), (0, 996)]
]


@pytest.fixture
def told(monkeypatch):
    """The arrays that each block is planned with."""
    calls, plan_block = [], planner.plan_block

    def watch(data, level, pause, arrays):
        calls.append(list(arrays))
        return plan_block(data, level, pause, arrays)

    monkeypatch.setattr(planner, "plan_block", watch)
    return calls


def whole(data, dtype, shape):
    return [[Array(0, len(data), dtype, shape)]]


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (GRID, "<f4", (6, 100)),
        (np.asfortranarray(GRID), "<f4", (6, 100)),
        (GRID[:, ::2], "<f4", (6, 50)),
        (GRID.astype(">u2"), ">u2", (6, 100)),
        (GRID.astype("<c16"), "<f8", (6, 100, 2)),
        (GRID.astype("<i8").astype("<M8[s]"), "<i8", (6, 100)),
        (np.ones((4, 5, 3), "u1"), "|u1", (4, 5, 3)),
        (np.float64(1), "<f8", (1,)),
        (array.array("h", range(9)), "<i2", (9,)),
        (array.array("d", range(9)), "<f8", (9,)),
        (memoryview(bytes(24)).cast("I", (2, 3)), "<u4", (2, 3)),
        (memoryview(GRID.astype(">f2")), ">f2", (6, 100)),
        (memoryview(GRID.astype("<c8")), "<f4", (6, 100, 2)),
        ((ctypes.c_int32.__ctype_be__ * 5)(), ">i4", (5,)),
    ],
)
def test_compress_passes_on_type_and_shape(told, data, dtype, shape):
    restored = kt_coder.decompress(kt_coder.compress(data, 1))
    assert restored == np.asarray(data).tobytes()
    assert told == whole(restored, dtype, shape)


@pytest.mark.parametrize(
    "data",
    [
        bytearray(50),
        np.ones(50, "u1"),
        GRID.astype("U3"),
        np.zeros(5, "i4,f8"),
        memoryview(np.zeros(5, "i4,f8")),
        array.array("w", "text"),
    ],
)
def test_bytes_text_and_records_tell_nothing(told, data):
    kt_coder.compress(data, 1)
    assert told == [[]]


@pytest.mark.parametrize(
    ("data", "spans"),
    [
        (GRID, [(0, 1024), (3, 1023), (2, 350)]),
        (GRID.reshape(10, 20, 3), [(0, 1020), (7, 1015), (2, 350)]),
    ],
)
def test_blocks_get_whole_elements_and_pixels(told, data, spans):
    kt_coder.compress(data, 1, threads=1, block_size=1025)
    assert told == [[Array(*span, "<f4", data.shape)] for span in spans]


@pytest.mark.parametrize("piece", [1, 700, len(SOUND)])
def test_a_header_reaches_later_blocks_however_it_arrives(told, piece):
    options = {"level": 1, "threads": 1, "block_size": 1024}
    with kt_coder.open(written := io.BytesIO(), "wb", **options) as file:
        file.writelines(SOUND[start : start + piece] for start in range(0, len(SOUND), piece))
    assert written.getvalue() == kt_coder.compress(np.frombuffer(SOUND, "u1"), **options)
    assert told == 2 * SOUND_BY_BLOCK


def test_the_command_tells_later_blocks():
    prelude = (
        "import sys; from kt_coder.planning import planner; plan = planner.plan_block\n"
        "planner.plan_block = lambda *given: print(given[3], file=sys.stderr) or plan(*given)"
    )
    result = run("ktc", "compress", "-1", "-T1", "--block-size=1024", prelude=prelude, input=SOUND)
    assert result.stderr.decode().splitlines() == list(map(str, SOUND_BY_BLOCK))


def test_each_block_gets_only_its_own_tensors(told):
    file = safetensors({"a": ("F32", (300,), bytes(1200)), "b": ("BF16", (500,), bytes(1000))})
    body = len(file) - 2200
    kt_coder.compress(file + bytes(1024), 1, threads=1, block_size=1024)
    a, b = ("<f4", (300,)), ("<g2", (500,))
    assert told == [
        [Array(body, 1024, *a)],
        [Array(0, body + 176, *a), Array(body + 176, 1024, *b)],
        [Array(0, body + 152, *b)],
        [],
    ]


def test_only_the_first_block_has_a_header_for_the_stream(told):
    kt_coder.compress(bytes(1024) + npy(GRID), 1, threads=1, block_size=1024)
    assert told == [[]] * 4


class Pickling(ThreadPoolExecutor):
    def submit(self, *call):
        return super().submit(*pickle.loads(pickle.dumps(call)))


def test_hints_travel_with_pickled_jobs(told):
    with Pickling(1) as executor:
        blob = kt_coder.compress(SOUND, 1, executor=executor, block_size=1024)
    assert told == SOUND_BY_BLOCK
    assert blob == kt_coder.compress(SOUND, 1, threads=2, block_size=1024)


def test_hints_stay_out_of_the_shared_model_and_its_cache(told):
    kt_coder.compress(GRID, 1)
    misses = memory_to_write.cache_info().misses
    kt_coder.compress(GRID.T, 1)
    kt_coder.compress(GRID.tobytes(), 1)
    assert memory_to_write.cache_info().misses == misses
    assert told[-1] == []


@pytest.mark.parametrize(("order", "shape"), [("C", (6, 100)), ("F", (100, 6))])
def test_numcodecs_keeps_the_shape_in_memory(told, order, shape):
    numcodecs.get_codec({"id": "ktc", "level": 1}).encode(np.asarray(GRID, order=order))
    zarr.create_array({}, data=GRID, order=order, zarr_format=2, compressors={"id": "ktc"})
    assert told == 2 * whole(GRID.tobytes(), "<f4", shape)


@pytest.mark.parametrize(
    ("data", "options", "stored"),
    [
        (GRID, {}, GRID),
        (GRID, {"shards": GRID.shape}, GRID),
        (GRID.view("u1").copy().view("<f4"), {}, GRID),
        (GRID.astype(">f4"), {}, GRID),
        (GRID, {"serializer": BytesCodec(endian="big")}, GRID.astype(">f4")),
        (GRID.astype(">f4"), {"serializer": BytesCodec(endian="big")}, GRID.astype(">f4")),
        (GRID, {"filters": TransposeCodec(order=(1, 0))}, GRID.T),
    ],
)
def test_zarr_tells_of_the_chunk_as_stored(told, data, options, stored):
    store = {}
    made = zarr.create_array(store, data=data, chunks=data.shape, compressors=KTCodec(1), **options)
    assert told == whole(stored.tobytes(), stored.dtype.str, stored.shape)
    assert kt_coder.compress(stored, 1) in store["c/0/0"].to_bytes()
    assert np.array_equal(made[:], data)


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
@pytest.mark.parametrize("before", [Crc32cCodec, Shuffle])
def test_zarr_tells_nothing_of_rewritten_bytes(told, before):
    made = zarr.create_array({}, data=GRID, chunks=GRID.shape, compressors=[before(), KTCodec(1)])
    assert told == [[]]
    assert np.array_equal(made[:], GRID)


def test_zarr_tells_nothing_of_strings(told):
    made = zarr.create_array({}, shape=2, dtype=str, compressors=KTCodec(1))
    made[:] = words = ["ten letter", "ten letter"]  # as many bytes as two of NumPy's strings
    assert told == [[]]
    assert list(made[:]) == words
