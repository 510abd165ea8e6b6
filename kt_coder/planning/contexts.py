"""Fit a description's contexts to a part, by the estimate."""

from kt_coder.models.mix import features as f
from kt_coder.models.mix import presets as p
from kt_coder.models.mix.description import Bits, Context
from kt_coder.models.mix.presets import Kind, last, recent
from kt_coder.native.memory import Buffer
from kt_coder.planning.choice import Choice
from kt_coder.planning.estimate import Estimate

# The real gain is about half of the estimated one, and is lost in noise below these.
_LEAST_GAIN = 0.08  # as a share of the loss, divided among the contexts
_LEAST_GAIN_IN_DOUBT = 0.24  # on text whose long contexts pay over the whole, but not in an excerpt
_LUCK = 50  # in bits, over all the probes
_MAX_SWAPS = 6

# Those whose swaps really gained most, on a few hundred assorted files.
_FOR_ANY: list[Context] = [
    (p.AFTER_PAIR,),
    (last(3, f.FOLLOWERS), last(1)),
    (Bits(f.FOLLOWERS, 0xFF << 32), last(1)),
    (p.GRADED_BYTE,),
    (p.EXPECTED_BYTE, last(2)),
    (last(6, f.SHAPE),),
    (recent(0xFFFFFFFF << 32),),
    (last(4),),
]
_FOR_TEXT: list[Context] = [
    (p.COLUMN, last(1, f.SHAPE)),
    (Bits(f.ABOVE, 0xFF0000FF), last(1)),
    (Bits(f.TOKEN),),
    (last(1, f.ABOVE), p.COLUMN),
    (last(3),),
]
_FOR_BINARY: list[Context] = [
    *((recent(mask),) for mask in (0xF0F0F0, 0xFF00FF00, 0xFFFF0000, 0xFF000000, 0xFF00, 0xFFFF)),
    (Bits(f.OLDER, 0xFF << 48 | 0xFF), last(1)),
    (last(8), last(4, f.OLDER)),
    (last(3),),
]
_FOR_ROWS: list[Context] = [
    (last(1, f.GRID), last(1)),
    (Bits(f.GRID, 0xFF0000), p.PLACE_IN_ELEMENT),
    (last(2), p.PLACE_IN_ELEMENT),
    (p.COLUMN, last(1)),
    (Bits(f.GRID, 0xFF00), p.PLACE_IN_ELEMENT),
]
POOLS = {
    **dict.fromkeys((Kind.TEXT, Kind.PROSE), _FOR_ANY + _FOR_TEXT),
    **dict.fromkeys((Kind.BINARY, Kind.WIDE_TEXT), _FOR_ANY + _FOR_BINARY),
    Kind.RECORDS: _FOR_ANY + _FOR_ROWS + _FOR_BINARY,
}


def fitted_contexts(excerpt: Buffer, choice: Choice, has_many_repeats: bool) -> tuple[Context, ...]:
    """Swap a context for a better one, for as long as the gain is clear."""
    usual = choice.description
    pool = list(dict.fromkeys([*usual.contexts, *POOLS[choice.kind]]))
    estimate = Estimate(excerpt, usual, pool)
    chosen = (1 << len(usual.contexts)) - 1
    is_in_doubt = choice.kind is Kind.PROSE or (choice.kind is Kind.TEXT and has_many_repeats)
    least_gain = _LEAST_GAIN_IN_DOUBT if is_in_doubt else _LEAST_GAIN
    least_gain /= len(usual.contexts)
    for _ in range(_MAX_SWAPS):
        loss, toggled = estimate.losses(chosen)
        wider = chosen | 1 << min(_members(~chosen, pool), key=toggled.__getitem__)
        without = estimate.losses(wider)[1]
        dropped = min(_members(wider, pool), key=without.__getitem__)
        if loss - without[dropped] <= least_gain * loss + _LUCK / max(estimate.probes, 1):
            break
        chosen = wider ^ 1 << dropped
    return tuple(pool[index] for index in _members(chosen, pool))


def _members(bits: int, pool: list[Context]) -> list[int]:
    return [index for index in range(len(pool)) if bits >> index & 1]
