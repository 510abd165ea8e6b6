"""`--scheduler`, on a real cluster of worker processes on loopback."""

import os
import signal
import socket
import subprocess
from concurrent.futures import CancelledError, Future
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from distributed import Client, LocalCluster
from support.commands import FAST, command_line, fails, listing, posix_only, succeeds, wait_until
from support.samples import noise
from support.streams import BLOCK, TEXT, flip, stream

import kt_coder
from kt_coder_cli import watchdog

pytestmark = posix_only

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster, Client(cluster) as client:
        yield client


def test_the_same_bytes_and_errors_as_a_local_run(client):
    remote = ("--scheduler", client.scheduler.address)
    assert succeeds("ktc", "compress", "-m", "kt", "-B1K", *remote, input=TEXT) == stream()
    assert succeeds("ktc", "decompress", *remote, input=stream()) == TEXT
    message = fails("ktc", "verify", *remote, input=flip(stream(), 100))
    assert message.startswith("ktc: stdin: damaged block at byte 0")


def test_every_payload_is_written_and_read_on_a_cluster(client, varied):
    executor = client.get_executor(pure=False)
    assert kt_coder.compress(varied.data, executor=executor, **varied.options) == varied.blob
    restored = kt_coder.decompress(varied.blob, executor=executor, dictionary=varied.dictionary)
    assert restored == varied.data
    remote = ("--scheduler", client.scheduler.address, *varied.dictionary_flags)
    flags = f"-{varied.level}", f"-B{varied.block_size}"
    assert succeeds("ktc", "compress", *flags, *remote, input=varied.data) == varied.blob
    assert succeeds("ktc", "decompress", "--recover", *remote, input=varied.blob) == varied.data


def test_a_dictionary_is_not_sent_with_every_block(client):
    Path("old").write_bytes(TEXT)
    note_sending = (
        "from kt_coder.dictionaries.sample import Sample; reduce = Sample.__reduce__\n"
        "Sample.__reduce__ = lambda self: (open('sent', 'ab', 0).write(b'.'), reduce(self))[1]"
    )
    line = "ktzip", "-1", "-B1K", "-D", "old", "--scheduler", client.scheduler.address
    succeeds(*line, input=TEXT[:BLOCK], prelude=note_sending)
    for_one_block = Path("sent").read_bytes()
    blob = succeeds(*line, input=TEXT, prelude=note_sending)
    assert Path("sent").read_bytes() == 2 * for_one_block
    assert kt_coder.decompress(blob, dictionary=TEXT) == TEXT


def test_tiny_files_wait_for_the_cluster_side_by_side(client):
    for name in "ab":
        Path(name).write_bytes(b"tiny")
    meet = (
        "import threading; from kt_coder.container.writer import StreamWriter\n"
        "both, finish = threading.Barrier(2, timeout=20), StreamWriter.finish\n"
        "StreamWriter.finish = lambda writer: (both.wait(), finish(writer))[1]"
    )
    remote = ("--scheduler", client.scheduler.address)
    packed = succeeds("ktzip", *FAST, "-T2", "-c", *remote, "a", "b", prelude=meet)
    assert kt_coder.decompress(packed) == b"tinytiny"


def test_killing_a_worker_midway_loses_nothing(client):
    def busy_worker():
        states = client.run(lambda dask_worker: (os.getpid(), dask_worker.state.executing_count))
        return next((pid for pid, executing in states.values() if executing), None)

    data = noise(12 << 20)
    Path("a").write_bytes(data)
    remote = ("--scheduler", client.scheduler.address)
    line = command_line("ktc", "compress", "-m", "kt", "-B1M", *remote, "a")
    with subprocess.Popen(line) as process:
        os.kill(wait_until(busy_worker), signal.SIGKILL)
    assert process.returncode == 0
    assert Path("a.ktc").read_bytes() == kt_coder.compress(data, model="kt", block_size=1 << 20)


@pytest.mark.filterwarnings("error:Sending large graph")
def test_large_blocks_draw_no_warning(client):
    data, remote = noise(16 << 20), ("--scheduler", client.scheduler.address)
    executor = client.get_executor(pure=False)
    blob = kt_coder.compress(data, model="stored", executor=executor)
    assert succeeds("ktzip", "-d", *remote, input=blob) == data


def test_losing_the_last_worker():
    hurry = "from kt_coder_cli import watchdog; watchdog._GRACE_SECONDS = 1"
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        line = command_line("ktzip", *FAST, "-B1K", "-o", "b", *remote, prelude=hurry)
        with subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            wait_until(listing)
            cluster.scale(0)
            wait_until(lambda: not cluster.scheduler.workers)
            notice, error = process.communicate(TEXT, timeout=60)[1].decode().splitlines()
    assert "no Dask worker is left; waiting" in notice and "lost its last worker" in error
    assert (process.returncode, listing()) == (1, [])


def test_a_job_that_dask_never_answers_for_is_given_up(monkeypatch):
    """As when the worker dies while its result is being fetched."""
    monkeypatch.setattr(watchdog, "_GRACE_SECONDS", 0)
    silent = SimpleNamespace(submit=lambda function: Future())
    client = SimpleNamespace(get_executor=lambda pure: silent, nthreads=dict)
    with (
        click.Context(click.Command("ktc")),
        watchdog.WatchedCluster(client, may_start_empty=False) as cluster,
        pytest.raises(CancelledError),
    ):
        cluster.submit(print).result(timeout=30)
    assert cluster.gave_up


IMPATIENT = "from kt_coder_cli import scheduler; scheduler._TIMEOUT_SECONDS = 1"


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler(listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        message = fails("ktzip", *FAST, "--scheduler", address, "-o", "b", prelude=IMPATIENT)
    (line,) = message.splitlines()
    assert f"cannot reach a Dask scheduler at {address}" in line
    assert listing() == []


def test_losing_the_scheduler_midway():
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        line = command_line("ktzip", *FAST, "-B1K", "-o", "b", *remote, prelude=IMPATIENT)
        process = subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        wait_until(listing)
    (message,) = process.communicate(TEXT, timeout=60)[1].decode().splitlines()
    assert "Dask" in message
    assert (process.returncode, listing()) == (1, [])


def test_a_scheduler_without_workers():
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        assert "has no workers" in fails("ktzip", *FAST, *remote, prelude=IMPATIENT)
