"""The bounded job queue, and the library on users' executors."""

import io
import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from support.samples import prose, table
from support.streams import BLOCK, TEXT, stream

import kt_coder
from kt_coder.container.reader import BlockReader, decode_blocks
from kt_coder.container.settings import ReadSettings
from kt_coder.jobs import queue as jobs
from kt_coder.jobs.job import Job
from kt_coder.jobs.queue import run_in_order
from kt_coder.jobs.resources import Resources
from kt_coder.native import sharing
from kt_coder.native.sharing import side_by_side


def echo(value, seconds, tick):
    time.sleep(seconds)
    return value


def test_results_keep_their_order_and_few_jobs_are_in_flight():
    made = []

    def source():
        for number in range(30):
            made.append(number)
            yield Job(echo, (number, 0.02 * (number % 10 == 0)))

    for expected, result in zip(range(30), run_in_order(source(), Resources(3)), strict=True):
        assert result == expected
        assert len(made) <= expected + 6


def test_jobs_really_run_side_by_side():
    barrier = threading.Barrier(3, timeout=20)
    meet = Job(lambda tick: barrier.wait(), ())
    assert sorted(run_in_order([meet] * 3, Resources(3))) == [0, 1, 2]


@pytest.mark.parametrize(("count", "threads"), [(1, 4), (5, 1)])
def test_no_pool_is_started_without_need(count, threads):
    where = Job(lambda tick: threading.current_thread(), ())
    assert set(run_in_order([where] * count, Resources(threads))) == {threading.current_thread()}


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

    assert max(run_in_order([Job(work, (), memory=1 << 30)] * 8, Resources())) == most


def test_results_before_a_failure_come_out_first():
    def source():
        yield from (Job(echo, (number, 0.01)) for number in range(3))
        raise KeyError

    results = []
    with pytest.raises(KeyError):
        for result in run_in_order(source(), Resources(4)):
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
        list(run_in_order([Job(fail, ()), Job(endless, ())], Resources(2)))
    assert stopped.wait(20)


def test_progress_adds_up_to_the_sizes():
    steps = []
    list(run_in_order([Job(lambda tick: tick(0.25), (), size=100)] * 3, Resources(2), steps.append))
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


def sharing_job(parts, memory=0):
    def job(tick):
        return side_by_side(parts, len(parts) - 1, memory)

    return Job(job, (), memory=memory)


class Crowd:
    """A part that notes how many run at once, and waits until `expected` have."""

    def __init__(self, expected):
        self.expected, self.running, self.most = expected, 0, 0
        self.changed = threading.Condition()

    def __call__(self):
        with self.changed:
            self.running += 1
            self.most = max(self.most, self.running)
            self.changed.notify_all()
            assert self.changed.wait_for(lambda: self.most >= self.expected, 20)
        time.sleep(0.005)
        with self.changed:
            self.running -= 1


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("threads", [1, 3])
def test_parts_use_all_the_threads_and_no_more(count, threads):
    crowd = Crowd(threads)
    list(run_in_order([sharing_job([crowd] * 6)] * count, Resources(threads)))
    assert crowd.most == threads


def test_a_queue_within_a_job_borrows_from_the_outer_one():
    def nested(tick):
        return list(run_in_order([sharing_job([crowd] * 6)], Resources(3)))

    crowd = Crowd(3)
    list(run_in_order([Job(nested, ())] * 2, Resources(3)))
    assert crowd.most == 3


@pytest.mark.parametrize(("memlimit", "available", "most"), [(1, 9, 1), (2, 9, 2), (9, 3, 3)])
def test_borrowed_threads_fit_the_limit_and_the_machine(monkeypatch, memlimit, available, most):
    monkeypatch.setattr(jobs, "available_cores", lambda: 8)
    monkeypatch.setattr(jobs, "available_memory", lambda: available << 30)
    crowd = Crowd(most)
    list(run_in_order([sharing_job([crowd] * 8, 1 << 30)], Resources(memlimit=memlimit << 30)))
    assert crowd.most == most


def test_a_failure_on_a_borrowed_thread_is_the_jobs():
    failed = threading.Event()

    def fail():
        failed.set()
        raise KeyError

    with pytest.raises(KeyError):
        list(run_in_order([sharing_job([partial(failed.wait, 20), fail])], Resources(2)))


def test_the_strands_of_a_block_give_the_same_bytes_and_progress_on_threads(monkeypatch):
    data = prose(200_000) + table(200_000)
    helpers = []
    monkeypatch.setattr(sharing, "_help", lambda *a, run=sharing._help: helpers.append(run(*a)))
    blob = kt_coder.compress(data, 3, threads=1)
    assert kt_coder.decompress(blob, threads=1) == data and not helpers
    assert kt_coder.compress(data, 3, threads=2) == blob
    steps = []
    blocks = decode_blocks(BlockReader(io.BytesIO(blob)), ReadSettings(Resources(2)), steps.append)
    assert b"".join(blocks) == data
    assert helpers and min(steps) > 0 and sum(steps) == pytest.approx(len(blob))
