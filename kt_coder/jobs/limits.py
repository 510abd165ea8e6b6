"""How much memory a block needs, and how much memory and output a caller allows."""

import functools
import sys

from kt_coder.errors import LimitError, OptionError
from kt_coder.models.base import Model
from kt_coder.native.memory import Buffer

DEFAULT_MEMLIMIT = 2 << 30  # for one block; twice what level 9 needs
NO_LIMIT = sys.maxsize
_LONG_BLOCK = 1 << 16  # a shorter one unpacks to too little to matter


@functools.lru_cache  # the answer for the mixer takes as long as coding a few bytes
def memory_needed(model: Model, size: int, payload_size: int) -> int:
    """Tables, the original bytes, the payload and the coder's padded copy of it."""
    return model.memory(size) + size + 2 * payload_size


@functools.lru_cache
def memory_to_write(model: Model, size: int) -> int:
    """No less than reading the block can need."""
    return model.memory_to_write(size) + 3 * size


def memory_to_write_data(model: Model, data: Buffer) -> int:
    """The same, with any unpacking that this very block may call for."""
    to_unpack = model.memory_to_unpack(data) if len(data) >= _LONG_BLOCK else 0
    return max(memory_to_write(model, len(data)), to_unpack)


@functools.lru_cache  # so that the caches above see the same model again
def limited_to(model: Model, memlimit: int) -> Model:
    """Its form that unpacks no more than the limit allows. The default allows all that it would."""
    return model.limited_to(memlimit) if memlimit < DEFAULT_MEMLIMIT else model


def checked_limit(limit: float | None, name: str) -> int:
    """A user's limit in bytes. None is no limit."""
    if limit is None:
        return NO_LIMIT
    if not hasattr(limit, "__float__") or not limit >= 0:
        raise OptionError(f"{name} is a number of bytes or None, not {limit!r}")
    return NO_LIMIT if float(limit) >= NO_LIMIT else int(limit)


def require_memory(need: int, memlimit: int, subject: str) -> None:
    if need > memlimit:
        raise LimitError(
            f"{subject} needs {-(-need >> 20)} MiB of memory, over the limit of "
            f"{memlimit >> 20} MiB; raise it with --memlimit (memlimit= in Python)"
        )


def require_room(output: int, max_output: int, position: int) -> None:
    """`output` counts the block at `position` and all before it."""
    if output > max_output:
        raise LimitError(
            f"the block at byte {position} would take the output to {output} bytes, "
            f"over the limit of {max_output}"
        )
