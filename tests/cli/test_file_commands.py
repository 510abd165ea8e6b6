"""`ktc compress`, `decompress`, `verify` and `info`, when nothing is at stake."""

import itertools
import json
import os
from pathlib import Path

import pytest
from support import golden_cases
from support.commands import FAST, fails, listing, posix_only, run, succeeds
from support.samples import prose, sound
from support.streams import BLOCK, TEXT, flip, forged_header, layout, split, stream

import kt_coder
from kt_coder.container import header


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_both_ways_and_sources_are_kept():
    Path("a").write_bytes(TEXT)
    Path("empty").touch()
    assert succeeds("ktc", "compress", "a", "empty") == b""
    assert Path("a.ktc").read_bytes() == kt_coder.compress(TEXT)
    assert listing() == ["a", "a.ktc", "empty", "empty.ktc"]
    os.remove("a")
    os.remove("empty")
    succeeds("ktc", "decompress", "a.ktc", "empty.ktc")
    assert (Path("a").read_bytes(), Path("empty").read_bytes()) == (TEXT, b"")
    assert succeeds("ktc", "verify", "a.ktc", "empty.ktc") == b""


def test_a_pipe_gives_the_librarys_bytes():
    assert succeeds("ktc", "compress", "-m", "kt", "-B", "1KiB", "-T2", input=TEXT) == stream()
    assert succeeds("ktc", "decompress", input=stream() + stream()) == TEXT + TEXT


