"""The hash table of buckets that all contexts share, and the rows of inputs that they give.

A context picks a cache line, which holds two buckets. Lines are requested well before they are
read, and reading changes nothing, so a prediction can be made without committing to it. The
bookkeeping runs in lanes too, for a group of contexts at a time.
"""

from collections.abc import Sequence
from typing import Annotated, Any

from kt_coder.models.mix.buckets import (
    CHECK,
    HISTORY,
    LAST_NIBBLE,
    NEXT_HISTORY,
    REACH,
    STEP_SIZES,
    counted,
    leans,
)
from kt_coder.models.mix.description import Bits, Context, Description
from kt_coder.models.mix.features import KNOWN, KNOWN_COUNT
from kt_coder.models.mix.hashing import SCRAMBLE_32, hash_pair, table_bits
from kt_coder.models.mix.logistic import stretch
from kt_coder.models.mix.mixer import GROUP, Mixer, add_row, place_of
from kt_coder.models.mix.nibbles import LANES, NO_NIBBLE, path_of
from kt_coder.native.kernel import inline
from kt_coder.native.lanes import Lanes, lane_numbers, load, mask_bits, multiply_q15, repeat, store
from kt_coder.native.memory import (
    I16s,
    I64s,
    Pointer,
    Struct,
    U8s,
    U32s,
    struct,
    struct_array,
    zeros,
)
from kt_coder.native.scalars import count_ones, prefetch, select

_LINE_BITS = 6
_ROOMY = 15 << 20
_VOTE = 3 << 11  # as a logit, 1.5


@struct
class _Context(Struct):
    first: int
    first_mask: int
    second: int
    second_mask: int


type Contexts = Annotated[Any, Pointer(_Context)]


@struct
class Counters(Struct):
    count: int
    contexts: Contexts
    table: I16s
    line_shift: int
    unused: int  # a bucket past the last line, which stays zero
    count_limit: int
    step_sizes: U8s
    reach: U8s
    next_history: U8s
    # For each context:
    hashes: U32s
    lines: U32s
    checks: U32s
    sources: U32s  # the bucket read: the context's own, or `unused`
    targets: U32s  # the bucket to write
    headers: U32s
    last_nibbles: U32s


def counter_table_bits(description: Description, size: int) -> int:
    lookups = size * len(description.contexts)
    # Past the size of the CPU's cache, room for every context costs more time than it saves bytes.
    wanted = max(min(32 * lookups, _ROOMY), description.tables.bytes_per_lookup * lookups)
    return table_bits(wanted, description.tables.counter_bits)


def context_structs(contexts: Sequence[Context]) -> Contexts:
    structs = struct_array(_Context, len(contexts))
    for context, parts in zip(structs, contexts, strict=True):
        context.first, context.first_mask = parts[0]
        context.second, context.second_mask = parts[1] if parts[1:] else Bits(0, 0)
    return structs


def new_counters(description: Description, size: int) -> Counters:
    count = len(description.contexts)
    bits = counter_table_bits(description, size)
    each = "hashes lines checks sources targets headers last_nibbles"
    return Counters(
        count=count,
        contexts=context_structs(description.contexts),
        table=zeros((1 << bits) + 2 * LANES),
        line_shift=32 - (bits - _LINE_BITS),
        unused=1 << bits - 1,
        count_limit=description.rates.count_limit,
        step_sizes=STEP_SIZES,
        reach=REACH,
        next_history=NEXT_HISTORY,
        **{name: zeros(4 * (count + GROUP)) for name in each.split()},
    )


@inline
def hash_contexts(counters: Counters, features: I64s) -> None:
    for group in range(0, counters.count, GROUP):
        hashes = load(counters.hashes, group, GROUP)
        for index in range(group, min(group + GROUP, counters.count)):
            hashes = _with_lane(hashes, index - group, hash_of(counters, index, features))
        store(counters.hashes, group, hashes)


@inline
def hash_of(counters: Counters, index: int, features: I64s) -> int:
    context = counters.contexts[index]
    return hash_parts(context, index, features[context.first], features[context.second])


@inline
def hash_parts(context: _Context, index: int, first: int, second: int) -> int:
    """`first` and `second` are the values of the context's two features."""
    return hash_pair((first & context.first_mask) + (index + 1 << 35), second & context.second_mask)


