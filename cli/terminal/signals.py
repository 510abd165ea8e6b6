"""End by a signal, after cleaning up."""

import os
import signal
from types import FrameType
from typing import NoReturn


class Signalled(BaseException):
    """Unwinds the stack, so that partial files are removed before the signal ends the process."""

    def __init__(self, name: str) -> None:
        self.name = name


def unwind_on_signals() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _unwind)


def die_of(name: str) -> NoReturn:
    """Shells and tar tell a signal from a failure by how the process ended."""
    if number := getattr(signal, name, None):
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(1)


def _unwind(number: int, frame: FrameType | None) -> None:
    raise Signalled(signal.Signals(number).name)
