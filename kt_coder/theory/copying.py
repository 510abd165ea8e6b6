"""What `copy.copy` means for anything that learns."""

from typing import Self
lazy import copy


class CopiedWhole:
    """A shallow copy would share some of what it has learnt, and spoil both itself and us."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)
