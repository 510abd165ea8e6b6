"""constriction has no wheel for Python 3.15, so it runs in a second interpreter and times itself.

python3.14 -m venv .peer && .peer/bin/pip install constriction numpy
"""

import pickle
import subprocess
from pathlib import Path
from typing import Any


class Peer(subprocess.Popen[bytes]):
    """It works only while the caller waits, so the two never compete for a core."""

    def __init__(self, python: str) -> None:
        script = Path(__file__).with_name("constriction_jobs.py")
        super().__init__([python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def load(self, job: str, symbols: Any, *parameters: Any) -> int:
        """Check the round trip of a job in `constriction_jobs.py`, and return its bits."""
        return int(self._ask("load", job, symbols, *parameters))

    def seconds(self, direction: str, messages: int = 1) -> float:
        """The CPU time to "encode" or "decode" the loaded job, averaged over `messages`."""
        return float(self._ask("seconds", direction, messages))

    def _ask(self, *request: Any) -> bytes:
        assert self.stdin and self.stdout
        pickle.dump(request, self.stdin)
        self.stdin.flush()
        return self.stdout.readline()
