"""The Stubborn rule (Evans, Rajagopalan and Vazirani 1993), for kernels and for Python alike.

A machine's score is phi = c * size - log2 P(the symbols so far). Stubborn keeps the machine that
it holds until another scores a whole bit less, and then takes the first of those that score least.

Scores never fall, so a machine that is behind can be left behind: its old score is a lower bound,
and it need see no more symbols until the held machine's score passes that bound. The choices are
exactly those of scoring every machine at every step.
"""

import math
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from kt_coder.native.kernel import inline
from kt_coder.native.memory import F64s, I64s, Struct, struct

SIZE_COST = 4  # c, in bits for each bit of a machine's size; the theorems need more than 3
MARGIN = 1.0  # bits; with 0 the rule is Max
KEEP = -1
OFF_BOARD = math.inf


def machine_size(index: int) -> int:
    """The size of the machine at `index` of its class, counting from 0: 0, 1, 2, 2, 3, ..."""
    return index.bit_length()


@struct
class Board(Struct):
    """Each entry's last known score, in a knockout tournament that the lowest wins."""

    places: int  # a power of two
    scores: F64s
    seen: I64s  # how many symbols each score covers
    winners: I64s  # of each match; match 1 is the final, and match m follows 2m and 2m + 1


def new_board(scores: Sequence[float], room: int = 0, build: Callable[..., Any] = Board) -> Board:
    """A board on which entries have `scores`, in rising order, with `room` for more."""
    places = 1 << (len(scores) + room - 1).bit_length()
    winners = array("q", [0])
    for depth in range(places.bit_length()):
        winners.extend(range(0, places, places >> depth))
    padded = array("d", scores) + array("d", [OFF_BOARD]) * (places - len(scores))
    return build(places=places, scores=padded, seen=array("q", [0]) * places, winners=winners)


@inline
def post(board: Board, entry: int, score: float, seen: int) -> None:
    """Record an entry's score after `seen` symbols."""
    scores, winners = board.scores, board.winners
    scores[entry] = score
    board.seen[entry] = seen
    match = board.places + entry
    while match > 1:
        opponent = winners[match ^ 1]
        if scores[opponent] < score or (scores[opponent] == score and opponent < entry):
            entry, score = opponent, scores[opponent]
        match >>= 1
        winners[match] = entry


@inline
def next_hypothesis(
    board: Board,
    held_score: float,
    margin: float,
    catch_up: Callable[[Any, int, Any, int], None],
    machines: Any,
    data: Any,
    now: int,
) -> int:
    """The entry to hold after `now` symbols, or `KEEP`.

    `catch_up(machines, entry, data, now)` must show the entry more symbols and post its score.
    """
    while held_score >= board.scores[board.winners[1]] + margin:
        leader = board.winners[1]
        if board.seen[leader] == now:
            return leader
        catch_up(machines, leader, data, now)
    return KEEP
