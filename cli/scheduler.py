"""Where jobs run: the `-T` and `--scheduler` options, and the connection to a Dask cluster."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from kt_coder.errors import KTError
from kt_coder.extras import require

if TYPE_CHECKING:
    from concurrent.futures import Executor

_TIMEOUT_SECONDS = 4

threads_option = click.option(
    "-T",
    "--threads",
    type=click.IntRange(min=0),
    metavar="N",
    help="Run N jobs at once. Default, or 0: every core, as far as memory allows.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the jobs on the Dask cluster at ADDRESS."
)


class Workers(NamedTuple):
    """The `threads` and `executor` arguments of the library's functions."""

    threads: int | None
    executor: "Executor | None"


@contextlib.contextmanager
def workers(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    """This machine's threads, or else the cluster's."""
    if scheduler is None:
        yield Workers(threads, None)
        return
    with _connect(scheduler) as client:
        try:
            client.wait_for_workers(1, timeout=_TIMEOUT_SECONDS)
        except TimeoutError:
            raise KTError(f"the Dask scheduler at {scheduler} has no workers") from None
        # Impure jobs are not hashed, and two equal blocks stay two jobs.
        yield Workers(threads or sum(client.nthreads().values()), client.get_executor(pure=False))


def _connect(address: str) -> Any:
    distributed = require("distributed", "dask")
    try:
        return distributed.Client(address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KTError(f"cannot reach a Dask scheduler at {address}: {error}") from error
