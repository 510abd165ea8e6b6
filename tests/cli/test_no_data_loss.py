"""Whatever goes wrong, sources and old targets survive and no partial file has a final name."""

import os
import signal
import stat
import subprocess
import sys
from binascii import crc32
from pathlib import Path

import pytest
from support.commands import FAST, command_line, fails, listing, posix_only, succeeds, wait_until
from support.streams import TEXT, flip, forged_header, stream

import kt_coder
from kt_coder_cli.terminal.wildcards import expand

pytestmark = posix_only


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_bytes(TEXT)


def only_the_source_is_there():
    return listing() == ["a"] and Path("a").read_bytes() == TEXT


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def limit(name, value):
    return f"import resource; resource.setrlimit(resource.{name}, ({value}, {value}))"


def start_on_a_pipe(*arguments):
    """A running `ktc compress`, and the file that it is writing."""
    line = command_line("ktc", "compress", *arguments)
    process = subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    return process, wait_until(lambda: list(Path().glob(".ktc-*")))[0]


def test_a_target_is_replaced_only_with_force():
    Path("a.ktc").write_bytes(b"old")
    assert "already exists; -f" in fails("ktc", "compress", *FAST, "--rm", "a")
    assert Path("a.ktc").read_bytes() == b"old"
    succeeds("ktc", "compress", *FAST, "-f", "a")
    assert kt_coder.decompress(Path("a.ktc").read_bytes()) == TEXT


def test_a_target_that_appears_meanwhile_is_not_replaced():
    process, _ = start_on_a_pipe(*FAST, "-o", "b")
    Path("b").write_bytes(b"theirs")
    assert b"already exists" in process.communicate(TEXT)[1]
    assert (listing(), Path("b").read_bytes()) == (["a", "b"], b"theirs")


def test_a_damaged_archive_does_not_destroy_the_old_target():
    Path("a.ktc").write_bytes(flip(stream(bytes(5000), "stored"), -1))
    assert "damaged" in fails("ktzip", "-d", "-f", "--rm", "a.ktc")
    assert (listing(), Path("a").read_bytes()) == (["a", "a.ktc"], TEXT)


@pytest.mark.parametrize("room", [1000, len(TEXT) + 5], ids=["midway", "at close"])
def test_a_full_disk(room):
    message = fails("ktzip", *FAST, "-B1K", "--rm", "a", prelude=limit("RLIMIT_FSIZE", room))
    assert "File too large" in message
    assert only_the_source_is_there()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_stdout():
    with open("/dev/full", "wb") as full:
        assert (
            fails("ktzip", *FAST, "-c", "a", stdout=full) == "ktzip: a: No space left on device\n"
        )


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS to be enforced")
def test_no_memory():
    blob = stream(model="stored") + forged_header("kt", 1 << 30, 0)
    message = fails("ktzip", "-d", "-o", "b", input=blob, prelude=limit("RLIMIT_AS", 900 << 20))
    assert "out of memory" in message
    assert only_the_source_is_there()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_in_the_middle_of_a_block_cleans_up(name, threads):
    kt_coder.decompress(stream())  # so that the kernel is cached
    payload = bytes(16)  # all ones, which cost KT almost nothing, and take a minute to decode
    header = forged_header("kt", 1 << 29, len(payload), payload_check=crc32(payload) & 0xFFFF)
    Path("slow.ktc").write_bytes((header + payload) * 2)
    announce = (
        "import signal; from kt_coder.jobs.task import Task; tick = Task.tick\n"
        f"signal.signal(signal.{name}, signal.SIG_DFL)\n"
        "Task.tick = lambda *a: (a[1] and open('working', 'w').close(), tick(*a))"
    )
    line = command_line("ktzip", "-d", f"-T{threads}", "--rm", "slow.ktc", prelude=announce)
    with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
        wait_until(Path("working").exists)
        process.send_signal(getattr(signal, name))
        assert process.communicate(timeout=5)[1] == b""
    assert process.returncode == -getattr(signal, name)
    assert listing() == ["a", "slow.ktc", "working"]


def test_sigkill_leaves_only_a_private_draft():
    process, draft = start_on_a_pipe(*FAST, "-B1K", "-o", "b")
    process.stdin.write(TEXT * 100)
    wait_until(lambda: draft.stat().st_size)
    process.kill()
    process.communicate()
    assert listing() == [draft.name, "a"]
    assert mode(draft) == 0o600


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_output_may_not_be_the_input(link):
    if link:
        link("a", "b")
    assert "is the input" in fails("ktzip", *FAST, "-f", "--rm", "-o", "b" if link else "a", "a")
    assert Path("a").read_bytes() == TEXT


def test_nor_through_a_redirection():
    with open("a", "ab") as appended, open("a", "rb") as reading:
        assert "is the input" in fails("ktzip", *FAST, "-c", "a", stdout=appended)
        assert "is the input" in fails("ktzip", *FAST, "-f", "-o", "a", stdin=reading)
    assert only_the_source_is_there()


