"""`kt_coder.open`."""

import errno
import io
import os
import pickle
import subprocess
import sys
import tarfile
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import prose
from support.streams import BLOCK, TEXT, flip, layout, pieces, record_decoding, stream

import kt_coder

SMALL_BLOCKS = {"model": "kt", "block_size": BLOCK}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.ktc"


class Trickle(io.RawIOBase):
    """A pipe or socket at its worst: it cannot seek, and moves three bytes at a time."""

    def __init__(self, data=b""):
        self.data = io.BytesIO(data)

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[:3])

    def write(self, data):
        return self.data.write(data[:3])


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path])
def test_write_append_and_read_by_path(path, spell):
    with kt_coder.open(spell(path), "x", **SMALL_BLOCKS) as file:
        file.writelines(pieces(TEXT, 700))
        assert file.tell() == len(TEXT)
    assert path.read_bytes() == stream()
    with kt_coder.open(spell(path), "ab") as file:
        file.write(b"more")
    with kt_coder.open(spell(path)) as file:
        assert list(file) == (TEXT + b"more").splitlines(keepends=True)
    with pytest.raises(FileExistsError):
        kt_coder.open(path, "xb")


def test_a_damaged_pipe_gives_the_same_error_at_every_read():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

        def seek(self, *_):
            raise io.UnsupportedOperation

    with kt_coder.open(Pipe(kt_coder.compress(TEXT, model="stored")[:-1] + b"\xff")) as file:
        for _ in range(2):
            with pytest.raises(kt_coder.CorruptError, match="checksum"):
                file.read()


def test_text_modes(path):
    with kt_coder.open(path, "wt", encoding="utf-16", newline="\r\n") as file:
        file.write("żółw\nwąż\n")
    assert kt_coder.decompress(path.read_bytes()) == "żółw\r\nwąż\r\n".encode("utf-16")
    with kt_coder.open(path, "rt", encoding="utf-16") as file:
        assert file.readlines() == ["żółw\n", "wąż\n"]
    with io.TextIOWrapper(kt_coder.open(path), "utf-16") as file:
        assert file.read() == "żółw\nwąż\n"


def test_appended_text_has_one_byte_order_mark(path):
    for line in ("first\n", "second\n"):
        with kt_coder.open(path, "at", encoding="utf-16", newline="", model="stored") as file:
            file.write(line)
    assert kt_coder.decompress(path.read_bytes()) == "first\nsecond\n".encode("utf-16")


@pytest.mark.parametrize("mode", ["r", "w"])
def test_closing_is_harmless_twice_and_leaves_the_users_file_open(mode):
    inner = io.BytesIO()
    file = kt_coder.open(inner, mode)
    file.close()
    file.close()
    assert file.closed
    assert not inner.closed
    with pytest.raises(ValueError, match="closed"):
        file.read() if mode == "r" else file.write(b"late")


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("w+", {}),
        ("w", {"level": 11}),
        ("w", {"threads": -2}),
        ("w", {"encoding": "ascii"}),
        ("wt", {"encoding": "no such"}),
    ],
)
def test_bad_options_leave_an_existing_file_alone(path, mode, options):
    path.write_bytes(b"precious")
    with pytest.raises((ValueError, LookupError)):
        kt_coder.open(path, mode, **options)
    assert path.read_bytes() == b"precious"


def test_short_reads_and_writes():
    sink = Trickle()
    with kt_coder.open(sink, "w", **SMALL_BLOCKS) as file:
        file.write(TEXT)
    assert sink.data.getvalue() == stream()
    with kt_coder.open(Trickle(stream())) as file:
        assert not file.seekable()
        assert b"".join(iter(lambda: file.read(100), b"")) == TEXT
        assert file.read() == b""


def test_a_failed_write_never_leaves_a_stream_that_looks_whole():
    class FailsOnce(io.BytesIO):
        calls = 0

        def write(self, data):
            self.calls += 1
            if self.calls == 3:
                raise OSError(errno.ENOSPC, "full")
            return super().write(data)

    sink = FailsOnce()
    with kt_coder.open(sink, "w", threads=1, **SMALL_BLOCKS) as file:
        with pytest.raises(OSError, match="full"):
            file.write(TEXT)
        with pytest.raises(ValueError, match="failed"):
            file.write(TEXT)
    with pytest.raises(kt_coder.TruncatedError):
        kt_coder.decompress(sink.getvalue())


