"""`dictionary=` in the file API."""

import gc
import gzip
import io
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from support.samples import dna, noise, prose
from support.streams import flip, layout, pieces
from support.versions import edited, log_lines

import kt_coder
from kt_coder import Dictionary, compress, decompress
from kt_coder.container.blocks import block_memory
from kt_coder.container.placement import Loss
from kt_coder.container.recovery import recover
from kt_coder.container.settings import ReadSettings
from kt_coder.jobs.resources import Resources

OLD = prose(200_000) + noise(100_000)
NEW = edited(OLD, 20)
BEFORE = Dictionary(OLD)
BLOCK = 70_000  # too long for a message, unlike the last


def test_a_new_version_costs_little_more_than_its_edits():
    blob = compress(NEW, dictionary=BEFORE)
    assert len(blob) < 600
    assert decompress(blob, dictionary=OLD) == NEW
    assert len(compress(OLD, dictionary=BEFORE)) < 45


def test_a_large_dictionary_is_searched_to_its_start():
    large = Dictionary(OLD + bytes(5 << 20))
    for data in NEW, NEW[:20_000], OLD[-2000:]:
        blob = compress(data, dictionary=large)
        assert 10 * len(blob) < len(compress(data))
        assert decompress(blob, dictionary=large) == data


@pytest.mark.parametrize("level", [1, 5])
@pytest.mark.parametrize("size", [300, 80_000])
def test_the_mixer_learns_what_is_too_short_to_copy(level, size):
    words = [noise(60, seed).hex().encode() for seed in range(700)]
    sample, data = Dictionary(b" ".join(words), level), b" ".join(sorted(words))[:size]
    blob = compress(data, dictionary=sample)
    assert 2 * len(blob) < len(compress(data, level))
    assert layout(blob)[0].header.model.inner.level == level
    assert decompress(blob, dictionary=sample.sample) == data


def test_copies_give_way_to_the_mixer_on_data_that_repeats_itself():
    form = noise(600).hex().encode()
    records = [b"%s %d\n" % (form[: 1100 + n % 3 * 50], n) + log_lines(1)[0] for n in range(300)]
    data = b"".join(records[20:])
    assert len(compress(data, dictionary=form)) < len(compress(data))


@pytest.mark.parametrize("data", [b"", b"x", noise(200, 1), noise(BLOCK, 1), dna(9000)], ids=len)
def test_a_useless_dictionary_costs_a_few_bytes(data):
    for useless in b"", bytes(range(256)) * 9:
        blob = compress(data, dictionary=useless)
        assert len(blob) <= len(compress(data)) + 7
        assert decompress(blob, dictionary=useless) == data


def test_what_is_unpacked_is_primed_too():
    text = noise(70_000).hex().encode()
    data = gzip.compress(text)
    blob = compress(data, dictionary=text)
    assert 20 * len(blob) < len(data)
    assert decompress(blob, dictionary=text) == data


def test_every_interface_writes_and_reads_the_same():
    options = {"dictionary": BEFORE, "block_size": BLOCK}
    blob = compress(NEW, threads=1, **options)
    assert compress(NEW, threads=3, **options) == blob
    compressor, written = kt_coder.Compressor(**options), io.BytesIO()
    assert b"".join(map(compressor.compress, pieces(NEW, 9999))) + compressor.flush() == blob
    with kt_coder.open(written, "wb", **options) as file:
        file.write(NEW)
    assert written.getvalue() == blob

    decompressor = kt_coder.Decompressor(dictionary=BEFORE)
    assert b"".join(map(decompressor.decompress, pieces(blob, 99))) == NEW
    with kt_coder.open(io.BytesIO(blob + compress(b"plain")), dictionary=BEFORE) as file:
        for start in 290_000, 10, 150_000:
            file.seek(start)
            assert file.read() == NEW[start:] + b"plain"

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert compress(NEW, executor=pool, **options) == blob
        assert decompress(blob, executor=pool, dictionary=BEFORE) == NEW


@pytest.mark.parametrize("data", [b"", NEW[:100], NEW], ids=len)
@pytest.mark.parametrize(("given", "word"), [(None, "missing"), (OLD[1:], "wrong")], ids=[0, 1])
def test_a_missing_or_wrong_dictionary_is_named(data, given, word):
    blob = compress(data, dictionary=BEFORE)
    for read in (
        lambda: decompress(blob, dictionary=given),
        lambda: kt_coder.Decompressor(dictionary=given).decompress(blob),
        lambda: kt_coder.open(io.BytesIO(blob), dictionary=given).read(),
        lambda: list(recover(io.BytesIO(blob), ReadSettings(Resources(), given))),
    ):
        with pytest.raises(kt_coder.DictionaryError, match=f"{word} dictionary.*{BEFORE.name}"):
            read()


def test_recovery_loses_only_the_damaged_block():
    blob = compress(NEW, dictionary=BEFORE, block_size=BLOCK)
    damaged = io.BytesIO(flip(blob, layout(blob)[1].end - 1))
    first, _, *rest = pieces(NEW, BLOCK)
    assert list(recover(damaged, ReadSettings(Resources(), BEFORE))) == [first, Loss(BLOCK), *rest]


@pytest.mark.parametrize("data", [NEW[:100], NEW], ids=len)
def test_what_a_memlimit_writes_it_reads(data):
    need = block_memory(layout(blob := compress(data, dictionary=BEFORE))[0])
    assert decompress(blob, dictionary=BEFORE, memlimit=need) == data
    with pytest.raises(kt_coder.LimitError):
        decompress(blob, dictionary=BEFORE, memlimit=need - 1)
    with pytest.raises(kt_coder.LimitError):
        compress(data, dictionary=BEFORE, memlimit=need - 1, block_size=max(len(data), 1024))


def test_no_cache_keeps_a_dictionary_alive():
    old = OLD[1:]
    before = sys.getrefcount(old)
    for data in NEW[:100], NEW:
        assert decompress(compress(data, dictionary=old), dictionary=old) == data
    gc.collect()
    assert sys.getrefcount(old) == before


def test_bad_options_leave_the_file_alone(tmp_path):
    (path := tmp_path / "kept").write_bytes(b"kept")
    with pytest.raises(kt_coder.OptionError, match="level of mix"):
        kt_coder.open(path, "wb", model="kt", dictionary=BEFORE)
    with pytest.raises(TypeError, match="bytes"):
        kt_coder.open(path, "wb", dictionary=path)
    assert path.read_bytes() == b"kept"
