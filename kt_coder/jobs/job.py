"""A piece of work that can run on any thread or executor, and how it reports its progress."""

from collections.abc import Callable
from typing import Any, NamedTuple

# A job calls this with the fraction of its work done. It raises once the job is cancelled.
type Tick = Callable[[float], None]
# Called, from any thread, with each further amount of `Job.size` that is done.
type Progress = Callable[[float], None]


class Job(NamedTuple):
    """The call `function(*arguments, tick)`. On a user's executor `tick` is None."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    size: int = 0  # its share of the progress bar
    memory: int = 0  # the most bytes that it needs on one thread