@pytest.mark.parametrize(
    ("blob", "message"),
    [
        (b"", "truncated"),
        (split(stream())[0], "truncated"),
        (flip(stream(), 100), "damaged block at byte 0"),
        (stream() + b"text", f"trailing data at byte {len(stream())}"),
        (TEXT, "not in .ktc format"),
        (header.seal(b"", version=3), "unsupported format version 3"),
        (forged_header("kt", 1 << 30, 1 << 30), "needs 3072 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line_and_leaves_nothing(blob, message):
    Path("a.ktc").write_bytes(blob)
    for command in ("decompress", "verify"):
        (line,) = fails("ktc", command, "a.ktc").splitlines()
        assert line.startswith("ktc: a.ktc: ")
        assert message in line
    assert listing() == ["a.ktc"]


def test_the_memory_limit_can_be_moved():
    assert "--memlimit" in fails("ktc", "compress", *FAST, "-B", "1G")
    succeeds("ktc", "compress", *FAST, "-B", "1G", "-M", "4G")
    assert "--memlimit" in fails("ktc", "decompress", "--memlimit", "1K", input=stream())


def test_one_bad_file_among_many():
    for name in "ac":
        Path(name).write_bytes(TEXT)
    os.mkdir("d")
    first, second = fails("ktc", "compress", *FAST, "a", "b", "d", "c").splitlines()
    assert first == "ktc: b: No such file or directory"
    assert "folder; -r" in second
    assert listing() == ["a", "a.ktc", "c", "c.ktc", "d"]


def test_recursion_takes_only_the_files_that_apply():
    os.makedirs("d/e")
    Path("d/e/new").write_bytes(TEXT)
    Path("d/old.ktc").write_bytes(stream(b"old", "stored"))
    succeeds("ktc", "compress", *FAST, "-r", "--rm", "d")
    Path("d/plain").touch()
    succeeds("ktc", "decompress", "-r", "--rm", "d")
    files = {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert files == {"d/e/new": TEXT, "d/old": b"old", "d/plain": b""}


@posix_only
def test_names_stay_text():
    name = "a\x1b[2J\n[red]"
    Path(name + ".ktc").write_bytes(stream(b"", "stored"))
    assert "a\\x1b[2J\\n[red]:" in fails("ktc", "compress", name)
    assert b"a\\x1b[2J\\n[red].ktc" in succeeds("ktc", "info", name + ".ktc")


def test_info_reads_only_headers():
    blob = flip(stream(), 100) + stream(b"more", "stored")
    Path("a.ktc").write_bytes(blob)
    result = run("ktc", "info", "--format", "json", "missing", "a.ktc", "-", input=blob)
    assert result.returncode == 1
    from_file, from_pipe = json.loads(result.stdout)["files"]
    assert from_pipe == from_file | {"file": "stdin"}
    assert from_file == {
        "file": "a.ktc",
        "format_version": 2,
        "models": ["kt", "stored"],
        "streams": 2,
        "blocks": 6,
        "compressed_bytes": len(blob),
        "original_bytes": len(TEXT) + 4,
        "largest_block_bytes": BLOCK,
        "memory_bytes": BLOCK + 2 * max(block.header.payload_size for block in layout(blob)),
    }
    assert f"{len(TEXT) + 4:,}".encode() in succeeds("ktzip", "-l", "a.ktc")
    Path("a.ktc").write_bytes(blob[:-1])
    assert "truncated" in fails("ktc", "info", "a.ktc")


def test_info_lists_each_segment_and_what_it_cost():
    text, clip = prose(100_000), sound(200_001)[1:]
    blob = kt_coder.compress(text + clip + clip + prose(100_000, 1)) + stream(b"more", "stored")
    Path("a.ktc").write_bytes(blob)
    [listed] = json.loads(succeeds("ktc", "info", "-v", "--format", "json", "a.ktc"))["files"]
    segments = listed["segments"]
    large = [each["kind"] for each in segments if each["original_bytes"] > 50_000]
    assert large == ["prose", "numbers", "copy", "prose"]
    ends = list(itertools.accumulate(each["original_bytes"] for each in segments))
    assert [each["offset"] for each in segments] == [0, *ends[:-1]] and ends[-1] == 600_004
    assert 0 < len(blob) - sum(each["coded_bytes"] for each in segments) < 250
    assert segments[0]["coded_bytes"] == pytest.approx(len(kt_coder.compress(text)), rel=0.05)
    assert b"shaped:dtype=<i2,channels=2" in succeeds("ktc", "info", "-v", "-", input=blob)
    assert "--memlimit" in fails("ktc", "info", "-v", "-M", "1M", "a.ktc")
    Path("a.ktc").write_bytes(flip(blob, 100))
    assert "damaged block at byte 0" in fails("ktc", "info", "-v", "a.ktc")


def test_info_names_the_kinds_of_format_1():
    table = succeeds("ktc", "info", "-v", str(golden_cases.FOLDER / "level-5.ktc")).decode()
    assert table.splitlines()[1].split()[-8] == "1"
    assert all(f"\n{kind} " in table for kind in ("prose", "dna", "x86-64", "samples"))


def test_recover_writes_what_is_intact_and_lists_the_rest():
    blob = flip(stream(), layout(stream())[1].position)
    expected = TEXT[:BLOCK] + bytes(BLOCK) + TEXT[2 * BLOCK :]
    Path("a.ktc").write_bytes(blob)
    assert "lost bytes 1024 to 2047" in fails("ktc", "decompress", "--recover", "a.ktc")
    assert Path("a").read_bytes() == expected
    assert run("ktzip", "-d", "--recover", input=blob).stdout == expected
    assert succeeds("ktc", "decompress", "--recover", input=stream()) == TEXT


def test_recover_writes_nothing_from_nothing_and_fills_no_forged_gap():
    assert "no block is intact" in fails("ktc", "decompress", "--recover", "-o", "a", input=TEXT)
    assert listing() == []
    far = layout(stream(b"far", "stored"))[0].header._replace(offset=1 << 60).pack() + b"far"
    result = run("ktc", "decompress", "--recover", input=far)
    assert (result.returncode, result.stdout) == (1, b"far")


@pytest.mark.parametrize("arguments", [["--help"], ["compress"], ["decompress"]])
def test_start_up_imports_nothing_slow(arguments):
    watch = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run("ktc", *arguments, prelude=watch, input=kt_coder.compress(TEXT))
    assert result.returncode == 0
    slow = {"numpy", "numba", "rich", "psutil", "concurrent.futures", "distributed"}
    assert not slow & set(result.stderr.decode().split())


@pytest.mark.parametrize("command", ["compress", "decompress", "verify", "info"])
def test_a_folder_without_r_says_what_to_do(command):
    assert "-r takes the files in it" in fails("ktc", command, ".")
