"""`mix` looks inside deflate streams, rebuilds them exactly, and keeps its promises meanwhile."""

import gzip
import json
import math
import os
import subprocess
import sys
import zlib

import pytest
from support.commands import succeeds
from support.containers import (
    containers,
    deflated,
    gzip_of,
    pixel_rows,
    png_of,
    tar_of,
    unpacked_whatever_it_costs,
    whimsically_deflated,
    zip_of,
)
from support.samples import noise, prose, table
from support.streams import layout

import kt_coder
from kt_coder.container.blocks import block_memory, encoding_job
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, memory_to_write
from kt_coder.models.mix.model import MOST_UNPACKED, Mix
from kt_coder.models.mix.unpacked import Unpacked
from kt_coder.unpacking import layers, marks, unpack
from kt_coder.unpacking.deflate.reading import Inflater

TEXT = prose(60_000)
KINDS = list(containers(400))


def restored(data, **options):
    blob = kt_coder.compress(data, **options)
    assert kt_coder.decompress(blob) == data
    return blob


def models_of(blob):
    return [block.header.model.name for block in layout(blob)]


def left_alone(data):
    return Mix().limited_to(0).encode(data, len(data))


def record_size(data):
    (layer,) = unpacked_whatever_it_costs(data).layers
    return len(layer.record)


@pytest.mark.parametrize("size", [3000, 80_000])
@pytest.mark.parametrize("kind", KINDS)
def test_every_container_is_unpacked_and_smaller(kind, size):
    data = containers(size)[kind]
    (block,) = layout(restored(data))
    assert block.header.model.name == "unpacked"
    assert block.header.payload_size < 0.97 * len(left_alone(data).payload)


@pytest.mark.parametrize(("level", "is_unpacked"), [(3, False), (4, True), (9, True)])
def test_from_level_4(level, is_unpacked):
    assert (models_of(restored(gzip_of(TEXT), level=level)) == ["unpacked"]) is is_unpacked


