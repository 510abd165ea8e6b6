"""A progress bar on stderr. It appears only on a terminal, and only once the work proves long."""

import sys
import threading
import time
from typing import Any, Self

lazy from rich import progress
lazy from rich.console import Console

from .reporting import printable

_DELAY_SECONDS = 0.5


class ProgressBar:
    """Shows bytes done, rate and time left. `total` is None where it is unknown, as in a pipe."""

    def __init__(self, label: str, total: int | None, quiet: bool = False) -> None:
        self._label, self._total = label, total
        self._enabled = not quiet and sys.stderr is not None and sys.stderr.isatty()
        self._start_at = time.monotonic() + _DELAY_SECONDS
        self._lock = threading.Lock()
        self._done = 0.0
        self._display: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._enabled = False
            if self._display:
                self._display.stop()

    def advance(self, amount: float) -> None:
        """Count `amount` more bytes as done. Any thread may call it."""
        with self._lock:
            self._done += amount
            if self._enabled and time.monotonic() >= self._start_at:
                if self._display is None:
                    self._show()
                self._display.update(self._task, completed=self._done)

    def _show(self) -> None:
        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn() if self._total else progress.TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._display.add_task(
            printable(self._label), total=self._total, completed=self._done
        )
        self._display.start()
