"""Let a job's independent parts run on threads that its queue has no other use for."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

# Runs the function on up to so many threads as they fall idle, if each can have so many bytes.
type Lender = Callable[[Callable[[], None], int, int], None]


class _ThisThread(threading.local):
    lender: Lender | None = None


this_thread = _ThisThread()  # the queue sets its lender, for as long as it runs a job


class _Part[T]:
    result: T

    def __init__(self, call: Callable[[], T]) -> None:
        self.call = call
        self.failure: BaseException | None = None
        self.finished = threading.Event()


def side_by_side[T](calls: Sequence[Callable[[], T]], helpers: int, memory: int) -> list[T]:
    """Their results. They start in order, here and on at most `helpers` other threads.

    Each needs at most `memory` bytes. After a failure no more start.
    """
    if helpers < 1 or this_thread.lender is None:
        return [call() for call in calls]
    parts = [_Part(call) for call in calls]
    waiting = deque(parts)
    try:
        this_thread.lender(partial(_help, waiting), helpers, memory)
        while part := _next_of(waiting):
            part.result = part.call()
            part.finished.set()
    finally:
        waiting.clear()  # so that a helper who comes late holds nothing
    for part in parts:
        part.finished.wait()
        if part.failure:  # and so it comes before any that never started
            raise part.failure
    return [part.result for part in parts]


def _help[T](waiting: deque[_Part[T]]) -> None:
    while part := _next_of(waiting):
        try:
            part.result = part.call()
        except BaseException as error:
            part.failure = error
            waiting.clear()
        part.finished.set()


def _next_of[T](waiting: deque[_Part[T]]) -> _Part[T] | None:
    with contextlib.suppress(IndexError):
        return waiting.popleft()
    return None
