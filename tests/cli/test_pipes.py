"""Files that pause, take only part of a write, or close."""

import io
import itertools
import os
import select
import signal
import subprocess
import time

import pytest
from support.commands import FAST, command_line, fails, posix_only, succeeds, wait_until
from support.samples import noise
from support.streams import BLOCK, TEXT, stream

import kt_coder


def pause_until_drained(reading):
    """Until the command has taken all that is in the pipe, and has had time to find it empty."""
    wait_until(lambda: not select.select([reading], [], [], 0)[0])
    time.sleep(0.2)


@posix_only
@pytest.mark.parametrize(
    ("arguments", "data"),
    [
        (["compress", *FAST], TEXT),
        (["decompress"], stream(b"a" * 983, "stored") + stream()),  # the pause is between them
        (["decompress", "-cf"], TEXT),
        (["decompress", "--recover"], stream()),
        (["verify"], stream()),
        (["info", "--format", "json"], stream()),
        (["identify", "-"], TEXT),
        (["identify", "-", "--symbols", "digits"], b"0110" * 500),
        (["redundancy", "-", "-m", "kt"], TEXT),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_non_blocking_stdin_is_read_to_its_end(arguments, data):
    expected = succeeds("ktc", *arguments, input=data)
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    line = command_line("ktc", *arguments)
    with subprocess.Popen(line, stdin=reading, stdout=subprocess.PIPE) as process:
        with open(writing, "wb", 0) as pipe:
            pipe.write(data[:1000])
            pause_until_drained(reading)
            pipe.write(data[1000:])
        assert (process.stdout.read(), process.wait()) == (expected, 0)
    assert not os.get_blocking(reading)
    os.close(reading)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_bytes(TEXT)
    (tmp_path / "b.ktc").write_bytes(kt_coder.compress(noise(300_000), model="stored"))


WRITERS = [
    ["compress", *FAST, "-c", "a"],
    ["decompress", "-c", "b.ktc"],
    ["info", "b.ktc"],
    ["identify", "a"],
    ["redundancy", "a", "-m", "kt", "--format", "csv"],
    ["regret", "--length", "10"],
    ["corpus", "list"],
    ["corpus", "generate", "coin"],
    ["--help"],
]


@posix_only
@pytest.mark.parametrize("arguments", WRITERS, ids=" ".join)
def test_a_full_non_blocking_stdout_gets_everything(files, arguments):
    line = command_line("ktc", *arguments)
    expected = subprocess.run(line, capture_output=True, check=True).stdout
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    filler = bytes(os.write(writing, bytes(1 << 20)))
    announce = (
        "import os; from kt_coder_cli.terminal import pipes; wait = pipes.wait_for\n"
        "pipes.wait_for = lambda *a, **k: (open('waiting', 'w').close(), wait(*a, **k))"
    )
    line = command_line("ktc", *arguments, prelude=announce)
    with subprocess.Popen(line, stdout=writing) as process, open(reading, "rb") as pipe:
        os.close(writing)
        wait_until(lambda: os.path.exists("waiting"))
        assert (pipe.read(), process.wait()) == (filler + expected, 0)


@posix_only
@pytest.mark.parametrize("arguments", WRITERS, ids=" ".join)
def test_a_closed_stdout_ends_every_command_by_the_signal(files, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(command_line("ktc", *arguments), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", WRITERS, ids=" ".join)
def test_a_full_stdout_is_one_line_from_every_command(files, arguments):
    with open("/dev/full", "wb") as full:
        (line,) = fails("ktc", *arguments, stdout=full).splitlines()
    assert line.endswith("No space left on device")


class Halting:
    """Moves at most 700 bytes at a time, and nothing at every third call."""

    def __init__(self, data=b"", raises=False):
        self.inner, self._raises = io.BytesIO(data), raises
        self._is_ready = itertools.cycle([True, True, False])

    def read(self, size):
        return self.inner.read(min(size, 700)) if next(self._is_ready) else self._pause()

    def write(self, data):
        return self.inner.write(data[:700]) if next(self._is_ready) else self._pause()

    def _pause(self):
        if self._raises:
            raise BlockingIOError


class HaltingRaw(Halting, io.RawIOBase):
    def writable(self):
        return True


@pytest.mark.parametrize(("cls", "raises"), [(HaltingRaw, False), (Halting, True)])
def test_open_waits_for_a_halting_file(cls, raises):
    sink = cls(raises=raises)
    with kt_coder.open(sink, "wb", model="kt", block_size=BLOCK) as file:
        file.write(TEXT)
    assert sink.inner.getvalue() == stream()
    with kt_coder.open(cls(stream() * 3, raises)) as file:
        assert file.read() == TEXT * 3


def test_a_buffered_file_over_a_halting_one():
    sink = HaltingRaw()
    with kt_coder.open(buffered := io.BufferedWriter(sink, 64), "wb", model="kt") as file:
        file.write(TEXT)
    sink._is_ready = itertools.repeat(True)
    buffered.flush()
    assert kt_coder.decompress(sink.inner.getvalue()) == TEXT


def test_a_write_that_returns_nothing_has_taken_everything():
    class Sink(list):
        write = list.append

    with kt_coder.open(sink := Sink(), "wb", model="kt", block_size=BLOCK) as file:
        file.write(TEXT)
    assert b"".join(sink) == stream()
