"""Transfer many files, coding those of one block side by side.

Other threads only read, and code into memory. Each file is still checked, written and removed by
`transfer`, in order and in the main thread, so errors and signals act as they do on one file.
"""

import contextlib
import io
import itertools
import os
from collections.abc import Callable, Generator, Iterable
from typing import IO, NamedTuple

from kt_coder.jobs.job import Job, Progress, Tick
from kt_coder.jobs.machine import available_cores
from kt_coder.jobs.queue import run_in_order
from kt_coder.jobs.resources import Resources

from ..terminal.progress import ProgressBar
from ..terminal.reporting import EXPECTED_ERRORS
from .request import Request
from .sources import STDIN, for_each, identity
from .transfer import Conversion, is_refused, transfer

# A shorter block takes mostly Python's time, so threads would only queue for the GIL.
WORTH_A_THREAD = 16 << 10


class OnlyBlock(NamedTuple):
    """What a file of one block asks of whoever converts it."""

    size: int  # uncompressed
    memory: int


# None for a file of any other number of blocks.
type BlockFinder = Callable[[IO[bytes]], OnlyBlock | None]


class _Plan(NamedTuple):
    job: Job
    on_thread: bool


class _Converted(NamedTuple):
    source: tuple[int, ...]  # the identity of the file that was read
    totals: tuple[int, int]
    output: bytes


class Batch:
    """The files of a request."""

    def __init__(
        self,
        request: Request,
        resources: Resources,
        convert: Conversion,
        only_block: BlockFinder,
        *,
        compressing: bool,
    ) -> None:
        self._request = request
        self._here = resources.without_executor()  # only a file's blocks go to a cluster
        self._convert = convert
        self._only_block = only_block
        self._compressing = compressing
        self._ready: _Converted | None = None

    def run(self) -> None:
        request = self._request
        with contextlib.ExitStack() as cleanup:

            def pace(names: Iterable[str]) -> Iterable[str]:
                is_single = len(request.files) < 2 and not request.recursive
                if is_single or (self._here.threads or available_cores()) == 1:
                    return names
                return cleanup.enter_context(contextlib.closing(self._look_ahead(names)))

            for_each(
                request.files, self._transfer, self._takes if request.recursive else None, pace
            )

    def _takes(self, name: str) -> bool:
        return bool(self._request.suffix_of(name)) != self._compressing

    def _look_ahead(self, names: Iterable[str]) -> Generator[str]:
        """Each name, with `_ready` set if its output is. A long file gets every thread."""
        planned = ((name, self._plan(name)) for name in names)
        for _, group in itertools.groupby(planned, lambda pair: pair[1] is None):
            run = list(group)
            plans = [plan for _, plan in run if plan]
            if len(plans) < 2:
                yield from (name for name, _ in run)
                continue
            jobs = [job for job, on_thread in plans if on_thread]
            size = sum(job.size for job, _ in plans)
            quiet = self._request.quiet or (self._request.to_stdout and os.isatty(1))
            with (
                ProgressBar(f"{len(plans):,} files", size, quiet) as bar,
                contextlib.closing(run_in_order(jobs, self._here, bar.advance)) as results,
            ):
                for (name, _), (job, on_thread) in zip(run, plans, strict=True):
                    if on_thread:
                        self._ready = next(results)
                    else:
                        bar.advance(job.size)
                    yield name
                    self._ready = None

    def _plan(self, name: str) -> _Plan | None:
        if name == STDIN or not os.path.isfile(name):
            return None
        if is_refused(name, self._request, compressing=self._compressing):
            return None
        with contextlib.suppress(*EXPECTED_ERRORS), open(name, "rb") as source:
            if block := self._only_block(source):
                job = Job(self._convert_in_memory, (name,), os.path.getsize(name), block.memory)
                is_remote = bool(self._request.scheduler)  # then a thread mostly waits
                return _Plan(job, on_thread=is_remote or block.size >= WORTH_A_THREAD)
        return None

    def _convert_in_memory(self, name: str, tick: Tick) -> _Converted | None:
        """None after a failure, which `transfer` then meets in its turn, and reports."""
        with contextlib.suppress(*EXPECTED_ERRORS), open(name, "rb") as source:
            status, sink, done = os.fstat(source.fileno()), io.BytesIO(), 0.0

            def advance(amount: float) -> None:
                nonlocal done
                done += amount
                tick(min(done / max(status.st_size, 1), 1.0))

            return _Converted(
                identity(status), self._convert(source, sink, advance), sink.getvalue()
            )
        return None

    def _transfer(self, name: str) -> None:
        transfer(name, self._request, self._write, compressing=self._compressing)

    def _write(self, source: IO[bytes], sink: IO[bytes], progress: Progress) -> tuple[int, int]:
        ready = self._ready
        if ready is None or ready.source != identity(os.fstat(source.fileno())):
            return self._convert(source, sink, progress)
        sink.write(ready.output)
        return ready.totals
