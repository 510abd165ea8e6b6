"""Read and write all that was asked for. Pipes, sockets and non-blocking files may do less."""

import io
import time
from typing import Any
lazy import select

_MOST_AT_ONCE = 64 << 20  # files allocate what is asked for, and a forged header may ask for more
_RETRY_SECONDS = 0.01


def read_fully(file: Any, size: int) -> bytes:
    """`size` bytes, or fewer only at the end."""
    pieces = []
    while size:
        try:
            piece = file.read(min(size, _MOST_AT_ONCE))
        except BlockingIOError:
            piece = None
        if piece is None:
            wait_for(file, writing=False)
        elif piece:
            pieces.append(piece)
            size -= len(piece)
        else:
            break
    return b"".join(pieces)


def write_all(file: Any, data: bytes) -> None:
    rest: bytes | memoryview = data
    while rest:
        try:
            count = file.write(rest)
        except BlockingIOError as error:
            count = getattr(error, "characters_written", 0)
        if type(count) is not int:
            if not isinstance(file, io.RawIOBase):
                return  # many a file-like object takes everything and returns nothing
            count = 0
        if not count:
            wait_for(file, writing=True)
        rest = memoryview(rest)[count:]


def wait_for(file: Any, *, writing: bool) -> None:
    """Until the file is ready, or for a moment."""
    try:
        poll = select.poll()
        poll.register(file, select.POLLOUT if writing else select.POLLIN)
    except AttributeError, OSError, TypeError:  # Windows, or no descriptor
        time.sleep(_RETRY_SECONDS)
    else:
        poll.poll(1000 * _RETRY_SECONDS)
