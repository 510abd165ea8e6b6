"""Share primed mixers among threads. One more is primed only when all the others are busy."""

import os
import threading
from collections.abc import Callable

from kt_coder.dictionaries.message_levels import description_for, usual_description
from kt_coder.dictionaries.messages import LONGEST, MessageCoder
from kt_coder.models.mix.described import Described
from kt_coder.native import forking
from kt_coder.native.memory import Buffer

MOST_LEARNT = 4 << 20  # bytes, from the end of the sample

_MOST_CODERS = 8  # more would only queue for the GIL


class _Seat:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.coder: MessageCoder | None = None


class MessagePool:
    def __init__(self, sample: bytes, level: int) -> None:
        self._learnt, self._level = memoryview(sample)[-MOST_LEARNT:], level
        self._seats = [_Seat() for _ in range(min(os.process_cpu_count() or 1, _MOST_CODERS))]
        self._process = forking.process

    def run[T](
        self, code: Callable[[MessageCoder, Buffer, T], bytes], data: Buffer, how: T
    ) -> bytes:
        """`code` is a method of `MessageCoder`."""
        if self._process != forking.process:  # the threads that had seats are gone
            self._seats = [_Seat() if seat.lock.locked() else seat for seat in self._seats]
            self._process = forking.process
        for seat in self._seats:
            if not seat.lock.locked():
                break
        else:
            seat = self._seats[threading.get_native_id() % len(self._seats)]
        with seat.lock:
            if not seat.coder:
                seat.coder = MessageCoder(description_for(self._learnt, self._level), self._learnt)
            return code(seat.coder, data, how)


def most_coder_bytes(level: int) -> int:
    """Its history and tables, and journals that are at worst a little larger than those."""
    history = MOST_LEARNT + LONGEST + 1
    return history + 9 * Described(usual_description(level)).memory(history) // 4
