"""`mix`, with each of the mixer's strands coded after it has learnt some pages of the dictionary.

A strand's code starts by listing those pages, so a reader chooses nothing.
"""

import itertools
import weakref
from collections.abc import Callable, Sequence

from kt_coder.coder.channel import Channel
from kt_coder.coder.range_coder import ENCODE
from kt_coder.dictionaries.page_finder import choose_pages, worth_learning
from kt_coder.dictionaries.spans import PAGE, Rows, blank_rows, code_rows
from kt_coder.errors import CorruptError
from kt_coder.models.mix.chunks import Chunks, fit_chunks
from kt_coder.models.mix.described import Described
from kt_coder.models.mix.description import Description
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.online import forbid_shortcuts
from kt_coder.models.mix.presets import Kind, preset
from kt_coder.models.mix.spares import with_chunks
from kt_coder.models.mix.unpacked import MOST_GROWTH, Unpacked
from kt_coder.models.sorting.model import Sorted
from kt_coder.native.arrays import Array
from kt_coder.native.memory import Buffer
from kt_coder.segments.plan import Plan, Recipe

_SHORT_SORT = 256 << 10  # bytes


def most_primer(size: int) -> int:
    """The bytes that a strand of `size` may learn first, so this is part of the format."""
    return min((1 << 20) + 16 * size, 16 << 20)


class PrimedMix(Mix):
    """With no sample, it can only say what it needs and list its segments."""

    def __init__(self, level: int, sample: bytes = b"") -> None:
        super().__init__(level)
        self.sample = sample

    def memory(self, size: int) -> int:
        return super().memory(size + most_primer(size)) + size

    def _unpacked(self) -> Mix:
        return PrimedUnpacked(self.level, MOST_GROWTH, self.sample)

    def _plan(self, data: Buffer, arrays: Sequence[Array], pause: Callable[[], object]) -> Plan:
        plan = super()._plan(data, arrays, pause)
        is_sorted = [isinstance(each.model, Sorted) for each in plan.recipes]
        if any(is_sorted) and self._has_much_to_learn(data, pause):
            mixer = Recipe(Kind.TEXT, (), Described(preset(Kind.TEXT, self.level)))
            pairs = zip(plan.recipes, is_sorted, strict=True)
            plan = plan._replace(recipes=[mixer if swaps else each for each, swaps in pairs])
        return self._primed(plan, len(data))

    def _has_much_to_learn(self, data: Buffer, pause: Callable[[], object]) -> bool:
        """Enough to give up the block sort, which cannot be primed."""
        if len(data) > _SHORT_SORT:
            return False
        runs = choose_pages(data, self.sample, len(data) // PAGE, pause)
        return 4 * PAGE * sum(runs[1::2]) > len(data)

    def _read_head(self, payload: Buffer, size: int) -> tuple[Plan, list[Buffer]]:
        plan, codes = super()._read_head(payload, size)
        return self._primed(plan, size), codes

    def _primed(self, plan: Plan, size: int) -> Plan:
        recipes = [
            each._replace(model=_Primed(each.model.description, self, self.memory(size)))
            if isinstance(each.model, Described)
            else each
            for each in plan.recipes
        ]
        return plan._replace(recipes=recipes)


class PrimedUnpacked(Unpacked):
    def __init__(self, level: int, growth: int, sample: bytes = b"") -> None:
        self._sample = sample
        super().__init__(level, growth)

    def _plain(self) -> Mix:
        return PrimedMix(self.level, self._sample)


class _Primed(Described):
    """`room` is the memory that it may take, with its strand."""

    can_be_followed = False  # without the dictionary

    def __init__(self, description: Description, owner: PrimedMix, room: int) -> None:
        super().__init__(description)
        self._owner = weakref.proxy(owner)  # caches of recipes must not keep the sample
        self._room = room

    def memory(self, size: int) -> int:
        return self._room - size

    def _code(self, channel: Channel, data: Buffer, count: int) -> None:
        def run(chunks: Chunks) -> None:
            forbid_shortcuts(chunks)
            # Learning is coding, with the code thrown away.
            self._run(Channel(ENCODE, watch=channel.pause), chunks, history, learnt)
            fit_chunks(chunks, self.description, len(history))
            self._run(channel, chunks, history, count, first=learnt)

        chosen = blank_rows(0) if channel.decoding else self._chosen(data, channel.pause)
        history = bytearray().join([*self._code_pages(channel, chosen, count), data])
        learnt = len(history) - count
        with_chunks(self.description, len(history), run)
        if channel.decoding:
            data[:] = memoryview(history)[learnt:]

    def _chosen(self, data: Buffer, pause: Callable[[], object]) -> Rows:
        most = worth_learning(len(data)) // PAGE
        while most and not self._fits(most * PAGE, len(data)):
            most //= 2
        return choose_pages(data, self._owner.sample, most, pause)

    def _code_pages(self, channel: Channel, runs: Rows, count: int) -> list[Buffer]:
        watch, channel.watch = channel.watch, None  # which is to hear only of the strand
        length = blank_rows(1)
        length[0] = len(runs) // 2
        code_rows(channel, length, 1)
        if length[0] > most_primer(count) // PAGE:
            raise CorruptError(f"a strand of {count} bytes cannot learn {length[0]} runs of pages")
        code_rows(channel, runs := runs or blank_rows(2 * length[0]), 2)
        channel.watch = watch
        edges = itertools.batched(itertools.accumulate(runs), 2, strict=True)
        sample = memoryview(self._owner.sample)
        pages = [sample[first * PAGE : stop * PAGE] for first, stop in edges]
        if sum(runs) > -(-len(sample) // PAGE):
            raise CorruptError("its pages lie outside the dictionary")
        if not self._fits(size := sum(map(len, pages)), count):
            raise CorruptError(f"a strand of {count} bytes cannot learn {size} bytes")
        return pages

    def _fits(self, primer: int, size: int) -> bool:
        need = primer + 2 * size + super().memory(primer + size)
        return primer <= most_primer(size) and need <= self._room
