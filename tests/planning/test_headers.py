"""Headers from real writers give their arrays, and no header gives a span out of bounds."""

import io
import json
import math
import random
import struct
import subprocess
import sys
import wave

import numpy as np
import pytest
from PIL import Image
from support.headed_files import npy, safetensors, wav

from kt_coder.native.arrays import ENDLESS, Array
from kt_coder.planning.headers import arrays_in

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 8, 4), np.uint8)
GRID = np.arange(24).reshape(2, 3, 4)


def found_in(file):
    return arrays_in(file, 0, len(file))


def values(file, array):
    return np.frombuffer(file[array.start : array.stop], array.dtype).reshape(array.shape)


def image(pixels, kind):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def riff(*chunks):
    body = b"".join(
        struct.pack("<4sI", name, len(data)) + data + bytes(len(data) % 2) for name, data in chunks
    )
    return struct.pack("<4sI4s", b"RIFF", 4 + len(body), b"WAVE") + body


def form(tag, channels, width):
    frame = channels * width
    return b"fmt ", struct.pack("<HHIIHH", tag, channels, 8000, 8000 * frame, frame, 8 * width)


def with_json(header, body=bytes(64)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["|u1", "|i1", "<i2", ">u4", "<i8", "<f2", ">f4", "<f8"])
def test_npy(version, dtype):
    file = npy(GRID.astype(dtype), version)
    [array] = found_in(file)
    assert array.dtype == dtype
    assert np.array_equal(values(file, array), GRID)


@pytest.mark.parametrize(
    ("saved", "seen"),
    [
        (np.asfortranarray(GRID), GRID.T),
        ((GRID - 1j * GRID).astype(">c8"), np.stack([GRID, -GRID], -1).astype(">f4")),
        (np.asfortranarray(GRID * 1j), np.stack([0.0 * GRID.T, GRID.T], -1)),
        (GRID.astype("M8[ns]"), GRID),
        (GRID.astype("m8[10s]"), GRID),
        (GRID > 5, (GRID > 5).astype("u1")),
        (np.array(7.0), np.array([7.0])),
    ],
)
def test_npy_of_other_orders_and_types(saved, seen):
    [array] = found_in(file := npy(saved))
    assert array.dtype == seen.dtype.str
    assert np.array_equal(values(file, array), seen)


@pytest.mark.parametrize("saved", [GRID[:0], GRID.astype("U2"), np.zeros(3, "i4,f8")])
def test_npy_without_plain_numbers(saved):
    assert found_in(npy(saved) + bytes(100)) == []


def test_safetensors_gives_every_tensor_in_order_of_position():
    tensors = {
        "z": ("BF16", (3, 4), "<g2"),
        "y": ("F32", (5,), "<f4"),
        "x": ("I64", (), "<i8"),
        "w": ("F16", (2, 2, 2), "<f2"),
        "v": ("F8_E4M3", (7,), "|u1"),
        "u": ("BOOL", (2,), "|u1"),
        "t": ("I8", (2,), "|i1"),
    }
    contents = {
        name: (kind, shape, name.encode() * math.prod(shape) * int(dtype[2]))
        for name, (kind, shape, dtype) in tensors.items()
    }
    file = safetensors({"empty": ("F32", (0, 4), b""), **contents})
    assert [(file[a.start : a.stop], a.dtype, a.shape) for a in found_in(file)] == [
        (contents[name][2], dtype, shape or (1,)) for name, (_, shape, dtype) in tensors.items()
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"dtype": "F4"},
        {"dtype": ["F32"]},
        {"shape": [3]},
        {"shape": [-1, -2]},
        {"shape": [2.0]},
        {"shape": "2"},
        {"shape": [10**4000] * 50},
        {"shape": [2] + [1] * 100},
        {"data_offsets": [-8, 0]},
        {"data_offsets": [4, 12]},
        {"data_offsets": [8]},
        {"data_offsets": None},
    ],
    ids=range(12),
)
def test_a_forged_tensor_is_left_out(change):
    good = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    other = good | {"data_offsets": [8, 16]}
    assert len(found_in(with_json({"a": good, "b": other}))) == 2
    file = with_json({"a": good, "b": other | change})
    assert found_in(file) == [Array(len(file) - 64, len(file) - 56, "<f4", (2,))]


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize(("width", "dtype"), [(1, "|u1"), (2, "<i2"), (3, "<i3"), (4, "<i4")])
def test_wav(channels, width, dtype):
    file = wav(samples := random.Random(0).randbytes(10 * channels * width), channels, width)
    [array] = found_in(file + b"LIST")
    assert (file[array.start : array.stop], *array[2:]) == (samples, dtype, (10, channels))


@pytest.mark.parametrize(("tag", "width", "dtype"), [(1, 3, "<i3"), (3, 4, "<f4"), (3, 8, "<f8")])
def test_wav_with_extensions_and_other_chunks(tag, width, dtype):
    guid = struct.pack("<H", tag) + bytes.fromhex("000000001000800000aa00389b71")
    extensible = b"fmt ", form(0xFFFE, 2, width)[1] + struct.pack("<HHI", 22, 8 * width, 3) + guid
    samples = b"s" * 20 * width
    for chunk in form(tag, 2, width), extensible:
        file = riff(
            (b"JUNK", b"odd"), chunk, (b"fact", b"data"), (b"data", samples), (b"id3 ", b"")
        )
        if tag == 1:
            assert wave.open(io.BytesIO(file)).readframes(99) == samples  # noqa: SIM115
        [array] = found_in(file)
        assert (file[array.start : array.stop], *array[2:]) == (samples, dtype, (10, 2))


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_streamed_wav_runs_to_the_end(size):
    file = riff(form(1, 2, 2)) + struct.pack("<4sI", b"data", size) + bytes(402)
    [array] = found_in(file)
    assert (*array[:3], array.shape[1]) == (44, 444, "<i2", 2)
    assert (array.shape[0] == 100) == (size != 0x7FFF_F000)
    assert arrays_in(file, 0, ENDLESS)[0].stop > 1 << 30


