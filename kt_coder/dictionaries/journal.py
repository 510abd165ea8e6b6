"""Undo the writes to a table. Copying it for each message would take longer than the coding."""

from kt_coder.native.kernel import inline
from kt_coder.native.lanes import load, store
from kt_coder.native.memory import Buffer, I64s, Struct, U8s, U32s, struct, zeros

LINE = 64


@struct
class Journal(Struct):
    table: U8s
    is_kept: U8s  # for each line, so that the journal never outgrows the table
    count: int
    lines: U32s  # that are kept
    contents: U8s  # that those had


def new_journal(table: Buffer) -> Journal:
    """For a table from `zeros`, which leaves room for a whole last line."""
    lines = -(-table.nbytes // LINE)
    return Journal(
        table=table, is_kept=zeros(lines), lines=zeros(4 * lines), contents=zeros(LINE * lines)
    )


@inline
def keep(journal: Journal, place: int) -> None:
    """Call it before writing to the byte at `place`, or to any other of its line."""
    line = place // LINE
    if not journal.is_kept[line]:
        store(journal.contents, journal.count * LINE, load(journal.table, line * LINE, LINE))
        journal.is_kept[line], journal.lines[journal.count] = 1, line
        journal.count += 1


@inline
def keep_all(journal: Journal, start: int, size: int) -> None:
    for place in range(start, start + size, LINE):
        keep(journal, place)


@inline
def undo(journal: Journal) -> None:
    for index in range(journal.count):
        line = journal.lines[index]
        store(journal.table, line * LINE, load(journal.contents, index * LINE, LINE))
        journal.is_kept[line] = 0
    journal.count = 0


@struct
class Log(Struct):
    """Quicker than a journal for scattered entries. It grows with each write."""

    table: U32s
    count: int
    entries: I64s  # a slot, over what it held


def new_log(table: Buffer, most: int) -> Log:
    return Log(table=table, entries=zeros(8 * most))


@inline
def record(log: Log, slot: int) -> None:
    """Call it before each write."""
    log.entries[log.count] = slot << 32 | log.table[slot]
    log.count += 1


@inline
def unwind(log: Log) -> None:
    while log.count:
        log.count -= 1
        log.table[log.entries[log.count] >> 32] = log.entries[log.count]
