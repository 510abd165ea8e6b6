"""Many files in one call are coded side by side, with the results of doing them in turn."""

import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import FAST, command_line, fails, listing, posix_only, succeeds, wait_until
from support.samples import prose
from support.streams import flip, forged_header, stream

import kt_coder
from kt_coder_cli.files.batch import WORTH_A_THREAD

TEXT = prose(3 * WORTH_A_THREAD)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**contents):
    for name, content in contents.items():
        Path(name).write_bytes(content)


def before_each(function, statement):
    """A prelude that runs `statement` whenever a block is encoded or decoded."""
    return (
        f"import threading; from kt_coder.container import blocks; code = blocks.{function}\n"
        f"both = threading.Barrier(2, timeout=20)\n"
        f"blocks.{function} = lambda *a: ({statement}, code(*a))[1]"
    )


def test_two_files_are_coded_at_once_both_ways():
    write(a=TEXT, b=TEXT[::-1])
    meet = before_each("encode_block", "both.wait()")
    succeeds("ktzip", *FAST, "-T2", "--rm", "a", "b", prelude=meet)
    meet = before_each("decode_block", "both.wait()")
    assert succeeds("ktzip", "-dc", "-T2", "a.ktc", "b.ktc", prelude=meet) == TEXT + TEXT[::-1]


def test_tiny_files_stay_in_the_main_thread_both_ways():
    write(a=TEXT[:1000], b=TEXT[:2000])
    note = "print(threading.current_thread().name)"
    coded = succeeds(
        "ktzip", *FAST, "-T2", "--rm", "a", "b", prelude=before_each("encode_block", note)
    )
    decoded = succeeds(
        "ktzip", "-d", "-T2", "a.ktc", "b.ktc", prelude=before_each("decode_block", note)
    )
    assert coded.split() == decoded.split() == [b"MainThread"] * 2


def test_a_tiny_file_does_not_keep_its_neighbours_apart():
    write(a=TEXT, tiny=b"tiny", b=TEXT[::-1])
    meet = before_each("encode_block", "b'tiny' in a or both.wait()")
    succeeds("ktzip", *FAST, "-T2", "--rm", "a", "tiny", "b", prelude=meet)
    assert listing() == ["a.ktc", "b.ktc", "tiny.ktc"]


def test_order_and_bytes_do_not_depend_on_threads():
    sizes = [9, 32768, 32769, 0, 20_000, 5, 17_000, 700, 3]
    files = {f"f{n}": TEXT[n : n + size] for n, size in enumerate(sizes)}
    write(**files)
    joined = succeeds("ktzip", *FAST, "-B32K", "-c", "-T3", *files)
    assert joined == succeeds("ktzip", *FAST, "-B32K", "-c", "-T1", *files)
    assert kt_coder.decompress(joined) == b"".join(files.values())


def test_a_file_that_an_earlier_one_replaces_is_read_afresh():
    write(**{"a": TEXT, "a.ktc": b"stale"})
    succeeds("ktzip", *FAST, "-T2", "-f", "--rm", "a", "a.ktc")
    assert kt_coder.decompress(kt_coder.decompress(Path("a.ktc.ktc").read_bytes())) == TEXT


def test_a_file_named_twice_is_removed_once():
    write(a=TEXT)
    assert "No such file" in fails("ktzip", *FAST, "-T2", "-f", "--rm", "a", "a")
    assert kt_coder.decompress(Path("a.ktc").read_bytes()) == TEXT


def test_a_damaged_file_is_kept_and_the_others_are_done():
    good = kt_coder.compress(TEXT, model="stored")
    write(**{"a.ktc": good, "b.ktc": flip(good, -1), "c.ktc": good})
    assert fails("ktzip", "-d", "-T2", "--rm", *listing()).startswith("ktzip: b.ktc: damaged")
    assert listing() == ["a", "b.ktc", "c"]


def test_nothing_is_coded_for_a_target_that_exists():
    write(**{"a": TEXT, "b": TEXT, "a.ktc": b"", "b.ktc": b""})
    note = before_each("encode_block", "open('coded', 'w').close()")
    assert fails("ktzip", *FAST, "-T2", "a", "b", prelude=note).count("already exists") == 2
    assert "coded" not in listing()


@posix_only
def test_a_signal_leaves_nothing_behind():
    kt_coder.decompress(stream())  # so that the kernel is cached
    write(**dict.fromkeys(["a.ktc", "b.ktc"], forged_header("kt", 1 << 29, 0)))  # slow to decode
    note = before_each("decode_block", "(both.wait(), open('working', 'w').close())")
    line = command_line("ktzip", "-d", "-T2", "--rm", "a.ktc", "b.ktc", prelude=note)
    with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
        wait_until(Path("working").exists)
        process.terminate()
        assert process.communicate(timeout=5)[1] == b""
    assert (process.returncode, listing()) == (-signal.SIGTERM, ["a.ktc", "b.ktc", "working"])
