"""How much work planning may do. It is counted in bytes, so that a plan never depends on a clock.

The unit is the time to code one fresh byte at the level in hand.
"""

from collections.abc import Callable
from typing import NamedTuple


class Effort(NamedTuple):
    share: float  # of the work of coding the block
    estimate_cost: float  # of each byte
    estimate_share: float  # of a part
    refines: bool = False  # by real trials


EFFORTS = {
    1: Effort(0.025, 4.0, 1 / 256),
    2: Effort(0.035, 3.0, 1 / 128),
    3: Effort(0.045, 2.4, 1 / 64),
    4: Effort(0.05, 1.6, 1 / 48),
    5: Effort(0.064, 1.2, 1 / 32),
    6: Effort(0.08, 0.8, 1 / 16),
    7: Effort(0.2, 0.6, 1 / 12, refines=True),
    8: Effort(0.25, 0.5, 1 / 8, refines=True),
    9: Effort(0.25, 0.4, 1 / 8, refines=True),
}
LEAST_TRIAL = 4096
_SHORT_BLOCK = 1_000_000  # below this, a few milliseconds are lost beside start-up
_MOST_FOR_SHORT_BLOCK = 64_000
_LONGEST = 192 << 10  # excerpt; the estimate takes 150 bytes of memory for each
_SETTING_UP = 2000  # in bytes of excerpt, for each run


class Budget:
    def __init__(self, level: int, size: int, work: int, pause: Callable[[], object]) -> None:
        """`pause` is called before each excerpt's work, and may raise to stop it."""
        self._pause = pause
        self.level, self.effort = level, EFFORTS[level]
        self._left = self.effort.share * work
        if size < _SHORT_BLOCK:
            self._left = max(self._left, min(8 * self.effort.share * size, _MOST_FOR_SHORT_BLOCK))

    def take(self, least: int, wanted: float, cost: float, portion: float = 1.0) -> int:
        """The size of an excerpt, each byte of which costs `cost`; 0 if `least` is too much.

        Beyond `least`, it takes no more than this `portion` of what is left.
        """
        self._pause()
        if (least + _SETTING_UP) * cost > self._left:
            return 0
        size = max(least, int(min(wanted, _LONGEST, portion * self._left / cost - _SETTING_UP)))
        self._left -= (size + _SETTING_UP) * cost
        return size


def trial_size(fresh: int) -> int:
    """For a trial between recipes that differ widely."""
    return max(fresh // 128, min(fresh // 16, 2 * LEAST_TRIAL))
