"""Divide a block into parts that are worth coding apart.

A part of its own gets its own recipe, but starts afresh and loses sight of the others. So it must
be large, and unlike them, and owe them few repeats.
"""

import bisect
import itertools

from kt_coder.models.mix.description import Grid
from kt_coder.models.mix.presets import Kind
from kt_coder.native.memory import Buffer
from kt_coder.planning import hints
from kt_coder.planning import traits as t
from kt_coder.planning.grids import recognise
from kt_coder.planning.kinds import kind_by_traits, may_be_pixels
from kt_coder.planning.parts import Part, Span, window_map
from kt_coder.planning.regions import MAX_CLUSTERS, MOST_REGIONS, Region, find_regions
from kt_coder.planning.repeats import IN_LONG, IN_SHORT, MAX_PARTS, Repeats

_LARGE_MEMBER = 16 << 10
_LARGE_REGION = 64 << 10  # may have rows of its own, whatever its traits
_FEW_ACTIVE = t.WINDOW // 16
_LONG_ROW = 256
_MAX_LINKS = 0.05  # the share of a part's fresh bytes that may be repeats from another
_UNLIKE = 0.2  # the distance from which two parts of one file may be unlike things
# In fresh bytes, what it takes to repay:
_FRESH_START = 64 << 10
_FRESH_START_OF_MEMBER = 12 << 10
_FRESH_START_OF_TWIN = 12 << 10  # times the distance to a part of the same kind and grid
_CUT = 24 << 10
_FAMILIES = {Kind.PROSE: Kind.TEXT, Kind.X86_64: Kind.X86}


def divide(data: Buffer, counts: Buffer, repeats: Repeats) -> list[Part]:
    dull_windows = bytearray(map(_FEW_ACTIVE.__gt__, counts[t.ACTIVE :: t.TRAITS]))
    members = hints.members(data, max(_LARGE_MEMBER, len(data) // MOST_REGIONS))
    parts = _first_parts(data, find_regions(counts, len(data), members), members)
    links = repeats.summed(window_map(parts), dull_windows)
    for number, part in enumerate(parts):
        part.repeated, part.echoed = links[number, IN_LONG], links[number, IN_SHORT]
        part.dull_windows = dull_windows
        part.numbers = [number]
    by_member: dict[Span | None, list[Part]] = {}
    for part in parts:
        by_member.setdefault(part.member, []).append(part)
    if len(by_member) > 1:  # each is first divided as it would be alone
        parts = [part for each in by_member.values() for part in _merged(each, links)]
    parts = _merged(parts, links)
    for part in parts:
        recognise(part)
    return parts


def _merged(parts: list[Part], links: Buffer) -> list[Part]:
    """Largest first."""
    hosts: list[Part] = []
    for part in sorted(parts, key=lambda part: -part.fresh):
        linked = {
            host: sum(links[a, b] + links[b, a] for a in part.numbers for b in host.numbers)
            / (part.fresh + 1)
            for host in hosts
        }
        if host := _host_for(part, linked):
            host.absorb(part)
        else:
            hosts.append(part)
    return hosts


def _first_parts(data: Buffer, regions: list[Region], members: list[Span]) -> list[Part]:
    """A part for each cluster, but for large members and regions that are not text."""
    parts: dict[object, Part] = {}
    room = MAX_PARTS - MAX_CLUSTERS

    def member_of(region: Region) -> Span | None:
        middle = (region.start + region.stop) // 2
        index = bisect.bisect(members, (middle, len(data))) - 1
        return members[index] if index >= 0 and middle < members[index][1] else None

    for member, group in itertools.groupby(regions, member_of):
        inside = list(group)
        is_apart = member is not None and not _is_text(data, inside)
        for region in inside:
            key: object = region.cluster
            is_large = region.traits[t.ACTIVE] >= _LARGE_REGION and not _is_text(data, [region])
            if room and (is_apart or is_large):
                key = region[:2] if is_large else (member, region.cluster)
                room -= key not in parts
            if key not in parts:
                parts[key] = Part(data, member)
            parts[key].add([region[:2]], region.traits)
    for part in parts.values():
        part.tidy()
    return list(parts.values())


def _is_text(data: Buffer, regions: list[Region]) -> bool:
    whole = Part(data)
    whole.add([], map(sum, zip(*(region.traits for region in regions), strict=True)))
    return _family(kind_by_traits(whole)) is Kind.TEXT and not may_be_pixels(whole)


def _host_for(part: Part, linked: dict[Part, float]) -> Part | None:
    """`linked` has each larger part, and the repeats between the two as a share of this one."""
    hosts = sorted(linked, key=lambda host: _reluctance(host, part) - linked[host])
    is_new_member = part.member and all(host.member != part.member for host in hosts)
    start = _FRESH_START_OF_MEMBER if is_new_member else _FRESH_START
    if hosts and part.fresh < start + _CUT * (len(part.spans) - 1):
        return hosts[0]
    for each in (part, *hosts) if hosts else ():
        recognise(each)
    return next((host for host in hosts if _belongs(part, host, linked[host])), None)


def _belongs(part: Part, host: Part, linked: float) -> bool:
    families, distance = {_family(part.kind), _family(host.kind)}, _distance(part, host)
    if Kind.X86 in families:
        return len(families) == 1
    is_one_file, grid = part.member == host.member, part.grid
    has_same_grid = grid == host.grid or (is_one_file and _are_close(grid, host.grid))
    if has_same_grid and is_one_file and grid.row >= _LONG_ROW:
        return True  # one image, however its shades vary
    if has_same_grid and len(families) == 1:
        is_like = distance < _UNLIKE * (2 if part.spans[2:] else 1)
        if is_one_file and Kind.TEXT not in families and is_like:
            return True
        start = _FRESH_START_OF_TWIN * (3 if is_one_file else 1)
        return linked > _MAX_LINKS or distance * part.fresh <= start * len(part.spans)
    has_other_rows = min(grid.row, host.grid.row) > 0 and grid.row != host.grid.row
    return linked > 3 * _MAX_LINKS or (is_one_file and distance <= _UNLIKE and not has_other_rows)


def _are_close(first: Grid, second: Grid) -> bool:
    """Long rows may be misjudged by a little, and two channels of sound often look like one."""
    if min(first.row, second.row) >= _LONG_ROW:
        return abs(first.row - second.row) <= first.element
    return {first, second} == {Grid(2), Grid(4)}


def _family(kind: Kind) -> Kind:
    return _FAMILIES.get(kind, kind)


def _reluctance(host: Part, small: Part) -> float:
    """Joining a neighbour saves cuts, and keeps what they share within reach."""
    edges = {edge for span in host.spans for edge in span}
    touching = sum(edge in edges for span in small.spans for edge in span) / len(small.spans)
    return (_distance(host, small) + 0.1) * (1 - 0.4 * touching)


def _distance(first: Part, second: Part) -> float:
    size, other_size = first.active + 1, second.active + 1
    pairs = zip(first.traits[t.ACTIVE + 1 :], second.traits[t.ACTIVE + 1 :], strict=True)
    shares = ((a / size, b / other_size) for a, b in pairs)
    return sum((a - b) * (a - b) / (a + b + 0.02) for a, b in shares)
