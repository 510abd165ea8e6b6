"""Look for elements and rows in a part that may have them."""

from kt_coder.models.mix.presets import Kind
from kt_coder.planning.kinds import kind_of, may_be_pixels
from kt_coder.planning.parts import Part, Span
from kt_coder.planning.periods import find_grid

_ENOUGH_FOR_ROWS = 128 << 10


def recognise(part: Part) -> None:
    """Set its kind and its grid, once."""
    if not part.is_recognised:
        part.is_recognised, part.kind = True, kind_of(part)
        if part.kind in (Kind.BINARY, Kind.NOISE) or may_be_pixels(part):
            part.grid = find_grid(part.block[slice(*_longest_telling(part))])


def _longest_telling(part: Part) -> Span:
    """A repeat would pass for a row."""
    start, stop = part.telling().longest()
    return (start, stop) if stop - start >= _ENOUGH_FOR_ROWS else part.longest()
