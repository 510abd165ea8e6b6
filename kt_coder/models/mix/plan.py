"""The choices that the encoder makes for a block. They open the payload."""

from enum import IntEnum
from typing import NamedTuple

from kt_coder.coder.channel import Channel
from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models.mix.byte_code import MAX_DEPTH, PLAIN_DEPTHS
from kt_coder.native.memory import Buffer
from kt_coder.transforms.samples import MAX_CHANNELS, MIN_ROW_SAMPLES, rewrite_samples
from kt_coder.transforms.x86 import rewrite_addresses

MAX_ELEMENT = 16
MAX_ROW = 1 << 14
MIN_ROW_ELEMENTS = 3
_KIND_NUMBERS = 64  # leaves room for later releases


class Kind(IntEnum):
    """With the level, this names a description and a filter. Streams store the numbers."""

    TEXT = 0
    PROSE = 1
    DNA = 2
    BINARY = 3
    X86 = 4
    X86_64 = 5
    RECORDS = 6
    SAMPLES = 7
    WIDE_TEXT = 8  # two or four bytes to a character


class Plan(NamedTuple):
    kind: Kind
    element: int = 1  # these three as in `layout.Layout`
    row: int = 0
    origin: int = 0
    depths: tuple[int, ...] = PLAIN_DEPTHS

    @property
    def has_filter(self) -> bool:
        return self.kind in (Kind.X86, Kind.X86_64, Kind.SAMPLES)

    def run_filter(self, data: Buffer, *, undo: bool) -> None:
        """Rewrite `data` in place."""
        if self.kind == Kind.SAMPLES:
            samples = memoryview(data)[self.origin :]
            rewrite_samples(samples, self.element // 2, self.row // 2, undo)
        elif self.has_filter:
            rewrite_addresses(data, len(data), self.kind == Kind.X86_64, undo)


def code_plan(channel: Channel, plan: Plan) -> Plan:
    """Write `plan`, or when decoding read one."""
    number = channel.code_uniform(plan.kind, _KIND_NUMBERS)
    if number >= len(Kind):
        raise UnsupportedError(f"unsupported mixer description {number}")
    kind, element, row, origin, depths = Kind(number), 1, 0, 0, PLAIN_DEPTHS
    if kind in (Kind.RECORDS, Kind.SAMPLES):
        element = channel.code_uniform(plan.element - 1, MAX_ELEMENT) + 1
        row = channel.code_uniform(plan.row, MAX_ROW)
    if kind == Kind.SAMPLES:
        origin = channel.code_uniform(plan.origin, 2)
        if not suits_samples(element, row):
            raise CorruptError(f"samples cannot lie {element} bytes apart in rows of {row}")
    if channel.code_uniform(plan.depths != PLAIN_DEPTHS, 2):
        depths = tuple(channel.code_uniform(depth - 1, MAX_DEPTH) + 1 for depth in plan.depths)
    return Plan(kind, element, row, origin, depths)


def suits_samples(element: int, row: int) -> bool:
    has_rows = row % element == 0 and row >= max(MIN_ROW_ELEMENTS * element, 2 * MIN_ROW_SAMPLES)
    return element % 2 == 0 and element <= 2 * MAX_CHANNELS and (has_rows or row == 0)
