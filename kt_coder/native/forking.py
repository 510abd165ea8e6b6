"""Keep another thread's `os.fork` out of steps that a child could not finish.

A child gets only the thread that forked, so a lock that another thread held stays locked for ever:
LLVM's while it links, and Python's on a module that is being imported.
"""

import os
import threading

no_fork = threading.RLock()

process = os.getpid()  # quicker to read than to ask for


def _enter_child() -> None:
    global process
    process = os.getpid()
    no_fork.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=_enter_child
    )
