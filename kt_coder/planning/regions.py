"""Cut a block where its traits change, and sort the pieces into clusters of like traits.

Both steps merge whatever is cheapest to merge, as in Ward's clustering. The price of a merger is
the chi-squared distance between two sets of traits, times about the size of the smaller.
"""

from typing import NamedTuple

from kt_coder.native.kernel import inline, kernel
from kt_coder.native.lanes import Lanes, convert, lane_numbers, load, store, total
from kt_coder.native.memory import Buffer, I32s, zeros
from kt_coder.native.scalars import select
from kt_coder.planning.traits import ACTIVE, CALLS, RIP_LOADS, TRAITS, WINDOW, WINDOW_BITS

MAX_CLUSTERS = 24
MOST_REGIONS = 4096  # beside those that members start
_CUT_PRICE = 1000.0  # so text must run for a kilobyte or two to stand out from binary
_CLUSTER_PRICE = 3000.0
_LARGE = 32768.0  # from this size on, the distance alone decides
_ROUNDS = 8
_BYTES_PER_REGION = 16 << 10  # at least, on average, to bound the work that follows
_CALL_WEIGHT = 12.0  # calls are rare even in code


class Region(NamedTuple):
    start: int
    stop: int
    cluster: int
    traits: Buffer


def find_regions(counts: Buffer, size: int, members: list[tuple[int, int]]) -> list[Region]:
    """`counts` is from `count_traits`, and is used up. No region crosses a member's edge."""
    windows = len(counts) // TRAITS
    starts, clusters = zeros(4 * windows).cast("i"), zeros(4 * windows).cast("i")
    exact = {(edge + WINDOW // 2) >> WINDOW_BITS: edge for member in members for edge in member}
    exact |= {0: 0, windows: size}
    for window in exact.keys() - {windows}:
        clusters[window] = 1
    sums = zeros(4 * TRAITS * (MAX_CLUSTERS + 1))
    most = min(8 + size // _BYTES_PER_REGION, MOST_REGIONS)
    count = cut_and_cluster(counts, windows, starts, clusters, sums, most)
    edges = [exact.get(window, window << WINDOW_BITS) for window in (*starts[:count], windows)]
    return [
        Region(edges[n], edges[n + 1], clusters[n], counts[n * TRAITS : (n + 1) * TRAITS])
        for n in range(count)
        if edges[n] < edges[n + 1]
    ]


@kernel
def cut_and_cluster(
    counts: I32s, windows: int, starts: I32s, marks: I32s, sums: I32s, most: int
) -> int:
    """Count the regions. `marks` flags the windows that must start one, and gets the clusters."""
    count, limit = windows, _CUT_PRICE / (1 << _ROUNDS)
    for window in range(windows):
        starts[window] = window
        most += marks[window]
    while limit < _CUT_PRICE or count > most:
        limit *= 2
        count = _merge_neighbours(counts, count, starts, marks, limit)
    clusters = 0
    for region in range(count):
        store(sums, clusters * TRAITS, load(counts, region * TRAITS, TRAITS))
        marks[region] = clusters
        clusters += 1
        if clusters > MAX_CLUSTERS:
            clusters = _merge_clusters(sums, clusters, marks, region + 1, MAX_CLUSTERS // 2)
    _merge_clusters(sums, clusters, marks, count, MAX_CLUSTERS)
    return count


@inline
def _merge_neighbours(counts: I32s, count: int, starts: I32s, marks: I32s, limit: float) -> int:
    last = 0
    for index in range(1, count):
        kept, following = load(counts, last * TRAITS, TRAITS), load(counts, index * TRAITS, TRAITS)
        if marks[index] == 0 and _price(kept, following) < limit:
            following += kept
        else:
            last += 1
            starts[last], marks[last] = starts[index], marks[index]
        store(counts, last * TRAITS, following)
    return last + 1


@inline
def _merge_clusters(sums: I32s, count: int, clusters: I32s, regions: int, most: int) -> int:
    while count > 1:
        least, kept, gone = 1e30, 0, 1
        for later in range(1, count):
            for earlier in range(later):
                price = _price(
                    load(sums, earlier * TRAITS, TRAITS), load(sums, later * TRAITS, TRAITS)
                )
                if price < least:
                    least, kept, gone = price, earlier, later
        if least > _CLUSTER_PRICE and count <= most:
            break
        count -= 1
        merged = load(sums, kept * TRAITS, TRAITS) + load(sums, gone * TRAITS, TRAITS)
        store(sums, kept * TRAITS, merged)
        store(sums, gone * TRAITS, load(sums, count * TRAITS, TRAITS))
        for region in range(regions):
            cluster = select(clusters[region] == gone, kept, clusters[region])
            clusters[region] = select(cluster == count, gone, cluster)
    return count


@inline
def _price(first: Lanes, second: Lanes) -> float:
    size, other_size = first[ACTIVE] + 1.0, second[ACTIVE] + 1.0
    shares, others = _shares(first, size), _shares(second, other_size)
    gap = shares - others
    distance = total(gap * gap / (shares + others + 0.02))
    return distance * min(size * other_size / (size + other_size), _LARGE)


@inline
def _shares(counts: Lanes, size: float) -> Lanes:
    trait, shares = lane_numbers(counts), convert(counts, "float32") * (1 / size)
    shares = select((trait == CALLS) | (trait == RIP_LOADS), shares * _CALL_WEIGHT, shares)
    return select(trait == ACTIVE, shares * 0.0, shares)
