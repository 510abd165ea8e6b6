"""What the models that plan a whole block share: `mix`, and a patch on a dictionary."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

from kt_coder.coder.channel import Channel, Watcher
from kt_coder.coder.range_coder import ENCODE
from kt_coder.models.base import Model
from kt_coder.native.arrays import Array


class Planned(Model):
    """It keeps what it is told of a block, for the planner."""

    _arrays: Sequence[Array] = ()
    _memlimit: int | None = None

    def told_of(self, arrays: Sequence[Array]) -> Self:
        return self._with(_arrays=arrays)

    def limited_to(self, memlimit: int) -> Self:
        return self._with(_memlimit=memlimit)


def pause_for(watch: Watcher | None) -> Callable[[], object]:
    """A new channel tells the watcher that nothing is done yet, and so lets it cancel."""
    return partial(Channel, ENCODE, watch=watch) if watch else lambda: None


def scaled(watch: Watcher | None, size: int, unpacked: int) -> Watcher | None:
    """Tells of progress through the unpacked bytes as progress through the block."""
    return watch and (lambda channel, done: watch(channel, -(-done * size // unpacked)))
