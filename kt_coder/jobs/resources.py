"""Where a caller lets jobs run, and in how much memory."""

lazy from concurrent.futures import Executor

from kt_coder.errors import OptionError
from kt_coder.jobs.limits import DEFAULT_MEMLIMIT, checked_limit


class Resources:
    """The options `threads`, `executor` and `memlimit`, checked.

    `threads` is how many jobs run at once: by default one for each core, as far as memory allows.
    With an `executor`, it says how many workers to keep busy. `memlimit` is for each job, with any
    threads that it borrows.
    """

    def __init__(
        self,
        threads: int | None = None,
        executor: Executor | None = None,
        memlimit: int | None = DEFAULT_MEMLIMIT,
    ) -> None:
        if threads is not None and (not hasattr(threads, "__index__") or threads < 0):
            raise OptionError(f"threads is a whole number from 0 up, not {threads!r}")
        self.threads, self.executor = threads, executor
        self.memlimit = checked_limit(memlimit, "memlimit")

    def without_executor(self) -> Resources:
        return Resources(self.threads, None, self.memlimit)
