"""Keep the engines that short strands have used. Wiping one is ten times as quick as making one."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

from kt_coder.models.mix.chunks import Chunks, fit_chunks, new_chunks
from kt_coder.models.mix.counters import counter_table_bits
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.gate import gate_table_bits
from kt_coder.models.mix.matches import match_table_bits
from kt_coder.native.memory import Struct, address

LONGEST = 16 << 10  # bytes of a strand

_MOST_BYTES = 4 << 20  # of an engine's tables; more take longer to wipe than to map afresh
_SHELVES = 16
_PATIENCE = 2
_WORTH_MEMSET = 8 << 10


class _Spare:
    """An engine, and what it takes to put it back as it is now."""

    def __init__(self, chunks: Chunks, buffers: list[memoryview]) -> None:
        self.chunks = chunks
        self._copies, self._zeros = [], []
        for view in buffers:
            if len(copy := bytes(view)) >= _WORTH_MEMSET and copy == bytes(len(copy)):
                self._zeros.append((address(view), 0, len(view)))
            else:
                self._copies.append((view, copy))

    def wipe(self) -> None:
        for view, copy in self._copies:
            view[:] = copy
        for span in self._zeros:
            ctypes.memset(*span)


class _Shelf:
    """The spares for one description, and the sizes that give it the same tables."""

    def __init__(self) -> None:
        self.spares: list[_Spare] = []
        self.misses = 0
        self.is_too_large = False


def with_chunks(description: Description, size: int, use: Callable[[Chunks], None]) -> None:
    """Call `use` with what `new_chunks` gives, or its equal."""
    if size > LONGEST:
        return use(new_chunks(description, size))
    shelf = _shelf(_likeness(description, size))
    try:
        spare = shelf.spares.pop()
    except IndexError:
        chunks = new_chunks(description, size)
        shelf.misses += 1
        # Most are never wanted again, as in the planner's trials.
        if shelf.misses <= _PATIENCE or shelf.is_too_large:
            return use(chunks)
        if sum(map(len, buffers := list(buffers_of(chunks)))) > _MOST_BYTES:
            shelf.is_too_large = True
            return use(chunks)
        spare = _Spare(chunks, buffers)
    else:
        spare.wipe()
        fit_chunks(spare.chunks, description, size)
    use(spare.chunks)
    shelf.spares.append(spare)


def buffers_of(owner: Any, is_inner: bool = False) -> Iterator[memoryview]:
    """All that a kernel could write through it. An inner struct's own bytes lie in the outer."""
    if not is_inner and not (view := memoryview(owner)).readonly and view.nbytes:
        yield view.cast("B")
    for value in getattr(owner, "__dict__", {}).values():
        for each in value if isinstance(value, list) else [value]:  # see `array_of`
            yield from buffers_of(each, isinstance(each, Struct))


@functools.lru_cache(4096)
def _likeness(description: Description, size: int) -> tuple[object, ...]:
    """All that `new_engine` makes of its arguments."""
    tables = counter_table_bits(description, size), match_table_bits(description, size)
    return description, size.bit_length(), gate_table_bits(size), *tables


@functools.lru_cache(_SHELVES)
def _shelf(likeness: tuple[object, ...]) -> _Shelf:
    return _Shelf()
