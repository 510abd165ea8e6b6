"""The format, through `compress` and `decompress`."""

import array
import binascii
import gc
import io
import itertools
import tracemalloc

import numpy as np
import pytest
from support.samples import every_model, noise, prose
from support.streams import BLOCK, TEXT, flip, forged_header, layout, split, stream

import kt_coder
from kt_coder import CorruptError, LimitError, OptionError, TruncatedError, UnsupportedError
from kt_coder.container import header
from kt_coder.container.blocks import header_for
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, memory_needed
from kt_coder.models import registry

LEVELS = [f"mix:level={level}" for level in range(1, 10)]


@pytest.mark.parametrize("model", dict.fromkeys(every_model() + LEVELS))
def test_short_lengths_and_block_boundaries(model):
    around_blocks = [k * BLOCK + step for k in (1, 2, 3) for step in (-1, 0, 1)]
    for length in [*range(301), *around_blocks]:
        assert kt_coder.decompress(stream(TEXT[:length], model)) == TEXT[:length]


def test_random_data_grows_by_the_frame_alone():
    data = noise(250_000)
    blob = kt_coder.compress(data, block_size=100_000)
    assert [block.header.payload_size for block in layout(blob)] == [100_000, 100_000, 50_000]
    assert kt_coder.decompress(blob) == data


def test_the_frame_is_short():
    assert len(kt_coder.compress(b"")) <= 16
    assert layout(kt_coder.compress(prose(1000)))[0].payload_position <= 18
    assert len(forged_header("mix", header.MAX_BLOCK_SIZE, header.MAX_BLOCK_SIZE)) <= 24


def test_the_layout_is_the_documented_one():
    def sealed(fields):
        body = b"\xb7KT" + bytes([0x80 | len(fields)]) + fields
        return body + binascii.crc_hqx(body, 0xFFFF).to_bytes(2)

    first, second = b"a" * 1024, b"bc"
    checks = [binascii.crc32(data + data).to_bytes(4) for data in (first, second)]
    early = [binascii.crc32(data).to_bytes(4)[2:] for data in (first, second)]
    expected = sealed(b"\x80\x20" + b"\x80\x08" + early[0] + checks[0] + b"\0") + first
    link = b"\x80\x08" + b"\x91\x08" + checks[0]
    expected += sealed(b"\x0b" + b"\x02" + early[1] + checks[1] + link + b"\0") + second
    assert stream(first + second, "stored") == expected


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_threads_do_not_change_the_bytes(threads):
    blob = kt_coder.compress(TEXT, block_size=BLOCK, threads=threads)
    assert blob == stream(model="mix")
    assert kt_coder.decompress(blob, threads=threads) == TEXT


@pytest.mark.parametrize(
    "data",
    [
        bytearray(b"abc"),
        memoryview(b"abcdef")[::2],
        array.array("i", range(9)),
        np.arange(12.0).reshape(3, 4),
        np.arange(12.0).reshape(3, 4).T,
        np.zeros((0, 3)),
        np.array([1 + 2j]),
    ],
)
def test_any_buffer_is_taken_as_its_bytes(data):
    blob = kt_coder.compress(data, model="kt")
    assert kt_coder.decompress(np.frombuffer(blob, np.uint8)) == memoryview(data).tobytes()


@pytest.mark.parametrize("threads", [1, 3])
def test_every_prefix_is_truncated(threads):
    blob = stream(TEXT[: 2 * BLOCK + 9], "stored")
    for length in range(len(blob)):
        with pytest.raises(TruncatedError, match=f"truncated.* byte {length},"):
            kt_coder.decompress(blob[:length], threads)


@pytest.mark.parametrize("model", ["kt", "mix"])
def test_any_flipped_bit_is_damage_with_an_offset(model):
    blob = stream(bytes(2 * BLOCK) + TEXT[:40], model)
    for position, bit in itertools.product(range(len(blob)), range(8)):
        with pytest.raises(CorruptError, match=r"at byte \d+"):
            kt_coder.decompress(flip(blob, position, bit), threads=1)


def test_blocks_in_any_other_arrangement_are_refused():
    blocks = split(stream(bytes(3 * BLOCK), "stored"))  # equal contents hide nothing
    for count in range(1, 5):
        for order in itertools.product(range(3), repeat=count):
            if order != (0, 1, 2):
                with pytest.raises(CorruptError, match=r"at byte \d+"):
                    kt_coder.decompress(b"".join(blocks[index] for index in order))


def test_a_block_from_another_stream_is_refused():
    ours, theirs = (split(stream(noise(3 * BLOCK, seed), "stored")) for seed in (1, 2))
    with pytest.raises(CorruptError, match=f"at byte {len(ours[0])}"):
        kt_coder.decompress(ours[0] + theirs[1] + theirs[2])


@pytest.mark.parametrize("tail", [b"\n", b"\0" * 512, b"some text"])
def test_trailing_data_is_refused(tail):
    with pytest.raises(CorruptError, match=f"trailing data at byte {len(stream())}"):
        kt_coder.decompress(stream() + tail)


