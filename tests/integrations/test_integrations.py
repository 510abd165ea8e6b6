"""The codecs and `open`, under the real numcodecs, Zarr and fsspec."""

import json

import fsspec
import numcodecs
import numpy as np
import pytest
import zarr
from fsspec.compression import register_compression

import kt_coder
from kt_coder.integrations import numcodecs as numcodecs_codec
from kt_coder.integrations import zarr as zarr_codec

GRID = np.arange(6000, dtype="<i4").reshape(60, 100)


@pytest.mark.parametrize(
    "chunk", [GRID, np.asfortranarray(GRID), GRID.astype("M8[s]"), GRID.astype("U4"), GRID[:0]]
)
def test_numcodecs_finds_the_codec_and_passes_it_arrays(chunk):
    codec = numcodecs.get_codec({"id": "ktc", "level": 1})
    assert numcodecs.get_codec(json.loads(json.dumps(codec.get_config()))) == codec
    coded = codec.encode(chunk)
    assert bytes(codec.decode(coded)) == kt_coder.decompress(coded) == chunk.tobytes("A")
    out = np.zeros_like(chunk)
    codec.decode(np.frombuffer(coded, np.uint8), out)
    assert np.array_equal(out, chunk)


@pytest.mark.parametrize(
    ("options", "chunk"),
    [
        ({"zarr_format": 2, "compressors": {"id": "ktc"}}, "0.0"),
        ({"compressors": {"name": "ktc"}}, "c/0/0"),
        ({"compressors": {"name": "ktc", "configuration": {"model": "kt"}}}, "c/0/0"),
    ],
)
def test_zarr_finds_the_codec_by_name(tmp_path, options, chunk):
    zarr.create_array(tmp_path, data=GRID, chunks=(30, 100), **options)
    assert np.array_equal(zarr.open_array(tmp_path)[:], GRID)
    assert kt_coder.decompress((tmp_path / chunk).read_bytes()) == GRID[:30].tobytes()


def test_zarr_shards(tmp_path):
    zarr.create_array(
        tmp_path, data=GRID, chunks=(10, 50), shards=(30, 100), compressors={"name": "ktc"}
    )
    assert np.array_equal(zarr.open_array(tmp_path)[15:45], GRID[15:45])


def test_bad_options_are_refused_when_the_codec_is_made():
    with pytest.raises(kt_coder.OptionError):
        numcodecs.get_codec({"id": "ktc", "level": 12})
    with pytest.raises(kt_coder.OptionError):
        zarr.registry.get_codec_class("ktc")(model="nothing")


CLASSES = [numcodecs_codec.KTCodec, zarr_codec.KTCodec]


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize("options", [{"level": "9"}, {"level": 5, "model": "stored"}])
def test_a_level_is_a_number_and_belongs_to_mix(cls, options):
    with pytest.raises(kt_coder.OptionError):
        cls(**options)


@pytest.mark.parametrize(("zarr_format", "cls"), list(enumerate(CLASSES, 2)))
@pytest.mark.parametrize("options", [{"level": np.int64(1)}, {"model": kt_coder.models.KT()}])
def test_options_become_json(tmp_path, zarr_format, cls, options):
    zarr.create_array(tmp_path, data=GRID, zarr_format=zarr_format, compressors=cls(**options))
    reopened = zarr.open_array(tmp_path)
    assert reopened.compressors == (cls(**options),)
    assert np.array_equal(reopened[:], GRID)


@pytest.mark.parametrize("stored", [{"level": 5, "model": "kt"}, {"level": "1", "model": None}])
def test_the_options_that_release_1_stored_still_open(stored):
    expected = (None, "kt") if stored["model"] else (1, None)
    for codec in (
        numcodecs.get_codec({"id": "ktc", **stored}),
        zarr_codec.KTCodec.from_dict({"name": "ktc", "configuration": stored}),
    ):
        assert (codec.level, codec.model) == expected


def test_a_chunk_may_not_outgrow_its_size(tmp_path):
    zarr.create_array(tmp_path, data=GRID, chunks=GRID.shape, compressors={"name": "ktc"})
    with (
        zarr.config.set({"codec_pipeline.max_decompressed_nbytes": 100}),
        pytest.raises(kt_coder.LimitError, match="limit of 100"),
    ):
        zarr.open_array(tmp_path)[:]
    bomb = kt_coder.compress(bytes(GRID.nbytes + 1), model="kt")
    (tmp_path / "c/0/0").write_bytes(bomb)
    with pytest.raises(kt_coder.LimitError):
        zarr.open_array(tmp_path)[:]
    with pytest.raises(kt_coder.LimitError):
        numcodecs.get_codec({"id": "ktc"}).decode(bomb, np.empty_like(GRID))


def test_fsspec_after_one_line(tmp_path):
    register_compression("ktc", kt_coder.open, "ktc", force=True)
    path = tmp_path / "lines.ktc"
    with fsspec.open(path, "wt", compression="infer") as file:
        file.write("one\ntwo\n")
    with fsspec.open(path, "rt", compression="infer") as file:
        assert file.readlines() == ["one\n", "two\n"]
    # This way in, fsspec leaves its own file for the garbage collector to close.
    with fsspec.filesystem("file").open(path, "wb", compression="ktc") as file:
        file.write(b"three")
    assert kt_coder.decompress(path.read_bytes()) == b"three"
