"""What the objects that hold a stream in mid-flow share."""

import threading
from typing import NoReturn


class OneAtATime:
    """As in `lzma`: calls take turns under `_lock`, and a copy, which would share work, fails."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot copy or pickle a {type(self).__name__}")
