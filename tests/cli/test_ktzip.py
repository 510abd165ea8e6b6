"""What scripts expect of gzip, xz and zstd."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import FAST, command_line, fails, listing, posix_only, run, succeeds
from support.samples import noise
from support.streams import TEXT, flip, stream

import kt_coder
from kt_coder_cli.files.batch import WORTH_A_THREAD

pytestmark = posix_only

BLOB = stream(model="stored")


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_bytes(TEXT)


@pytest.fixture
def terminal():
    """A terminal's descriptor, and a function that returns what has been written to it."""
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)

    def screen():
        shown = b""
        with contextlib.suppress(BlockingIOError):
            while True:
                shown += os.read(ours, 1 << 16)
        return shown

    yield theirs, screen
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("files", [[], ["-"]])
def test_it_is_a_filter(files):
    assert succeeds("ktzip", "-d", *files, input=succeeds("ktzip", *files, input=TEXT)) == TEXT


def test_flags_bundle_follow_files_and_end_at_two_dashes():
    assert succeeds("ktzip", "a", "-kq1cT0") == kt_coder.compress(TEXT, level=1)
    os.rename("a", "-d")
    succeeds("ktzip", *FAST, "--", "-d")
    assert listing() == ["-d", "-d.ktc"]


def test_the_last_of_two_flags_wins():
    succeeds("ktzip", "-9", "--fast", "--rm", "-k", "a")
    assert Path("a.ktc").read_bytes() == kt_coder.compress(TEXT, level=1)
    assert listing() == ["a", "a.ktc"]


def test_levels_are_accepted_when_decompressing():
    assert succeeds("ktzip", "-9", "-d", input=BLOB) == TEXT


@pytest.mark.parametrize(
    "flags",
    [["--bogus"], ["-T", "x"], ["-B", "big"], ["-m", "zip"], ["-o", "b", "a"], ["-co", "b"]],
)
def test_a_bad_flag_exits_1(flags):
    assert fails("ktzip", *flags, "a")
    assert listing() == ["a"]


def test_test_and_verbose():
    assert succeeds("ktzip", "-t", input=BLOB) == b""
    assert "damaged" in fails("ktzip", "-t", input=flip(BLOB, -1))
    assert f"a: {len(TEXT):,} -> ".encode() in run("ktzip", *FAST, "-v", "a").stderr


def test_a_closed_pipe_ends_it_quietly():
    Path("big.ktc").write_bytes(stream(noise(1 << 20), "stored"))
    line = command_line("ktzip", "-dc", "big.ktc")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_compressed_data_and_terminals(terminal):
    descriptor, screen = terminal
    assert "terminal" in fails("ktzip", *FAST, "-c", "a", stdout=descriptor)
    assert "terminal" in fails("ktzip", "-d", stdin=descriptor)
    assert screen() == b""
    succeeds("ktzip", *FAST, "-f", input=b"shown", stdout=descriptor)
    assert b"shown" in screen()


def test_suffixes():
    Path("b.bin").write_bytes(BLOB)
    Path("c.ktc").write_bytes(BLOB)
    assert ".ktc" in fails("ktzip", "-d", "b.bin")
    assert "ends in .ktc" in fails("ktzip", "c.ktc")
    assert succeeds("ktzip", "-dc", "b.bin", "c.ktc") == TEXT * 2
    assert listing() == ["a", "b.bin", "c.ktc"]


def test_dcf_passes_plain_data_but_not_damage():
    Path("b").write_bytes(BLOB)
    assert succeeds("ktzip", "-dcf", "a", "b", "-", input=b"x") == TEXT * 2 + b"x"
    assert "not in .ktc" in fails("ktzip", "-dc", "a")
    assert "truncated" in fails("ktzip", "-dcf", input=BLOB[:-1])


def test_links_and_pipes_are_skipped_with_a_message():
    os.symlink("a", "link")
    os.mkfifo("pipe")
    first, second = fails("ktzip", *FAST, "link", "pipe").splitlines()
    assert "symbolic link" in first
    assert "not a regular file" in second
    succeeds("ktzip", *FAST, "-f", "--rm", "link")
    assert listing() == ["a", "link.ktc", "pipe"]


def test_progress_shows_on_a_terminal_also_in_a_pipe(terminal):
    descriptor, screen = terminal
    options = {
        "prelude": "from kt_coder_cli.terminal import progress; progress._DELAY_SECONDS = 0",
        "env": os.environ | {"TERM": "xterm"},
        "input": TEXT,
    }
    assert run("ktzip", *FAST, "-B1K", stderr=descriptor, **options).stdout == BLOB
    shown = screen()
    assert b"stdin" in shown
    assert b"kB" in shown
    run("ktzip", *FAST, "-q", stderr=descriptor, **options)
    assert screen() == b""
    succeeds("ktzip", *FAST, **options)