@pytest.mark.parametrize("level", range(1, 10))
def test_every_level_of_zlib_costs_little(level):
    stream = deflated(data := prose(150_000) + table(100_000), level)
    is_classic = not hasattr(zlib, "ZLIBNG_VERSION")
    assert record_size(gzip_of(data, stream)) < (100 if is_classic else len(stream) // 6)


@pytest.mark.parametrize(
    "settings",
    [
        {"level": 0},
        {"window": 9},
        {"memory": 1},
        {"flush_at": 999},
        {"strategy": zlib.Z_FILTERED},
        {"strategy": zlib.Z_RLE},
        {"strategy": zlib.Z_FIXED},
        {"strategy": zlib.Z_HUFFMAN_ONLY},
    ],
    ids=str,
)
def test_other_settings_of_zlib(settings):
    found = unpacked_whatever_it_costs(gzip_of(TEXT, deflated(TEXT, **settings)))
    assert TEXT in bytes(found.data)


@pytest.mark.parametrize("seed", range(12))
def test_any_valid_stream_is_rebuilt_and_never_costs_more(seed):
    data = prose(6000, seed) + bytes(900) + table(3000)
    stream = whimsically_deflated(data, seed)
    assert zlib.decompress(stream, -15) == data
    packed = gzip_of(data, stream)
    assert data in bytes(unpacked_whatever_it_costs(packed).data)
    for block in packed, packed * 9:
        assert Mix().encode(block, len(block)).coded_bits <= left_alone(block).coded_bits


def test_a_block_of_more_tokens_than_a_piece_holds():
    codes = "110" + "".join(f"{0x30 + byte:08b}" for byte in TEXT * 3) + "0000000"
    stream = int(codes[::-1], 2).to_bytes(-(-len(codes) // 8), "little")
    assert zlib.decompress(stream, -15) == TEXT * 3
    assert TEXT * 3 in bytes(unpacked_whatever_it_costs(gzip_of(TEXT * 3, stream)).data)


@pytest.mark.parametrize(("depth", "colour", "shape"), [(8, 2, (40, 50, 3)), (16, 4, (40, 50, 2))])
def test_the_planner_is_told_where_pixels_lie(depth, colour, shape):
    image = png_of(50, 40, depth, colour)
    found = unpacked_whatever_it_costs(zip_of([image, TEXT, image]) + gzip_of(zip_of([TEXT])))
    pixels = b"".join(pixel_rows(50 * shape[2] * depth // 8, 40))
    assert len(found.layers) == 2 and len(found.arrays) == 2
    for array in found.arrays:
        assert found.data[array.start : array.stop] == pixels
        assert array[2:] == ("|u1" if depth == 8 else ">u2", shape)


def test_nesting_stops_at_the_stated_depth():
    data = TEXT
    for _ in range(layers.MAX_DEPTH):
        data = gzip_of(data + table(2000))
    assert TEXT in bytes(unpacked_whatever_it_costs(data).data)
    assert TEXT not in bytes(unpacked_whatever_it_costs(gzip_of(data)).data)


def test_a_tar_in_a_gzip_keeps_its_alignment():
    archive = tar_of([TEXT])
    assert bytes(unpacked_whatever_it_costs(gzip_of(archive)).data).index(archive) == 512


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_checksums_of_a_zip_are_not_paid_for(is_streamed):
    members = [prose(900, seed) for seed in range(5)]
    data = zip_of(members, is_streamed)
    checks = [zlib.crc32(member).to_bytes(4, "little") for member in members]
    assert all(data.count(check) == 2 for check in checks)
    assert not any(check in bytes(unpacked_whatever_it_costs(data).data) for check in checks)


def test_a_stream_across_blocks_is_unpacked_in_the_first():
    blob = restored(gzip_of(prose(200_000)), block_size=30_000)
    assert models_of(blob)[0] == "unpacked" and "unpacked" not in models_of(blob)[1:]


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_and_cut_containers(kind):
    data = containers(9000)[kind]
    for at in range(7, len(data), len(data) // 7):
        restored(data[:at])
        restored(data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :])


def test_a_stream_that_is_not_rebuilt_is_left_alone(monkeypatch):
    monkeypatch.setattr(unpack, "repack", lambda *given: layers.repack(*given)[:-1] + b"?")
    assert "unpacked" not in models_of(restored(gzip_of(TEXT)))


def test_a_trifle_of_deflate_does_not_raise_the_memory_need():
    assert models_of(restored(prose(400_000) + gzip_of(prose(900, 1)))) == ["mix"]


def test_a_bomb_is_given_up_early(monkeypatch):
    inflated, pieces = [], Inflater.pieces

    def counted(*given):
        for piece in pieces(*given):
            inflated.append(piece.stop - piece.start)
            yield piece

    monkeypatch.setattr(Inflater, "pieces", counted)
    assert "unpacked" not in models_of(restored(noise(500_000) + gzip.compress(bytes(99 << 20))))
    assert 0 < sum(inflated) < 20 << 20


def test_many_small_bombs_count_as_one():
    found = unpacked_whatever_it_costs(noise(300_000) + gzip.compress(bytes(3 << 20)) * 12)
    assert 0 < found.layers[0].streams < 5


def test_what_is_written_under_a_limit_is_read_under_it():
    data, size = gzip.compress(table(100_000) * 40), 1 << 20
    limit = memory_to_write(Mix(), size)
    blob = restored(data)
    assert block_memory(layout(blob)[0]) > limit
    with pytest.raises(kt_coder.LimitError):
        kt_coder.decompress(blob, memlimit=limit)
    compressor = kt_coder.Compressor(block_size=size, memlimit=limit)
    blob = compressor.compress(data) + compressor.flush()
    assert kt_coder.decompress(blob, memlimit=limit) == data


@pytest.mark.parametrize("level", [4, 9])
def test_the_default_limit_allows_any_unpacking(level):
    assert Unpacked(level).whole_need(MOST_UNPACKED) <= DEFAULT_MEMLIMIT


def test_threads_are_planned_for_what_a_block_may_unpack_to():
    plain = encoding_job(Mix(), memoryview(b"the stream\nends " * 70_000), True, None)
    packed = encoding_job(Mix(), memoryview(gzip_of(TEXT).ljust(plain.size)), True, None)
    assert plain.memory == memory_to_write(Mix(), plain.size) < packed.memory // 4


def test_a_payload_may_not_unpack_past_its_header():
    data = gzip_of(TEXT)
    coded = Mix().encode(data, len(data))
    assert coded.model.growth == math.ceil(len(TEXT) / len(data))
    with pytest.raises(kt_coder.CorruptError, match="cannot unpack"):
        Unpacked(5, coded.model.growth - 1).decode(coded.payload, len(data))


def test_size_is_log_loss_and_progress_reaches_the_end():
    data, told = containers(200_000)["nested"], []
    coded = Mix().encode(data, len(data), measure=True, watch=lambda _, done: told.append(done))
    assert coded.payload == Mix().encode(data, len(data)).payload
    assert coded.log_loss_bits - 1e-6 <= coded.coded_bits <= coded.log_loss_bits + 8
    assert len(coded.payload) + 2 == math.ceil(coded.coded_bits / 8)  # with two of the header
    assert max(told) == coded.curve[-1][0] == len(data)
    found = kt_coder.redundancy(data, "mix", verify=True)
    assert (found.coded_bits, found.verified, found.within_bound) == (coded.coded_bits, True, True)


def test_a_watcher_can_cancel_the_rebuilding():
    coded = Mix().encode(data := gzip_of(TEXT), len(data))
    told = []

    def watch(_, done):
        if len(data) in told:
            raise KeyboardInterrupt
        told.append(done)

    with pytest.raises(KeyboardInterrupt):
        coded.model.decode(coded.payload, len(data), watch=watch)


def test_info_lists_the_streams_and_their_segments():
    blob = restored(data := zip_of([TEXT, table(9000)]))
    (file,) = json.loads(succeeds("ktc", "info", "-v", "--format", "json", input=blob))["files"]
    first, *rest = file["segments"]
    assert (first["kind"], first["original_bytes"]) == ("deflate", len(data))
    assert (
        first["recipe"] == f"streams=2, depth=1, unpacked={sum(e['original_bytes'] for e in rest)}"
    )
    assert all(entry["kind"].startswith("unpacked ") for entry in rest)


@pytest.mark.parametrize("offset", [0, 1, 31, 32, 33, 200])
def test_marks_are_found_anywhere(offset):
    for kind, data in containers(400).items():
        at = min(data.find(mark) for mark in marks.MARKS if mark in data)
        assert marks.next_mark(bytes(offset) + data) == offset + at, kind


def test_a_generic_cpu_writes_the_same_records():
    data = b"".join(containers(20_000).values()) + gzip_of(TEXT, deflated(TEXT, 2))
    code = (
        "import sys; from kt_coder.unpacking.unpack import unpack\n"
        "print(unpack(sys.stdin.buffer.read(), 1 << 20, (), lambda: None).layers, end='')"
    )
    environment = os.environ | {"KT_CODER_CPU": "generic"}
    there = subprocess.check_output([sys.executable, "-c", code], input=data, env=environment)
    assert there.decode() == str(unpack.unpack(data, 1 << 20, (), lambda: None).layers)


def test_a_short_block_without_deflate_imports_none_of_this():
    code = (
        "import sys, kt_coder; kt_coder.decompress(kt_coder.compress(b'to be or not ' * 99))\n"
        "assert not [name for name in sys.modules if 'unpacking' in name]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