@pytest.mark.parametrize("pixels", [PIXELS[..., 0], PIXELS[..., :3], PIXELS[..., 0] * np.uint16(9)])
def test_pnm(pixels):
    [array] = found_in(file := image(pixels, "PPM"))
    assert np.array_equal(values(file, array), pixels)


def test_pnm_with_comments_and_pixels_that_look_like_space():
    file = b"P5 # 9 9\r\n#\n2\t#x\n 3\n255\n" + b"\n #\n \n"
    [array] = found_in(file)
    assert np.array_equal(values(file, array), Image.open(io.BytesIO(file)))


@pytest.mark.parametrize(
    ("width", "channels", "row"),
    [(8, 1, (8,)), (5, 1, (8,)), (8, 3, (8, 3)), (7, 3, (8, 3)), (5, 3, (16,)), (5, 4, (5, 4))],
)
def test_bmp_keeps_its_stride(width, channels, row):
    pixels = PIXELS[:, :width, :channels]
    file = image(pixels.squeeze(), "BMP")
    [array] = found_in(file)
    assert (array.stop, array.shape) == (len(file), (5, *row))
    rows = values(file, array).reshape(5, -1)[::-1, : width * channels]
    assert np.array_equal(rows[:, ::channels], pixels[..., min(2, channels - 1)])  # blue is first
    assert found_in(file[:22] + struct.pack("<i", -5) + file[26:]) == [array]


def test_bmp_with_the_oldest_header():
    file = struct.pack("<2sI4xII4H", b"BM", 50, 26, 12, 4, 2, 1, 24) + bytes(range(24))
    [array] = found_in(file)
    assert np.array_equal(values(file, array)[::-1, :, ::-1], Image.open(io.BytesIO(file)))


FILES = {
    "npy": npy(GRID.astype("<f4")),
    "safetensors": safetensors({"a": ("F32", (4, 2), bytes(32)), "b": ("BF16", (9,), bytes(18))}),
    "wav": wav(bytes(120), 2, 3),
    "pnm": image(PIXELS[..., :3], "PPM"),
    "bmp": image(PIXELS[..., :3], "BMP"),
}


@pytest.mark.parametrize("file", FILES.values(), ids=FILES)
def test_a_file_inside_a_block_and_cut_anywhere(file):
    whole = found_in(file)
    assert whole[-1].stop == len(file)
    for size in range(len(file) + 1):
        expected = []
        for array in whole:
            pixel = int(array.dtype[2]) * (array.shape[-1] if array.shape[1:] else 1)
            if stops := range(array.start + pixel, min(size, array.stop) + 1, pixel):
                expected.append(array._replace(start=7 + array.start, stop=7 + stops[-1]))
        assert arrays_in(b"before:" + file, 7, 7 + size) == expected


@pytest.mark.parametrize("file", FILES.values(), ids=FILES)
def test_mutated_headers_give_sound_spans(file):
    rng, changed = random.Random(1), 0
    header_size = (whole := found_in(file))[0].start
    pieces = [b"", b"\0", b"\0\0\0\0", b"\xff\xff\xff\xff", b"-", b"9" * 30, *(b"0", b"7", b"[")]
    for _ in range(3000):
        forged = bytearray(file)
        for _ in range(rng.randint(1, 3)):
            at, piece = rng.randrange(header_size), rng.choice([*pieces, *[rng.randbytes(1)] * 4])
            forged[at : at + rng.choice([len(piece), 1])] = piece
        position, arrays = 0, found_in(forged)
        for start, stop, dtype, shape in arrays:
            assert position <= start < stop <= len(forged)
            assert min(shape) > 0 and (stop - start) % int(dtype[2]) == 0
            assert stop - start <= math.prod(shape) * int(dtype[2]) <= ENDLESS
            position = stop
        changed += arrays not in ([], whole)
    assert changed > 10


ABSURD = {
    "nested JSON": with_json(b'{"a":' + b"[" * 500_000),
    "a long integer": with_json(b'{"a":' + b"9" * 5000 + b"}"),
    "a long length": FILES["npy"].replace(b"(2,", b"(" + b"9" * 30 + b","),
    "a later npy": FILES["npy"].replace(b"NUMPY\1", b"NUMPY\4"),
    "no channels": riff(form(1, 0, 2), (b"data", bytes(8))),
    "no format": riff((b"data", bytes(8))),
    "mu-law": riff(form(7, 1, 1), (b"data", bytes(8))),
    "endless chunks": riff() + bytes(1 << 20),
    "an endless comment": b"P5 #" + b"# " * 500_000,
    "no levels": b"P5 2 2 0 ....",
    "run lengths": FILES["bmp"][:30] + b"\1" + FILES["bmp"][31:],
    "text": b"BMX riders and P5 papers are not pictures. " * 5,
}


@pytest.mark.parametrize("file", ABSURD.values(), ids=ABSURD)
def test_absurd_headers_give_nothing(file):
    assert found_in(file) == []


def test_only_safetensors_imports_a_parser():
    files = [file for name, file in FILES.items() if name != "safetensors"]
    script = (
        "import sys; from kt_coder.planning.headers import arrays_in\n"
        f"assert all(arrays_in(file, 0, len(file)) for file in {files})\n"
        "assert not {'json', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
