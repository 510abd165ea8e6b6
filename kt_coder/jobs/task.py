"""A job on its way through a queue."""

from typing import Any
lazy import warnings
lazy from concurrent.futures import Executor, Future

from kt_coder.jobs.job import Job, Progress
from kt_coder.native.sharing import Lender, this_thread


class _Cancelled(Exception):
    pass


class Task:
    def __init__(self, job: Job, progress: Progress | None) -> None:
        self.function, self.size, self.memory = job.function, job.size, job.memory
        self.borrowed_memory = 0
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