@pytest.mark.parametrize("length", [10, 2000, len(TEXT)])
def test_a_file_that_is_never_closed_is_finished_at_exit(path, length):
    code = (
        "import kt_coder, sys\n"
        "file = kt_coder.open(sys.argv[1], 'wt', model='kt', block_size=1024, threads=2)\n"
        "file.write(sys.stdin.read())"
    )
    subprocess.run([sys.executable, "-c", code, path], input=TEXT[:length], check=True)
    assert kt_coder.decompress(path.read_bytes()).split() == TEXT[:length].split()


@pytest.mark.parametrize("blob", [b"", stream()[:-1], flip(stream(), -1), stream() + b"x"])
def test_damage_is_never_taken_for_the_end(blob):
    with kt_coder.open(io.BytesIO(blob)) as file:
        for _ in range(2):
            with pytest.raises(kt_coder.CorruptError):
                file.read()


@pytest.mark.parametrize("kind", [":", "|"])
def test_under_tarfile(path, kind):
    file = kt_coder.open(path, "w", **SMALL_BLOCKS)
    with file, tarfile.open(fileobj=file, mode=f"w{kind}") as archive:
        for name in "ab":
            member = tarfile.TarInfo(name)
            member.size = len(TEXT)
            archive.addfile(member, io.BytesIO(TEXT))
    with kt_coder.open(path) as file, tarfile.open(fileobj=file, mode=f"r{kind}") as archive:
        assert {m.name: archive.extractfile(m).read() for m in archive} == {"a": TEXT, "b": TEXT}


def test_under_pickle_and_numpy(path):
    grid = np.arange(60_000.0).reshape(200, 300).T
    with kt_coder.open(path, "w", model="kt") as file:
        pickle.dump(grid, file, protocol=5)
        np.save(file, grid)
    with kt_coder.open(path) as file:
        assert np.array_equal(pickle.load(file), grid)
        assert np.array_equal(np.load(file), grid)


LONG = prose(200_000)
JOINED = b"".join(
    kt_coder.compress(part, model="stored", block_size=30_000)
    for part in (b"", LONG[:90_000], b"", LONG[90_000:])
)
PLACES = st.one_of(st.integers(0, len(LONG)), st.sampled_from([30_000, 90_000, len(LONG)]))
STEPS = st.tuples(PLACES, st.integers(0, 2), st.sampled_from([0, 1, 999, 30_000, 150_000, -1]))


@given(st.lists(STEPS), st.sampled_from([1, 3]))
def test_seeking_agrees_with_a_plain_file(steps, threads):
    inner = io.BytesIO(b"preamble" + JOINED)
    inner.seek(8)
    with kt_coder.open(inner, threads=threads) as file:
        for place, whence, size in steps:
            assert file.seek(place - [0, file.tell(), len(LONG)][whence], whence) == place
            assert file.read(size) == io.BytesIO(LONG[place:]).read(size)


@pytest.mark.parametrize(
    ("start", "size", "needed"),
    [(50 * BLOCK + 9, 1000, [50]), (51 * BLOCK - 1, 1, [50]), (51 * BLOCK - 1, 2, [50, 51])],
)
def test_a_seek_decodes_only_the_blocks_that_are_read(monkeypatch, start, size, needed):
    blob, decoded = stream(LONG), record_decoding(monkeypatch)
    with kt_coder.open(io.BytesIO(blob), threads=4) as file:
        assert file.seek(0, os.SEEK_END) == len(LONG)
        file.seek(start)
        assert file.read(size) == LONG[start : start + size]
    assert decoded == [index * BLOCK for index in needed]


def test_seeking_stops_at_the_end_and_passes_over_damaged_contents():
    blob = flip(stream(), layout(stream())[1].end - 1)
    with kt_coder.open(io.BytesIO(blob)) as file:
        assert file.seek(10**9) == len(TEXT)
        file.seek(2 * BLOCK)
        assert file.read() == TEXT[2 * BLOCK :]


def test_memory_does_not_grow_with_the_file(path):
    tracemalloc.start()
    with kt_coder.open(path, "w", model="stored", block_size=1 << 18, threads=2) as file:
        file.writelines(LONG for _ in range(200))
    with kt_coder.open(path, threads=2) as file:
        size = sum(map(len, iter(lambda: file.read(100_000), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 200 * len(LONG)
    assert peak < 5 << 20
