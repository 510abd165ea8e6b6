"""The two codes of a block that has a dictionary. docs/format/dictionaries.md specifies them.

A header's model holds no sample, since it is cached and sent back from workers. Each job makes a
copy that does, with `using`.
"""

import functools
from collections.abc import Iterator
from typing import ClassVar, Self

from kt_coder.coder.channel import Watcher
from kt_coder.dictionaries.copies import NO_COPIES, Copies, read_copies, write_copies
from kt_coder.dictionaries.copy_finder import LEAST_ALONE, find_copies, may_do_harm
from kt_coder.dictionaries.message_pool import MOST_LEARNT, most_coder_bytes
from kt_coder.dictionaries.messages import LONGEST, MessageCoder
from kt_coder.dictionaries.primed import PrimedMix, PrimedUnpacked
from kt_coder.dictionaries.sample import Sample
from kt_coder.errors import CorruptError, UnsupportedError
from kt_coder.models import registry
from kt_coder.models.base import BYTES, Coded, Model, Predictor
from kt_coder.models.mix.model import Mix
from kt_coder.models.mix.unpacked import Unpacked
from kt_coder.models.planned import Planned, pause_for, scaled
from kt_coder.native.memory import Buffer
from kt_coder.planning.short_blocks import SHORT_BLOCK
from kt_coder.segments.contents import Entry

_WORTH_LEARNING_AGAIN = 8 << 10  # copied bytes, of a block that could be a message
_FINDER_BYTES = 48 << 20  # to choose pages, from the largest dictionary


class WithDictionary(Model):
    """A header has its `mark`, and then names `inner`."""

    mark: ClassVar[int]
    alphabet = BYTES
    _sample: Sample

    def __init__(self, inner: Model) -> None:
        super().__init__()
        self.inner, self.block_size = inner, inner.block_size

    def __str__(self) -> str:
        return str(self.inner)

    def predictor(self) -> Predictor:
        raise TypeError("a dictionary codes whole blocks and messages")

    def using(self, sample: Sample) -> Self:
        return self._with(_sample=sample)

    def segments(self, payload: Buffer, size: int) -> list[Entry]:
        return [Entry(0, size, len(payload), self.name, str(self))]


class Message(WithDictionary):
    """A short block, under the mixer that has learnt the dictionary."""

    name, mark = "message", registry.MESSAGE_MARK

    def memory(self, size: int) -> int:
        return most_coder_bytes(*self.inner.values)

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        code = self._sample.messages(*self.inner.values).run(MessageCoder.encode, data, False)
        return Coded(model_for(Message.mark, self.inner), code, 8 * len(code), None)

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        if count > LONGEST:
            raise CorruptError(f"a message cannot have {count} bytes")
        return self._sample.messages(*self.inner.values).run(MessageCoder.decode, payload, count)


class Patch(WithDictionary, Planned):
    """Copies from the dictionary, and the rest under `inner`. Or else it writes a `Message`."""

    name, mark = "patch", registry.PATCH_MARK

    def memory(self, size: int) -> int:
        return _primed(self.inner).memory(size) + _beside_inner(size)

    def memory_to_write(self, size: int) -> int:
        to_patch = _primed(self.inner).memory_to_write(size) + _beside_inner(size) + _FINDER_BYTES
        return to_patch + Message(self.inner).memory(size)  # whose tables stay

    def memory_to_unpack(self, data: Buffer) -> int:
        need = self._writer(b"", len(data)).memory_to_unpack(data)
        return need and need + _beside_inner(len(data))

    def segments(self, payload: Buffer, size: int) -> list[Entry]:
        """The block with its copies, and then the segments of its new bytes, joined."""
        copies, rest = read_copies(payload, size)
        inner, new = _primed(self.inner), size - copies.size
        whole = [Entry(0, new, len(rest), inner.name, str(inner))]
        recipe = f"copies={len(copies)}, copied={copies.size}"
        return [
            Entry(0, size, len(payload) - len(rest), self.name, recipe),
            *(
                entry._replace(kind=f"new {entry.kind}")
                for entry in (inner.segments(rest, new) if isinstance(inner, Mix) else whole)
            ),
        ]

    def _encode(self, data: Buffer, count: int, measure: bool, watch: Watcher | None) -> Coded:
        return min(self._codes(data, watch), key=lambda coded: coded.coded_bits)

    def _codes(self, data: Buffer, watch: Watcher | None) -> Iterator[Coded]:
        """Each that may be the shortest."""
        sample, size, copies = self._sample, len(data), NO_COPIES
        if size >= LEAST_ALONE:
            copies = find_copies(data, sample.index, pause_for(watch))
        is_learnt = size <= LONGEST and len(sample.data) <= MOST_LEARNT
        if is_learnt or size < SHORT_BLOCK:
            yield (message := Message(self.inner).using(sample).encode(data, size))
        if is_learnt and copies.size < min(_WORTH_LEARNING_AGAIN, 7 * size // 8 + 1):
            if size >= SHORT_BLOCK or 2 * len(message.payload) > size:  # it may be of no help
                yield self._patched(data, NO_COPIES, b"", watch)
            return
        yield (patched := self._patched(data, copies, sample.data, watch))
        if not is_learnt and may_do_harm(copies, size, len(patched.payload)):
            yield self._patched(data, NO_COPIES, sample.data, watch)

    def _patched(self, data: Buffer, copies: Copies, pages: bytes, watch: Watcher | None) -> Coded:
        """`pages` is what the mixer may learn from."""
        new, writer = copies.left_out(data), self._writer(pages, len(data))
        writer = writer if copies else writer.told_of(self._arrays)
        coded = writer.encode(new, len(new), watch=scaled(watch, len(data), len(new) or 1))
        payload = write_copies(copies) + coded.payload
        without_sample = model_for(self.mark, registry.shared(str(coded.model)))
        return Coded(without_sample, payload, 8 * len(payload), None)

    def _writer(self, pages: bytes, size: int) -> Model:
        writer = _primed(self.inner, pages)
        limit = self._memlimit
        return writer if limit is None else writer.limited_to(limit - _beside_inner(size))

    def _decode(self, payload: Buffer, count: int, watch: Watcher | None) -> bytes:
        copies, rest = read_copies(payload, count)
        inner, size = _primed(self.inner, self._sample.data), count - copies.size
        new = inner.decode(rest, size, watch=scaled(watch, count, size or 1))
        return copies.put_back(new, self._sample.data)


@functools.lru_cache
def model_for(mark: int, inner: Model) -> WithDictionary:
    if inner.alphabet != BYTES or (mark == Message.mark and inner.name != "mix"):
        raise UnsupportedError(f"unsupported model for a dictionary: {inner}")
    return Message(inner) if mark == Message.mark else Patch(inner)


def _primed(model: Model, sample: bytes = b"") -> Model:
    if isinstance(model, Unpacked):
        return PrimedUnpacked(model.level, model.growth, sample)
    return PrimedMix(model.level, sample) if isinstance(model, Mix) else model


def _beside_inner(size: int) -> int:
    """The copies and the new bytes."""
    return 2 * size