@pytest.mark.parametrize("flags", [["-c"], ["-t"], ["-l"], ["-o", "-"], ["-d", "--recover"]])
def test_rm_is_refused_without_a_full_copy(flags):
    assert "--rm" in fails("ktzip", "--rm", *flags, "a")
    assert only_the_source_is_there()


def test_rm_waits_until_the_output_and_its_name_are_on_disk():
    trace = (
        "import os, stat; fsync, unlink = os.fsync, os.unlink\n"
        "os.fsync = lambda f: (print(stat.filemode(os.fstat(f).st_mode)[0]), fsync(f))\n"
        "os.unlink = lambda name: (name == 'a' and print('gone'), unlink(name))"
    )
    assert succeeds("ktzip", *FAST, "--rm", "a", prelude=trace).split() == [b"-", b"d", b"gone"]
    assert listing() == ["a.ktc"]


def test_rm_flushes_the_drive_where_the_system_has_a_call_for_that():
    as_on_macos = (
        "import fcntl, os; fcntl.F_FULLFSYNC = 51; unlink = os.unlink\n"
        "fcntl.fcntl = lambda descriptor, command: print(command)\n"
        "os.unlink = lambda name: (name == 'a' and print('gone'), unlink(name))"
    )
    assert succeeds("ktzip", *FAST, "--rm", "a", prelude=as_on_macos) == b"51\n51\ngone\n"


def test_a_system_that_sets_times_only_by_name():
    as_on_windows = (
        "import os; utime = os.utime; os.utime = lambda name, ns: utime(os.fspath(name), ns=ns)"
    )
    os.utime("a", ns=(10**18, 10**18))
    succeeds("ktzip", *FAST, "a", prelude=as_on_windows)
    assert os.stat("a.ktc").st_mtime_ns == 10**18


@pytest.mark.parametrize("inputs", [["-r", "folder"], ["folder"], ["a", "a"]])
def test_one_output_for_many_files_advises_tar(inputs):
    os.mkdir("folder")
    message = fails("ktc", "compress", *inputs, "-o", "all.ktc")
    assert "tar -I ktzip" in message and "joins" not in message
    assert listing() == ["a", "folder"]


def test_wildcards_for_windows_never_reach_past_a_name_that_exists():
    for name in ("report[1].txt", "report1.txt", "b?", "bc", "--rm"):
        Path(name).touch()
    for name in ("report[1].txt", "report[12].txt", "b?", "nothing*", "-?"):
        assert expand(name) == [name]
    assert expand("report[1]*") == ["report[1].txt"]
    assert expand("*.txt") == ["report1.txt", "report[1].txt"]
    assert expand("*rm") == [os.path.join(".", "--rm")]


def test_rm_keeps_a_source_that_grew_meanwhile():
    append = "import os; os.fsync = lambda f: open('a', 'ab', 0).write(b'late')"
    assert "changed" in fails("ktzip", *FAST, "--rm", "a", prelude=append)
    assert Path("a").read_bytes().startswith(TEXT + b"late")


def test_a_special_file_is_written_to_and_left_as_it_was():
    os.mkfifo("pipe", 0o622)
    before = os.stat("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        succeeds("ktzip", *FAST, "-f", "-o", "pipe", "a")
        assert kt_coder.decompress(reader.read()) == TEXT
        assert "not in .ktc" in fails("ktzip", "-d", "-o", "pipe", "a")
        assert "--rm needs" in fails("ktzip", *FAST, "--rm", "-o", "pipe", "a")
    assert os.stat("pipe")[:2] == before[:2]
    assert listing() == ["a", "pipe"]


def test_a_link_to_redirected_stdout_is_not_replaced():
    os.symlink("/dev/stdout", "link")
    with open("b", "wb") as redirected:
        succeeds("ktzip", *FAST, "-o", "link", "a", stdout=redirected)
    assert os.path.islink("link")
    assert kt_coder.decompress(Path("b").read_bytes()) == TEXT


def test_mode_owner_and_time_make_the_round_trip():
    os.chmod("a", 0o640)
    os.utime("a", ns=(10**18, 10**18))
    if os.geteuid() == 0:
        os.chown("a", 1234, 5678)
    before = os.stat("a")
    succeeds("ktzip", *FAST, "--rm", "a")
    succeeds("ktzip", "-d", "a.ktc")
    for field in ("st_mode", "st_uid", "st_gid", "st_mtime_ns"):
        assert getattr(os.stat("a"), field) == getattr(before, field)


def test_a_group_that_cannot_be_kept_gains_nothing():
    os.chmod("a", 0o660)
    succeeds("ktzip", *FAST, "a", prelude="import os; del os.chown")
    assert mode("a.ktc") == 0o600


def test_output_from_stdin_obeys_the_umask():
    succeeds("ktzip", *FAST, "-o", "b", input=TEXT, umask=0o027)
    assert mode("b") == 0o640
