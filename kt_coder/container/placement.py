"""Put the blocks that survive in a damaged file in order, and size the gaps between them.

The file may hold several streams, and damage may hide where one ends and the next begins. So a
block joins a stream only on the evidence of its header's link and of where it lies.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kt_coder.container.header import Block


class Loss(NamedTuple):
    size: int | None  # in original bytes; None if nothing that is left tells
    is_exact: bool = True  # otherwise `size` is the least that it can be


UNKNOWN = Loss(None)


def place(blocks: list[Block], has_tail: bool) -> Iterator[Block | Loss]:
    """`blocks` are in the file's order. `has_tail` says that damage follows the last."""
    # The damaged bytes before each block, less what its stream's earlier blocks would take up.
    ends = [0, *(block.end for block in blocks)]
    spare = {
        block.position: block.stream_start - end for block, end in zip(blocks, ends, strict=False)
    }
    is_complete = True
    for stream in _joined(_streams(blocks, spare)):
        if not is_complete or spare[stream.first.position] > 0:
            yield UNKNOWN
        previous = None
        for _, block in sorted(stream.by_start.items()):
            if missing := block.header.offset - (_stop(previous) if previous else 0):
                yield Loss(missing, not previous or previous.stream_start == block.stream_start)
            elif previous and spare[block.position] >= 0:
                yield UNKNOWN  # two streams may begin alike
            yield (previous := block)
        is_complete = stream.has_last
    if not is_complete or has_tail:
        yield UNKNOWN


class _Stream:
    """Blocks by where their original bytes start and stop."""

    def __init__(self, first: Block, is_adjacent: bool) -> None:
        self.first = first
        self.is_adjacent = is_adjacent  # whether no damage lies just before `first`
        self.by_start: dict[int, Block] = {}
        self._by_stop: dict[int, Block] = {}
        self._size = 0
        self.has_last = False
        self.add(first)

    def add(self, block: Block) -> None:
        self.by_start[block.header.offset] = self._by_stop[_stop(block)] = block
        self._size = max(self._size, _stop(block))
        self.has_last |= block.header.last

    def is_repeat(self, block: Block) -> bool:
        twin = self.by_start.get(block.header.offset)
        may_start_anew = self.has_last or (block.header.offset == 0 and len(self.by_start) > 1)
        return twin is not None and twin.header == block.header and not may_start_anew

    def takes(self, block: Block, has_room_for_its_own: bool) -> bool:
        offset = block.header.offset
        if offset == 0 or offset in self.by_start:
            return False
        if before := self._by_stop.get(offset):
            return block.follows(before)
        if after := self.by_start.get(_stop(block)):
            return after.follows(block) and not has_room_for_its_own
        return offset > self._size and not self.has_last and not has_room_for_its_own

    def is_chained_to(self, other: _Stream) -> bool:
        """Whether the two are parts of one stream whose blocks were shuffled."""
        is_whole = other.has_last and other._size == sum(b.header.size for b in other.blocks)
        if is_whole or not other.is_adjacent or (self.has_last and other.has_last):
            return False
        links = []
        for block in other.blocks:
            if twin := self.by_start.get(block.header.offset):
                if twin.header != block.header:
                    return False
                continue
            before, after = self._by_stop.get(block.header.offset), self.by_start.get(_stop(block))
            if before and before.header.offset not in other.by_start:
                links.append(block.follows(before))
            if after and after.header.offset not in other.by_start:
                links.append(after.follows(block))
        return bool(links) and all(links)

    @property
    def blocks(self) -> Iterable[Block]:
        return self.by_start.values()


def _joined(parts: Iterable[_Stream]) -> list[_Stream]:
    streams: list[_Stream] = []
    for part in parts:
        if streams and streams[-1].is_chained_to(part):
            for block in part.blocks:
                streams[-1].add(block)
        else:
            streams.append(part)
    return streams


def _streams(blocks: list[Block], spare: dict[int, int]) -> Iterator[_Stream]:
    stream, end = None, 0
    for block in blocks:
        is_adjacent, end = block.position == end, block.end
        if stream is None:
            stream = _Stream(block, is_adjacent)
        elif stream.takes(block, has_room_for_its_own=spare[block.position] >= 0):
            stream.add(block)
        elif not (is_adjacent and stream.is_repeat(block)):
            yield stream
            stream = _Stream(block, is_adjacent)
    if stream:
        yield stream


def _stop(block: Block) -> int:
    return block.header.offset + block.header.size
