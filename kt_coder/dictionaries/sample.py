"""A dictionary's bytes, and what is worked out from them once, when it is first needed."""

import functools
import hashlib
from typing import Any

from kt_coder.dictionaries.copy_finder import Index, new_index
from kt_coder.dictionaries.message_pool import MOST_LEARNT, MessagePool
from kt_coder.errors import LimitError

LARGEST = 2 << 30  # bytes; the index holds 32-bit entries
NAME_SIZE = 4


class Sample:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.name = hashlib.sha256(data).digest()[:NAME_SIZE]
        self._pools: dict[int, MessagePool] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _received if len(self.data) <= MOST_LEARNT else Sample, (self.data,)

    @functools.cached_property
    def index(self) -> Index:
        return new_index(self.data)

    def messages(self, level: int) -> MessagePool:
        pool = self._pools.get(level)
        return pool or self._pools.setdefault(level, MessagePool(self.data, level))


@functools.lru_cache(4)
def _received(data: bytes) -> Sample:
    """A worker is sent the sample with every job, and should not have to learn it every time."""
    return Sample(data)


def require_size(size: int) -> None:
    if size > LARGEST:
        raise LimitError(f"a dictionary has at most {LARGEST >> 30} GiB")
