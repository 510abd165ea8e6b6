"""A sorted strand's code: its shortened length, where its cursors start, and its runs."""

from array import array

from kt_coder.coder.channel import Channel
from kt_coder.models.sorting.inverse import cursor_count, unsort_block
from kt_coder.models.sorting.model import Sorting
from kt_coder.models.sorting.runs import MARGIN, MAX_STEPS, code_runs, new_runs
from kt_coder.native.forking import no_fork
from kt_coder.native.memory import Buffer, zeros
lazy from kt_coder.models.sorting import forward, shortening


def write_sorted(channel: Channel, data: Buffer, sorting: Sorting) -> None:
    with no_fork:  # their first use imports them
        text, size = forward.new_text(len(data)), len(data)
        shorten = sorting.least_repeat and shortening.shorten
    if shorten:
        size = shorten(data, sorting.least_repeat, sorting.escape, text)
        channel.code_uniform(size - 1, len(data))
    if size == len(data):
        text[:size] = data
    rows = forward.sort_block(text, size, channel.pause)
    _code_ordered(channel, text, size, rows, len(data), sorting)


def read_sorted(channel: Channel, data: Buffer, sorting: Sorting) -> None:
    size = channel.code_uniform(0, len(data)) + 1 if sorting.least_repeat else len(data)
    ordered, rows = zeros(size + MARGIN)[:size], array("q", [0]) * cursor_count(size)
    _code_ordered(channel, ordered, size, rows, len(data), sorting)
    unsort_block(ordered, rows, data if size == len(data) else ordered)
    if size < len(data):
        with no_fork:
            lengthen = shortening.lengthen
        lengthen(ordered, sorting.least_repeat, sorting.escape, data)


def _code_ordered(
    channel: Channel, ordered: Buffer, size: int, rows: array[int], whole: int, sorting: Sorting
) -> None:
    for cursor, row in enumerate(rows):
        rows[cursor] = channel.code_uniform(row, size)
    runs = new_runs(size, whole, sorting.depths, sorting.mixes)
    channel.run(code_runs, runs, ordered, whole, sorting.mixes, steps=MAX_STEPS)
