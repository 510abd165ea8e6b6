"""Run independent jobs on threads or on any executor, a bounded number at a time, in order.

A job with no other beside it runs in the caller's thread, so small inputs start no pool.
Threads that have no job are lent to those that are running: see `native/sharing.py`.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple
lazy import warnings
lazy from concurrent.futures import Executor, Future, ThreadPoolExecutor

from kt_coder.errors import OptionError
from kt_coder.native import forking
from kt_coder.native.forking import no_fork
from kt_coder.native.sharing import Lender, this_thread
lazy from kt_coder.jobs.machine import available_cores, available_memory

# A job calls this with the fraction of its work done. It raises once the job is cancelled.
type Tick = Callable[[float], None]
# Called, from any thread, with each further amount of `Job.size` that is done.
type Progress = Callable[[float], None]

_SURELY_AVAILABLE = 128 << 20


class Job(NamedTuple):
    """The call `function(*arguments, tick)`. On a user's executor `tick` is None."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    size: int = 0  # its share of the progress bar
    memory: int = 0  # the most bytes that it needs on one thread
    memlimit: int = 0  # the most that it may take by borrowing others


def check_threads(threads: int | None) -> None:
    if threads is not None and (not hasattr(threads, "__index__") or threads < 0):
        raise OptionError(f"threads is a whole number from 0 up, not {threads!r}")


class _Cancelled(Exception):
    pass


class _Task:
    """A job in the queue."""

    def __init__(self, job: Job, progress: Progress | None) -> None:
        self.function, self.size, self.memory = job.function, job.size, job.memory
        self.memlimit, self.borrowed_memory = job.memlimit, 0
        self.arguments: tuple[Any, ...] | None = job.arguments
        self.future: Future[Any] | None = None
        self.cancelled = False
        self._progress = progress
        self._done = 0.0

    def run(self, lender: Lender) -> Any:
        """Keeps the result, or else the arguments, for a forked child that lacks the thread."""
        if (arguments := self.arguments) is not None:
            outer = this_thread.lender  # of a job that has a queue of its own
            try:
                this_thread.lender = outer or lender
                self._result = self.function(*arguments, self.tick)
            finally:
                this_thread.lender, self.borrowed_memory = outer, 0
            self.arguments = None
        return self._result

    def send_to(self, executor: Executor) -> None:
        # Views do not pickle.
        arguments = [bytes(x) if isinstance(x, memoryview) else x for x in self.arguments or ()]
        with warnings.catch_warnings():
            # Dask advises loading large data on the workers, but only we have these blocks.
            warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
            self.future = executor.submit(self.function, *arguments, None)

    def tick(self, fraction: float) -> None:
        if self.cancelled:
            raise _Cancelled
        if self._progress and fraction > self._done:
            self._progress((fraction - self._done) * self.size)
            self._done = fraction


class JobQueue:
    """Jobs go in and their results come out in the same order.

    `threads` is how many run at once: by default one for each core, as far as memory allows.
    With an `executor`, it says how many workers to keep busy.
    """

    def __init__(
        self,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_threads(threads)
        self._threads = threads
        self._executor = executor
        self._progress = progress
        self._pool: Executor | None = None
        self._queued: deque[_Task] = deque()
        self._is_starting = False
        self._process = forking.process

    def __len__(self) -> int:
        return len(self._queued)

    def put(self, job: Job) -> None:
        """Add a job. Call `take` for as long as `must_take` says, before adding another."""
        self._tasks.append(_Task(job, self._progress))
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
    def _tasks(self) -> deque[_Task]:
        """In a forked child, what was running on the parent's threads or executor waits again."""
        if self._process != forking.process:
            self._process, self._pool, self._executor = forking.process, None, None
            for task in self._queued:
                task.future = None
        return self._queued

    def _start_waiting(self) -> None:
        tasks = self._tasks
        if self._executor:
            for task in tasks:
                if not task.future:
                    task.send_to(self._executor)
        elif self._pool or len(tasks) > 1:
            try:
                self._is_starting = True
                self._start_on_threads(tasks)
            finally:
                self._is_starting = False

    def _start_on_threads(self, tasks: Iterable[_Task]) -> None:
        memory = 0
        for index, task in enumerate(tasks):
            memory += task.memory + task.borrowed_memory
            if task.future:
                continue
            if self._workers == 1 or (index > 0 and not self._fits(memory)):
                return
            task.future = self._submit(self._run, task)

    def _run(self, task: _Task) -> Any:
        return task.run(partial(self._lend, task))

    def _lend(self, task: _Task, work: Callable[[], None], count: int, memory: int) -> None:
        count = min(count, self._workers - 1, (task.memlimit - task.memory) // max(memory, 1))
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
        if self._threads or memory <= _SURELY_AVAILABLE:
            return True
        return memory <= self._available_memory

    @cached_property
    def _workers(self) -> int:
        return int(self._threads or available_cores())

    @cached_property
    def _available_memory(self) -> int:
        return available_memory()


def run_in_order(
    jobs: Iterable[Job],
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Generator[Any]:
    """Each job's result. If `jobs` itself raises, the results before that come out first."""
    queue = JobQueue(threads, executor, progress)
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
