"""An object's attributes as the row of 8-byte words in which compiled code finds them.

The object stays the truth: its numbers are copied in before each call and out after it. Arrays are
shared, and an inner object is the address of its own record.
"""

from typing import Any

from kt_coder.errors import ModelError
from kt_coder.kit.layouts import Layout, Table, scalar_kind
from kt_coder.native.memory import address

_ARRAY_HEAD = 5  # Numba's words before the shape and strides: two owners, size, item size, address


def word_places(layout: Layout) -> tuple[dict[str, int], int]:
    """Where each field starts, and how many words there are."""
    places, words = {}, 0
    for name, kind in layout.fields.items():
        places[name] = words
        words += _ARRAY_HEAD + 2 * kind.ndim if type(kind) is Table else 1
    return places, max(words, 1)


class Record:
    """It does not hold its own object, so that no cycle keeps large tables alive."""

    def __init__(self, owner: Any, layout: Layout, made: dict[int, Record]) -> None:
        """`made` has the records so far, so that an object that is held twice gets only one."""
        made[id(owner)] = self
        places, words = word_places(layout)
        memory = memoryview(bytearray(8 * words))
        self.address = address(memory)
        integers: Any = memory.cast("q")
        self._numbers: list[tuple[str, type, Any, int]] = []
        self._held: dict[str, Any] = {}
        self._inner: list[tuple[Any, Record]] = []
        self._integers, self._loaded = integers, integers.tolist()
        for name, kind in layout.fields.items():
            place, value = places[name], getattr(owner, name)
            if type(kind) is Table:
                head = 0, 0, value.size, value.itemsize, value.ctypes.data
                for index, word in enumerate((*head, *value.shape, *value.strides), place):
                    integers[index] = word
                self._held[name] = value
            elif type(kind) is Layout:
                if id(value) not in made:
                    self._inner.append((value, Record(value, kind, made)))
                integers[place], self._held[name] = made[id(value)].address, value
            else:
                words_as = memory.cast("d") if kind is float else integers
                self._numbers.append((name, kind, words_as, place))

    def load(self, owner: Any) -> bool:
        """Returns whether the object still has the same arrays, objects and types."""
        for name, value in self._held.items():
            if getattr(owner, name, None) is not value:
                return False
        for name, kind, words, place in self._numbers:
            value = getattr(owner, name, None)
            if type(value) is not kind and scalar_kind(value) is not kind:
                return False
            try:
                words[place] = kind(value)
            except ValueError:
                name = f"{type(owner).__name__}.{name}"
                raise ModelError(f"{name} is {value}, which is no 64-bit signed integer") from None
        self._loaded = self._integers.tolist()
        return not self._inner or all(record.load(inner) for inner, record in self._inner)

    def save(self, owner: Any) -> None:
        for name, kind, words, place in self._numbers:
            if self._integers[place] != self._loaded[place]:
                setattr(owner, name, kind(words[place]))
        for inner, record in self._inner:
            record.save(inner)
