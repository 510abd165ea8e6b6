"""Send a dictionary to a Dask cluster once, and not with every block."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from kt_coder.dictionaries.sample import Sample


class SampleSharing(Executor):
    """Jobs name a sample that the cluster holds, so each worker also indexes it only once."""

    def __init__(self, client: Any, executor: Executor) -> None:
        self._client, self._executor = client, executor
        self._held: dict[Sample, Any] = {}

    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        given = tuple(self._on_cluster(x) if isinstance(x, Sample) else x for x in given)
        return self._executor.submit(function, *given, **named)

    def _on_cluster(self, sample: Sample) -> Any:
        if sample not in self._held:
            # Unlike scattered data, a job's result is made again if its worker dies.
            self._held[sample] = self._client.submit(_itself, sample, pure=False)
        return self._held[sample]


def _itself(sample: Sample) -> Sample:
    return sample
