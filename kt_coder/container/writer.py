"""Cut input into blocks, code them, and chain them into a stream."""

import functools
from collections.abc import Callable
from typing import Any
lazy from concurrent.futures import Executor

from kt_coder.container.blocks import encoding_job
from kt_coder.container.header import MAX_BLOCK_SIZE, Block, Header
from kt_coder.container.jobs import JobQueue, Progress
from kt_coder.container.limits import memory_needed, require_memory
from kt_coder.errors import OptionError
from kt_coder.models import registry
from kt_coder.models.base import Model
from kt_coder.native.memory import Buffer

DEFAULT_LEVEL = 5
MIN_BLOCK_SIZE = 1 << 10


def choose_model(level: int, model: str | Model | None) -> Model:
    if model is None or model == "mix":
        return _parse(f"mix:level={level}")
    if level != DEFAULT_LEVEL:
        raise OptionError(f"give a level or the model {model}, not both: levels belong to mix")
    if isinstance(model, str):
        return _parse(model)
    # A subclass inherits its parent's name, and would write blocks that the parent cannot read.
    name = getattr(model, "name", "")
    if name not in registry.MODELS or type(model) is not registry.model_class(name):
        raise OptionError(f"files hold built-in models only; code with {model!r} through Encoder")
    return model


_parse = functools.lru_cache(registry.parse)


def choose_block_size(model: Model, block_size: int | None, memlimit: int) -> int:
    """Writing obeys the same limit as reading, so that what is written can be read."""
    size = model.block_size if block_size is None else block_size
    if not hasattr(size, "__index__") or not MIN_BLOCK_SIZE <= size <= MAX_BLOCK_SIZE:
        raise OptionError(f"the block size is from 1 KiB to 1 GiB, not {size!r} bytes")
    size = int(size)
    require_memory(memory_needed(model, size, size), memlimit, f"a block of {size} bytes")
    return size


def as_bytes(data: Buffer) -> memoryview:
    """The bytes of any buffer, in C order, copied only if they do not lie that way."""
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


class StreamWriter:
    """Passes one stream to `emit`, in pieces. The bytes do not depend on how the input arrives.

    Any error closes it with the stream unfinished, so a lost block cannot go unnoticed.
    """

    def __init__(
        self,
        emit: Callable[[bytes], Any],
        model: Model,
        block_size: int,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._model = model
        self._block_size = block_size
        self._emit = emit
        self._queue = JobQueue(threads, executor, progress)
        self._filling = bytearray()
        self._previous: Block | None = None
        self.closed = False

    @property
    def totals(self) -> tuple[int, int]:
        """The original and the coded bytes of the blocks emitted so far."""
        last = self._previous
        return (last.header.offset + last.header.size, last.end) if last else (0, 0)

    def write(self, data: Buffer) -> int:
        """Take a copy of `data`, and return its length in bytes."""
        view = as_bytes(data)
        if self.closed or len(self._filling) + len(view) > self._block_size:
            self._feed(view, final=False)
        else:
            self._filling += view
        return len(view)

    def finish(self, data: Buffer = b"") -> None:
        """End the stream with `data`, which is coded where it lies."""
        self._feed(as_bytes(data), final=True)
        self.close()

    def close(self) -> None:
        """Stop all work. Without `finish`, readers will find the stream truncated."""
        self.closed = True
        self._filling = bytearray()
        self._queue.cancel()

    def _feed(self, view: memoryview, final: bool) -> None:
        if self.closed:
            raise ValueError("the stream has been finished, or has failed")
        try:
            # A full block waits for one more byte, to learn whether it is the last.
            while len(view) > (room := self._block_size - len(self._filling)):
                self._put(view[:room], borrow=final, last=False)
                view = view[room:]
                while self._queue.must_take():
                    self._append(*self._queue.take())
            if final:
                self._put(view, borrow=True, last=True)
                while self._queue:
                    self._append(*self._queue.take())
            else:
                self._filling += view
        except BaseException:
            self.close()
            raise

    def _put(self, tail: memoryview, borrow: bool, last: bool) -> None:
        data: Buffer = tail
        if self._filling or not borrow:
            self._filling += tail
            data, self._filling = self._filling, bytearray()
        self._queue.put(encoding_job(self._model, data, last))

    def _append(self, unlinked: Header, payload: bytes) -> None:
        header = unlinked.linked(self._previous)
        packed = header.pack()
        self._previous = Block(header, header.distance, header.distance + len(packed))
        self._emit(packed)
        self._emit(payload)
