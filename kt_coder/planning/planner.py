"""The way in. A short block gets one preset, and loads none of the rest."""

from collections.abc import Callable, Sequence

from kt_coder.native.arrays import Array
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer
from kt_coder.planning.short_blocks import SHORT_BLOCK, plan_short_block
from kt_coder.segments.plan import Plan
lazy from kt_coder.planning.long_blocks import plan_long_block


def plan_block(
    data: Buffer,
    level: int,
    pause: Callable[[], object] = lambda: None,
    arrays: Sequence[Array] = (),
) -> Plan:
    """`pause` is called now and then, and may raise to stop the work."""
    if len(data) < SHORT_BLOCK:
        return plan_short_block(data, level)
    with no_fork:
        plan = plan_long_block  # its first use imports it
    return plan(data, level, pause, arrays)
