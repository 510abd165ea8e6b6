"""Run independent jobs on threads or on any executor, a bounded number at a time, in order.

A job with no other beside it runs in the caller's thread, so small inputs start no pool.
Threads that have no job are lent to those that are running: see `native/sharing.py`.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import cached_property, partial
from typing import Any
lazy from concurrent.futures import Executor, Future, ThreadPoolExecutor

from kt_coder.jobs.job import Job, Progress
from kt_coder.jobs.resources import Resources
from kt_coder.jobs.task import Task
from kt_coder.native import forking
from kt_coder.native.forking import no_fork
lazy from kt_coder.jobs.machine import available_cores, available_memory

_SURELY_AVAILABLE = 128 << 20


class JobQueue:
    """Jobs go in and their results come out in the same order."""

    def __init__(self, resources: Resources, progress: Progress | None = None) -> None:
        self._resources = resources
        self._progress = progress
        self._pool: Executor | None = None
        self._queued: deque[Task] = deque()
        self._is_starting = False
        self._process = forking.process

    def __len__(self) -> int:
        return len(self._queued)

    def put(self, job: Job) -> None:
        """Add a job. Call `take` for as long as `must_take` says, before adding another."""
        self._tasks.append(Task(job, self._progress))
        self._start_waiting()

    def must_take(self) -> bool:
        """Whether the oldest result is ready, or there is no room for another job."""
        if not (tasks := self._tasks):
            return False
        oldest, newest = tasks[0].future, tasks[-1].future
        if oldest is None:
            return self._workers == 1
        # A second job for each worker keeps it busy while a slow one holds up the results.
        return oldest.done() or newest is None or len(tasks) >= 2 * self._workers

    def take(self) -> Any:
        """The oldest job's result, once it has one."""
        task = self._tasks[0]
        result = task.future.result() if task.future else self._run(task)
        task.tick(1.0)
        self._tasks.popleft()
        self._start_waiting()
        return result

    def cancel(self) -> None:
        """Drop every job and release the threads. The queue can be used again."""
        while self._tasks:
            task = self._tasks.pop()
            task.cancelled = True
            if task.future:
                task.future.cancel()
        if self._pool:
            self._pool.shutdown(wait=False)
            self._pool = None

    @property
    def _tasks(self) -> deque[Task]:
        """In a forked child, what was running on the parent's threads or executor waits again."""
        if self._process != forking.process:
            self._process, self._pool = forking.process, None
            self._resources = self._resources.without_executor()
            for task in self._queued:
                task.future = None
        return self._queued

    def _start_waiting(self) -> None:
        tasks = self._tasks
        if executor := self._resources.executor:
            for task in tasks:
                if not task.future:
                    task.send_to(executor)
        elif self._pool or len(tasks) > 1:
            try:
                self._is_starting = True
                self._start_on_threads(tasks)
            finally:
                self._is_starting = False

    def _start_on_threads(self, tasks: Iterable[Task]) -> None:
        memory = 0
        for index, task in enumerate(tasks):
            memory += task.memory + task.borrowed_memory
            if task.future:
                continue
            if self._workers == 1 or (index > 0 and not self._fits(memory)):
                return
            task.future = self._submit(self._run, task)

    def _run(self, task: Task) -> Any:
        return task.run(partial(self._lend, task))

    def _lend(self, task: Task, work: Callable[[], None], count: int, memory: int) -> None:
        spare = self._resources.memlimit - task.memory
        count = min(count, self._workers - 1, spare // max(memory, 1))
        task.borrowed_memory = 0  # it has finished with any earlier loan
        for _ in range(count):
            planned = sum(each.memory + each.borrowed_memory for each in self._queued.copy())
            with no_fork:  # the first question about memory imports a module
                if task.cancelled or not self._fits(planned + memory):
                    return
            task.borrowed_memory += memory
            self._submit(self._when_idle, work)

    def _when_idle(self, work: Callable[[], None]) -> None:
        """Whole jobs go first, since one that has borrowed a thread may have to wait for it."""
        is_starting, futures = self._is_starting, [task.future for task in self._queued.copy()]
        if is_starting or any(each and not (each.running() or each.done()) for each in futures):
            self._submit(self._when_idle, work)
        else:
            work()

    def _submit[T](self, function: Callable[[T], Any], argument: T) -> Future[Any] | None:
        try:
            with no_fork:  # the first pool imports its module
                pool = self._pool = self._pool or ThreadPoolExecutor(self._workers, "kt-coder")
            return pool.submit(function, argument)
        except RuntimeError:  # Python is exiting, or the system allows no more threads
            self._workers = 1
            return None

    def _fits(self, memory: int) -> bool:
        if self._resources.threads or memory <= _SURELY_AVAILABLE:
            return True
        return memory <= self._available_memory

    @cached_property
    def _workers(self) -> int:
        return int(self._resources.threads or available_cores())

    @cached_property
    def _available_memory(self) -> int:
        return available_memory()


def run_in_order(
    jobs: Iterable[Job], resources: Resources, progress: Progress | None = None
) -> Generator[Any]:
    """Each job's result. If `jobs` itself raises, the results before that come out first."""
    queue = JobQueue(resources, progress)
    pending, failure = iter(jobs), None
    try:
        while True:
            try:
                queue.put(next(pending))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            while queue.must_take():
                yield queue.take()
        while queue:
            yield queue.take()
        if failure:
            raise failure
    finally:
        queue.cancel()
