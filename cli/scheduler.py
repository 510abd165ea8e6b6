"""Where jobs run: on this machine's threads, or on the Dask cluster that `--scheduler` names."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any
lazy import asyncio
lazy import logging

from kt_coder.errors import KTError
from kt_coder.extras import require
from kt_coder.jobs.resources import Resources

lazy from .cluster_samples import SampleSharing
lazy from .watchdog import WatchedCluster

_TIMEOUT_SECONDS = 4


@contextlib.contextmanager
def workers(threads: int | None, scheduler: str | None, memlimit: int) -> Iterator[Resources]:
    if scheduler is None:
        yield Resources(threads, None, memlimit)
        return
    with _connect(scheduler) as client, WatchedCluster(client, bool(threads)) as cluster:
        try:
            executor = SampleSharing(client, cluster)
            yield Resources(threads or _count_threads(client), executor, memlimit)
        except Exception as error:
            if cluster.gave_up:
                raise KTError(f"the Dask cluster at {scheduler} lost its last worker") from error
            if not _is_from_cluster(error):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise KTError(f"the Dask cluster at {scheduler} failed: {cause}") from error


def _connect(address: str) -> Any:
    distributed = require("distributed", "dask")
    logging.disable()  # Dask logs a traceback for each failure that we report in a line

    async def greet() -> None:
        # Dask's own timeout leaves out the handshake, so a port that is not its own would hang.
        security = distributed.Security().get_connection_args("client")
        connecting = distributed.comm.connect(address, **security)
        await (await asyncio.wait_for(connecting, _TIMEOUT_SECONDS)).close()

    try:
        asyncio.run(greet())
        return distributed.Client(address, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except Exception as error:  # whatever else answers there can make Dask raise anything
        cause = str(error) or f"no answer in {_TIMEOUT_SECONDS} seconds"
        raise KTError(f"cannot reach a Dask scheduler at {address}: {cause}") from error


def _count_threads(client: Any) -> int:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not (count := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            raise KTError("the Dask scheduler has no workers; start some, or give -T to wait")
        time.sleep(0.1)
    return count


def _is_from_cluster(error: Exception) -> bool:
    """A lost scheduler, a job that kills every worker, or a worker without kt-coder."""
    package = type(error).__module__.partition(".")[0]
    return package in ("distributed", "concurrent") or isinstance(error, ImportError)