@pytest.mark.parametrize("size", [WORTH_A_THREAD - 1, WORTH_A_THREAD])
def test_messages_do_not_land_on_the_progress_bar(terminal, size):
    descriptor, screen = terminal
    for name in "ab":
        Path(name).write_bytes(bytes(size))
    prelude = "from kt_coder_cli.terminal import progress; progress._DELAY_SECONDS = 0"
    options = {"prelude": prelude, "env": os.environ | {"TERM": "xterm"}, "stderr": descriptor}
    run("ktzip", *FAST, "-v", "-T2", "a", "b", **options)
    shown, erase_line = screen(), b"\x1b[2K"
    assert b"2 files" in shown
    assert erase_line + b"a: " in shown and erase_line + b"b: " in shown


def test_shell_completion():
    words = {"_KTZIP_COMPLETE": "bash_complete", "COMP_WORDS": "ktzip --rec", "COMP_CWORD": "1"}
    prelude = "import sys; sys.argv[0] = 'ktzip'"
    assert b"--recover" in succeeds("ktzip", prelude=prelude, env=os.environ | words)


@pytest.mark.skipif(not shutil.which("tar"), reason="needs tar")
def test_under_tar():
    if b"GNU" not in subprocess.check_output(["tar", "--version"]):
        pytest.skip("needs GNU tar")
    script = Path("ktzip").resolve()
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command_line("ktzip"))} "$@"\n')
    script.chmod(0o755)
    tar = ["tar", "-I", f"{script} -1"]
    subprocess.run([*tar, "-cf", "a.tar.ktc", "a"], check=True)
    assert subprocess.check_output([*tar, "-xOf", "a.tar.ktc"]) == TEXT
    piped = subprocess.check_output([*tar, "-cf", "-", "a"])
    assert subprocess.check_output([*tar, "-xOf", "-"], input=piped) == TEXT


def test_more_spellings_of_gzip_and_zstd():
    blob = succeeds("ktzip", *FAST, "-c", "a")
    for flags in ["-nc"], ["-Nc"], ["--no-name", "--to-stdout"], ["-zc"], ["-dzc"]:
        assert succeeds("ktzip", *FAST, *flags, "a") == blob
    for flags in ["--uncompress"], ["-9nd"], ["-z", "-d"]:
        assert succeeds("ktzip", *flags, input=blob) == TEXT


def test_another_suffix():
    succeeds("ktzip", *FAST, "--rm", "-S", ".12", "a")
    assert "ends in .12" in fails("ktzip", "-S.12", "a.12")
    Path("b.ktc").write_bytes(BLOB)
    succeeds("ktzip", "-dr", "--rm", "--suffix=.12", ".")
    assert [Path(name).read_bytes() for name in listing()] == [TEXT, TEXT]
    for suffix in "", "/a":
        assert "-S needs" in fails("ktzip", "-f", "--rm", "-S", suffix, "a")
    assert listing() == ["a", "b"]


@pytest.mark.parametrize("flag", ["-12", "-19", "-k22", "-10c", "-0"])
def test_a_level_past_9_is_refused(flag):
    for command in ["ktzip"], ["ktc", "compress"]:
        assert "levels run from -1 to -9" in fails(*command, flag, "a")


def test_digits_that_are_no_level():
    succeeds("ktzip", *FAST, "-T12", "-kB16K", "-fo", "-19", "a")
    succeeds("ktzip", *FAST, "--", "-19")
    assert listing() == ["-19", "-19.ktc", "a"]
    assert "not both" in fails("ktzip", "-5", *FAST, "a")


def test_the_padding_of_a_tar_record():
    Path("b.ktc").write_bytes(BLOB.ljust(10_240, b"\0"))
    for flags in ["-t"], ["-l"], ["-d"], ["-dc", "--recover"]:
        succeeds("ktzip", *flags, "b.ktc")
    assert Path("b").read_bytes() == TEXT


@pytest.mark.parametrize("end", [b"", b"end"])
@pytest.mark.parametrize("block_size", [5001, 100_001, 1 << 24])
def test_zeros_are_restored_as_holes(end, block_size):
    with open("probe", "wb") as probe:
        probe.truncate(1 << 20)
    if os.stat("probe").st_blocks:
        pytest.skip("this file system has no holes")
    data = bytes(1 << 20) + TEXT + bytes((3 << 20) - len(TEXT)) + end
    Path("b.ktc").write_bytes(kt_coder.compress(data, model="stored", block_size=block_size))
    succeeds("ktzip", "-d", "b.ktc")
    succeeds("ktzip", "-d", "--no-sparse", "b.ktc", "-o", "full")
    assert Path("b").read_bytes() == Path("full").read_bytes() == data
    Path("r+b").write_bytes(b"old" * len(data))
    for mode in "wb", "ab", "r+b":  # as with >, >> and 1<>
        with open(mode, mode) as redirected:
            succeeds("ktzip", "-dc", "b.ktc", "b.ktc", stdout=redirected)
        assert Path(mode).read_bytes()[: None if mode != "r+b" else 2 * len(data)] == data * 2
    assert 512 * (os.stat("b").st_blocks + os.stat("wb").st_blocks) < len(data) // 8
    assert 512 * os.stat("full").st_blocks >= len(data)
