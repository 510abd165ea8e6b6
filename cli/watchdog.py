"""Give up on a Dask cluster whose workers have all gone. Dask itself would wait for ever."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import click

from .terminal.reporting import tell

_GRACE_SECONDS = 20  # for a worker to be restarted
_POLL_SECONDS = 0.5


class WatchedCluster(Executor):
    """`may_start_empty` lets jobs wait for the first worker however long that takes."""

    def __init__(self, client: Any, may_start_empty: bool) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)  # so that equal blocks stay two jobs
        self._has_had_workers = not may_start_empty
        self._program = click.get_current_context().find_root().command.name
        self._waiting: set[Future[Any]] = set()
        self._finished = threading.Event()
        self.gave_up = False
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future = self._executor.submit(function, *given, **named)
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._finished.set()

    def _watch(self) -> None:
        deadline = None
        with contextlib.suppress(Exception):  # a lost scheduler fails the jobs themselves
            while not self._finished.is_set():
                if not self._is_stranded():
                    deadline = None
                elif deadline is None:
                    deadline = time.monotonic() + _GRACE_SECONDS
                    tell(f"{self._program}: no Dask worker is left; waiting {_GRACE_SECONDS} s")
                elif time.monotonic() > deadline:
                    self.gave_up = True
                    # Cancelling through Dask misses a job whose result was being fetched.
                    for future in self._waiting.copy():
                        future.cancel()
                self._finished.wait(_POLL_SECONDS)

    def _is_stranded(self) -> bool:
        has_workers = bool(self._client.nthreads())
        self._has_had_workers |= has_workers
        return self._has_had_workers and not has_workers and bool(self._waiting)