@inline
def _with_lane(lanes: Lanes, lane: int, value: int) -> Lanes:
    """Built in a register: a vector load stalls on the scalar stores just before it."""
    return select(lane_numbers(lanes) == lane, value, lanes)


@inline
def request_lines(counters: Counters, branch: int) -> None:
    for group in range(0, counters.count, GROUP):
        hashes = _at_branch(load(counters.hashes, group, GROUP), branch)
        store(counters.lines, group, _line_of(counters, hashes))
        store(counters.checks, group, hashes << 8 & CHECK)
    for index in range(counters.count):
        prefetch(counters.table, counters.lines[index])


@inline
def request_line(counters: Counters, context_hash: int, branch: int) -> None:
    """Fetch one line for a later step, without choosing it."""
    prefetch(counters.table, _line_of(counters, _at_branch(context_hash, branch) & 0xFFFFFFFF))


@inline
def _at_branch(hashes: Any, branch: int) -> Any:
    return hashes + branch * SCRAMBLE_32


@inline
def _line_of(counters: Counters, hashes: Any) -> Any:
    return (hashes >> counters.line_shift) * (2 * LANES)


@inline
def find_buckets(
    counters: Counters, mixer: Mixer, features: I64s, expected: int, is_deep: int
) -> None:
    """Choose each context's bucket, and by its history the weights that it gets."""
    known = 0
    for group in range(0, counters.count, GROUP):
        header = _choose_buckets(counters, group)
        history = (header & HISTORY) >> 4
        last_nibble = select(history == 0, NO_NIBBLE, header & LAST_NIBBLE)
        store(counters.last_nibbles, group, last_nibble)
        state = select(last_nibble == expected, history + 16, history) + is_deep * 32
        store(mixer.places, group, place_of(lane_numbers(state) + group, state))
        known |= mask_bits(history != 0) << group
    if mixer.bank_count:  # only selectors read these
        features[KNOWN] = known & (1 << counters.count) - 1
        features[KNOWN_COUNT] = count_ones(features[KNOWN])


@inline
def _choose_buckets(counters: Counters, group: int) -> Lanes:
    """The bucket whose check fits, or else a fresh one in place of the less worthy."""
    line = rivals = load(counters.lines, group, GROUP)
    for lane in range(min(GROUP, counters.count - group)):
        headers = counters.table + counters.lines[group + lane]
        rivals = _with_lane(rivals, lane, headers[0] & 0xFFFF | headers[LANES] << 16)
    left, right = rivals & 0xFFFF, rivals >> 16
    check = load(counters.checks, group, GROUP)
    in_left, in_right = left & CHECK == check, right & CHECK == check
    goes_right = in_right | ~in_left & (right & HISTORY < left & HISTORY)
    target = select(goes_right, line + LANES, line)
    header = select(in_left | in_right, select(goes_right, right, left), check)
    store(counters.targets, group, target)
    store(counters.sources, group, select(in_left | in_right, target, counters.unused))
    store(counters.headers, group, header)
    return header


@inline
def add_context_rows(counters: Counters, mixer: Mixer, paths: I16s) -> Lanes:
    """Each context offers its counters, and a vote for the last nibble that it saw."""
    logit = repeat(0, path_of(paths, 0))
    for index in range(counters.count):
        opinion = stretch(leans(load(counters.table, counters.sources[index], LANES)))
        vote = multiply_q15(path_of(paths, counters.last_nibbles[index]), _VOTE)
        logit = add_row(mixer, index, logit, opinion, vote)
    return logit


@inline
def count_nibble(counters: Counters, nibble: int, path: Lanes, chance: int) -> None:
    step_sizes = load(counters.step_sizes, 0, LANES)
    reach = min(counters.reach[chance & 255], counters.count_limit)
    for index in range(counters.count):
        bucket = load(counters.table, counters.sources[index], LANES)
        target, header = counters.targets[index], counters.headers[index]
        store(counters.table, target, counted(bucket, path, step_sizes, reach, chance >> 8 & 15))
        changed = select(header & LAST_NIBBLE == nibble, 0, 16)
        history = counters.next_history[changed | (header & HISTORY) >> 4]
        counters.table[target] = header & CHECK | history << 4 | nibble
