"""The bounded job queue, and the library on users' executors."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support.streams import BLOCK, TEXT, stream

import kt_coder
from kt_coder.jobs import queue as jobs
from kt_coder.jobs.queue import Job, run_in_order


def echo(value, seconds, tick):
    time.sleep(seconds)
    return value


def test_results_keep_their_order_and_few_jobs_are_in_flight():
    made = []

    def source():
        for number in range(30):
            made.append(number)
            yield Job(echo, (number, 0.02 * (number % 10 == 0)))

    for expected, result in zip(range(30), run_in_order(source(), threads=3), strict=True):
        assert result == expected
        assert len(made) <= expected + 6


def test_jobs_really_run_side_by_side():
    barrier = threading.Barrier(3, timeout=20)
    meet = Job(lambda tick: barrier.wait(), ())
    assert sorted(run_in_order([meet] * 3, threads=3)) == [0, 1, 2]


@pytest.mark.parametrize(("count", "threads"), [(1, 4), (5, 1)])
def test_no_pool_is_started_without_need(count, threads):
    where = Job(lambda tick: threading.current_thread(), ())
    assert set(run_in_order([where] * count, threads)) == {threading.current_thread()}


@pytest.mark.parametrize(("available", "most"), [(2500 << 20, 2), (100, 1)])
def test_the_default_thread_count_fits_the_available_memory(monkeypatch, available, most):
    monkeypatch.setattr(jobs, "available_cores", lambda: 8)
    monkeypatch.setattr(jobs, "available_memory", lambda: available)
    running = []

    def work(tick):
        running.append(None)
        time.sleep(0.03)
        count = len(running)
        running.pop()
        return count

    assert max(run_in_order([Job(work, (), memory=1 << 30)] * 8)) == most


def test_results_before_a_failure_come_out_first():
    def source():
        yield from (Job(echo, (number, 0.01)) for number in range(3))
        raise KeyError

    results = []
    with pytest.raises(KeyError):
        for result in run_in_order(source(), threads=4):
            results.append(result)
    assert results == [0, 1, 2]


def test_a_failure_stops_the_jobs_that_are_running():
    started, stopped = threading.Event(), threading.Event()

    def fail(tick):
        started.wait(20)
        raise KeyError

    def endless(tick):
        started.set()
        try:
            for _ in range(10_000):
                tick(0)
                time.sleep(0.005)
        finally:
            stopped.set()

    with pytest.raises(KeyError):
        list(run_in_order([Job(fail, ()), Job(endless, ())], threads=2))
    assert stopped.wait(20)


def test_progress_adds_up_to_the_sizes():
    steps = []
    list(run_in_order([Job(lambda tick: tick(0.25), (), size=100)] * 3, 2, progress=steps.append))
    assert sorted(steps) == [25, 25, 25, 75, 75, 75]


@pytest.mark.parametrize(
    "make",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, multiprocessing.get_context("spawn"))],
)
def test_any_executor_gives_the_same_bytes_and_errors(make):
    with make(2) as executor:
        blob = kt_coder.compress(TEXT, model="kt", block_size=BLOCK, executor=executor)
        assert blob == stream()
        assert kt_coder.decompress(blob, executor=executor) == TEXT
        with pytest.raises(kt_coder.CorruptError, match="damaged block"):
            kt_coder.decompress(blob[:-1] + b"?", executor=executor)
    with pytest.raises(RuntimeError, match="shutdown"):
        kt_coder.compress(b"even one block goes to it", model="kt", executor=executor)