def test_the_zeros_that_fill_a_tar_record_are_accepted():
    for size in range(0, 1100, 37):
        blob = stream(TEXT[:size], "stored")
        for record in (512, 10_240):
            padded = blob + bytes(-len(blob) % record)
            assert kt_coder.decompress(padded) == TEXT[:size]
            with kt_coder.open(io.BytesIO(padded)) as file:
                assert (file.seek(0, 2), file.seek(0), file.read()) == (size, 0, TEXT[:size])


@pytest.mark.parametrize(("size", "end"), [(10_241, b""), (30_720, b""), (10_239, b"x")])
def test_other_zeros_are_trailing_data(size, end):
    with pytest.raises(CorruptError, match=f"trailing data at byte {len(stream())}"):
        kt_coder.decompress(stream().ljust(size, b"\0") + end)


def test_padding_does_not_end_a_cut_stream():
    with pytest.raises(CorruptError):
        kt_coder.decompress(split(stream())[0].ljust(10_240, b"\0"))


def test_foreign_input_is_named():
    with pytest.raises(CorruptError, match=r"not in \.ktc format"):
        kt_coder.decompress(b"\x1f\x8b\x08")


def test_joined_streams_are_all_restored_and_all_checked():
    blob = stream() + stream(b"") + stream(b"more")
    assert kt_coder.decompress(blob) == TEXT + b"more"
    for position in (len(stream()), -1):
        with pytest.raises(CorruptError):
            kt_coder.decompress(flip(blob, position))


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (header.seal(b"anything", version=3), "format version 3"),
        (header.seal(b"\x01\0\0\0\0\0\0\0\xff"), "model number 255"),
        (header.seal(b"\x01\0\0\0\0\0\0\0\x01\xff"), "option for model mix"),
        (header.seal(b"\x01\0\0\0\0\0\0\0\0\0"), "option for model stored"),
    ],
)
def test_the_future_is_unsupported_and_not_damaged(raw, cause):
    with pytest.raises(UnsupportedError, match=f"unsupported {cause}"):
        kt_coder.decompress(raw)


def test_an_intact_payload_can_be_from_the_future_too():
    payload = b"\x70" * 9  # starts with a preset of the mixer that does not exist
    blob = header_for(registry.parse("mix"), TEXT, payload, last=True).pack() + payload
    with pytest.raises(UnsupportedError, match="at byte 0; try a newer"):
        kt_coder.decompress(blob)


@pytest.mark.parametrize(
    "raw",
    [
        header.seal(b""),
        header.seal(b"\xff" * 20),
        forged_header("kt", header.MAX_BLOCK_SIZE + 1, 0),
        forged_header("kt", 0, 0, last=False),
    ],
)
def test_impossible_fields_under_a_valid_checksum(raw):
    with pytest.raises(CorruptError, match="invalid block header at byte 0"):
        kt_coder.decompress(raw)


@pytest.mark.parametrize("sizes", [(1 << 30, 1 << 30), (1, 1 << 60)])
def test_a_greedy_header_is_refused_before_allocating(sizes):
    blob = forged_header("kt", *sizes)
    tracemalloc.start()
    with pytest.raises(LimitError, match=r"needs \d+ MiB.*2048 MiB.*--memlimit"):
        kt_coder.decompress(blob)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_options_may_be_numpy_integers():
    def coded(integer):
        model = kt_coder.models.Markov(integer(8))
        return kt_coder.compress(TEXT, model=model, threads=integer(2), block_size=integer(BLOCK))

    assert coded(np.int16) == coded(int)


@pytest.mark.parametrize("name", dict.fromkeys(every_model() + LEVELS))
def test_every_default_block_decodes_under_the_default_limit(name):
    model = registry.parse(name)
    assert memory_needed(model, model.block_size, model.block_size) <= DEFAULT_MEMLIMIT


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"level": 0}, OptionError),
        ({"level": 10}, OptionError),
        ({"level": "9"}, OptionError),
        ({"level": True}, OptionError),
        ({"level": 9, "model": "kt"}, OptionError),
        ({"level": 5, "model": "stored"}, OptionError),
        ({"memlimit": "2G"}, OptionError),
        ({"model": "gzip"}, OptionError),
        ({"model": object()}, OptionError),
        ({"model": kt_coder.models.KT}, OptionError),
        ({"model": type("Altered", (kt_coder.models.KT,), {})()}, OptionError),
        ({"threads": -1}, OptionError),
        ({"block_size": 1023}, OptionError),
        ({"block_size": (1 << 30) + 1}, OptionError),
        ({"block_size": 1 << 30}, LimitError),
        ({"memlimit": 1 << 20}, LimitError),
        ({"memlimit": 1e6}, LimitError),
    ],
)
def test_bad_options_are_refused_at_once(options, error):
    with pytest.raises(error):
        kt_coder.compress(b"", **options)


@pytest.mark.parametrize("model", ["mix", "kt"])
def test_a_decoded_block_is_freed_without_the_collector(model):
    """The collector runs too seldom to keep a long stream's memory flat."""
    blob = kt_coder.compress(TEXT * 200, model=model)
    kt_coder.decompress(blob)
    gc.disable()
    tracemalloc.start()
    try:
        kt_coder.decompress(blob)
        assert tracemalloc.get_traced_memory()[0] < len(TEXT) * 100
    finally:
        tracemalloc.stop()
        gc.enable()
