"""Choose a block's plan. Quick looks at a sample nominate; where several fit, a trial decides.

Only the encoder runs this, so it can change without touching the format.
"""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterator

from kt_coder.models.mix.plan import MIN_ROW_ELEMENTS, Kind, Plan, suits_samples
from kt_coder.native.memory import Buffer
from kt_coder.planning import periods

_SAMPLE_SIZE = 1 << 14
_TRIAL_SHARE = 256  # a trial covers one part in this many
_TRIAL_PIECES = 4
_RGB = 3
_CONTROLS = bytes(range(32)).translate(None, b"\t\n\r\x0c\x1b")
_OF_PROSE = f"{string.ascii_letters} ,.\r\n".encode() + bytes(range(128, 256))


def choose_plan(data: Buffer, trial_size: Callable[[Buffer, Plan], int]) -> Plan:
    candidates = _candidates(data)
    if len(candidates) == 1:
        return candidates[0]
    element, row = max(plan.element for plan in candidates), max(plan.row for plan in candidates)
    piece = max(len(data) // (_TRIAL_SHARE * _TRIAL_PIECES), 4096, 6 * row)
    excerpt = _pieces(data, _TRIAL_PIECES, piece, 2 * max(row, element))
    return min(candidates, key=lambda plan: trial_size(excerpt, plan))


def byte_counts(data: Buffer) -> list[int]:
    """A histogram of a sample."""
    counts = Counter(_sample(data))
    return [counts[byte] for byte in range(256)]


def _candidates(data: Buffer) -> list[Plan]:
    sample = _sample(data)

    def share(members: bytes) -> float:
        return 1 - len(sample.translate(None, members)) / max(len(sample), 1)

    if share(_CONTROLS) < 0.03:
        if share(b"ACGTNacgtn\n") > 0.9:
            return [Plan(Kind.DNA)]
        is_prose = share(_OF_PROSE) > 0.94 and share(b" ") < 0.22
        as_text = Plan(Kind.PROSE if is_prose else Kind.TEXT)
        # A bright image has few control bytes too, but it lacks the blanks.
        return [as_text] if share(b" \t\n") > 0.03 else [as_text, *_periodic_plans(data)]
    if _is_wide_text(data):
        return [Plan(Kind.WIDE_TEXT)]
    candidates = [Plan(_binary_kind(data))]
    if share(_OF_PROSE[:-128] + string.digits.encode()) > 0.5:
        candidates.append(Plan(Kind.TEXT))
    return [*candidates, *_periodic_plans(data)]


def _periodic_plans(data: Buffer) -> Iterator[Plan]:
    if found := len(data) >= periods.MIN_SIZE and periods.find_periods(data):
        element, row = found
        yield Plan(Kind.RECORDS, element, row or MIN_ROW_ELEMENTS * element)
        if element == 1 and row % _RGB == 0 and row >= MIN_ROW_ELEMENTS * _RGB:
            yield Plan(Kind.RECORDS, _RGB, row)  # in dull colours, the channels look alike
        for each in sorted({0, row}):
            if suits_samples(element, each):
                yield Plan(Kind.SAMPLES, element, each, _sample_origin(data, element))


def _is_wide_text(data: Buffer) -> bool:
    """Whether it reads as UTF-16 or UTF-32 with spaces or line ends between its words."""
    excerpt = _pieces(data, 16, 256, 4)
    for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = excerpt.decode(encoding, errors="replace")
        blanks = text.count(" ") + text.count("\n")
        if 50 * blanks > len(text) > 100 * sum(map(_is_never_text, text)):
            return True
    return False


def _is_never_text(char: str) -> bool:
    """By code point, since `isprintable` changes with Python's version of Unicode."""
    return char < "\t" or "\x0e" <= char < " " or "\ue000" <= char <= "\uf8ff" or char == "\ufffd"


def _binary_kind(data: Buffer) -> Kind:
    excerpt = _pieces(data, 32, 4096, 1)
    calls = len(re.findall(rb"\xe8(?s:..)(?:\0\0|\xff\xff|[\1-\x7f]\0|[\x80-\xfe]\xff)", excerpt))
    if calls * 1000 <= len(excerpt):
        return Kind.BINARY
    loads = len(re.findall(rb"\x48[\x8b\x8d][\x05\x0d\x15\x35\x3d]", excerpt))
    return Kind.X86_64 if loads * 20 > calls else Kind.X86


def _sample_origin(data: Buffer, element: int) -> int:
    """Low bytes change more often than high ones."""
    excerpt = _pieces(data, 32, 256, 2)
    changes = [here != there for here, there in zip(excerpt[element:], excerpt, strict=False)]
    return int(sum(changes[1::2]) > sum(changes[::2]))


def _sample(data: Buffer) -> bytes:
    return _pieces(data, _SAMPLE_SIZE // 64, 64, 1)


def _pieces(data: Buffer, count: int, size: int, alignment: int) -> bytes:
    """`count` evenly spread pieces of about `size` bytes, cut at multiples of `alignment`."""
    size += -size % alignment
    if len(data) <= count * size:
        return bytes(data)
    middles = (len(data) * (2 * index + 1) // (2 * count) for index in range(count))
    starts = ((middle - size // 2) // alignment * alignment for middle in middles)
    return b"".join(data[start : start + size] for start in starts)
